"""The first screen: a message, the network, and an intervention."""

from relulab.kit import controls, edits, numbers, page
from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.analysis.examples import outcome_of, varied_examples
from relulab.text.analysis.interventions import Method, effect_on_split
from relulab.text.controls.scene import Scene
from relulab.text.network.weights import Pass
from relulab.text.views import diagram, errors, intervention, message

_METHODS: dict[Method, str] = {
    "zero": "zero",
    "mean": "the training mean",
    "resample": "a random message's (resample)",
    "scale": "a multiple of their own (scale)",
    "patch": "another message's (patch)",
}
_FACTORS = [tenths / 10 for tenths in range(-20, 31)]
_MOST_CHECKBOXES = 16


def message_controls(scene: Scene, rows: int = 4) -> str:
    saved = scene.run.subject
    outcomes = errors.outcome_names(saved.class_names)

    def described(number: int) -> str:
        text = message.presentable_text(saved, number)
        outcome = outcome_of(saved.message(number).label, scene.subject.score(text))
        return f"{numbers.shortened(outcomes[outcome], 24)}: {numbers.shortened(' '.join(text[:200].split()), 30)}"

    chosen = None if scene.state.edits else scene.example
    listed = dict.fromkeys([*varied_examples(saved), *([] if chosen is None else [chosen])])
    options = {str(number): described(number) for number in listed}
    picker = controls.dropdown("example", "or pick one from the data", options, "" if chosen is None else str(chosen))
    return page.stack(controls.text_area("message", "Type a message", scene.text, rows), controls.undoable(picker))


def split_picker(scene: Scene) -> str:
    if not scene.subject.has_held_out:
        return page.small("These are the training messages.")
    return controls.select(scene.state, "split", {"held-out": "held-out", "training": "training"})


def marked_message(scene: Scene) -> str:
    return page.named("marked", message.marked(scene.subject.vocabulary, scene.text, scene.word_credit))


def about_the_message(scene: Scene) -> str:
    number = None if scene.state.edits else scene.example
    reveal = "" if scene.example is None else scene.reveal_button(scene.example)
    if reveal and scene.example not in scene.state.reveal:
        reveal = f"This message is withheld, so these are only its counted words. {reveal}"
    provenance = message.provenance(scene.subject, number, scene.text, scene.before.logit.item())
    return page.named("provenance", provenance + page.note(reveal))


def familiarity(scene: Scene) -> str:
    """Only where counts repeat. With many words, nearly every message's are new."""
    is_telling = has_ceiling(scene.run.subject)
    return page.named("familiarity", message.familiarity(scene.subject, scene.text)) if is_telling else ""


def network_panel(scene: Scene, after: Pass | None = None) -> str:
    flow = diagram.Flow(scene.counts[0], scene.before, after or scene.before, scene.state.neurons if after else ())
    return page.panel(
        f'<div class="rl-fixed-height">{marked_message(scene)}</div>',
        page.named("diagram", diagram.network(scene.subject, flow, scene.narrow)),
        page.small("A line's width is how much it carries. Numbers are rounded, so a sum's last digit can be off."),
        page.small(edits.saved("The colours of the message's words.", scene.edit)) if scene.edit.is_in_use else "",
    )


def _intervention_controls(scene: Scene) -> str:
    state, hidden = scene.state, scene.subject.hidden
    if hidden <= _MOST_CHECKBOXES:
        choice = controls.checkboxes(state, "neurons", {neuron: f"neuron {neuron}" for neuron in range(hidden)})
    else:
        choice = controls.text(state, "neurons", f"Neurons, from 0 to {hidden - 1}", placeholder="such as 0, 5")
    details = {
        "resample": controls.number(state, "draw"),
        "scale": controls.slider(state, "factor", _FACTORS),
        "patch": controls.text(state, "donor", value=scene.donor_in_box, is_live=True),
    }
    return page.panel(
        page.caption("Intervene (weights fixed)"),
        choice,
        controls.select(state, "method", _METHODS),
        details.get(state.method, ""),
        controls.checkbox(state, "predict"),
    )


def _question(scene: Scene) -> str:
    state = scene.state
    guesses = [
        controls.select(state, name, {None: "–"} | {guess: guess for guess in options})
        for name, options in (("guess_score", intervention.SCORE_GUESSES), ("guess_class", intervention.CLASS_GUESSES))
    ]
    asked = f"<b>With {intervention.describe(scene.intervention)}, what will happen?</b>"
    reveal = controls.setter("Reveal", {"marked": "yes"}, "primary")
    return page.named("guess", page.note(page.stack(asked, *guesses, reveal), warning=True))


def _results(scene: Scene, after: Pass | None) -> str:
    state, subject = scene.state, scene.subject
    on_message = intervention.on_message(subject, scene.before, after)
    if state.neurons and scene.is_guessing:
        return page.stack(on_message, _question(scene))
    effect = effect_on_split(subject, scene.split, scene.intervention)
    if after is None:
        remark = page.small("Choose a neuron to fill in “after”.")
    elif state.predict:
        guess = {"score": state.guess_score or "", "class": state.guess_class or ""}
        remark = intervention.mark_prediction(subject, scene.intervention, scene.before, after, guess)
    else:
        remark = page.small(
            "Zero can mislead. Does the training mean tell the same story?" if state.method == "zero" else ""
        )
    listing = f"List the {len(effect.changed):,} that change class"
    return page.stack(
        on_message,
        intervention.on_split(subject, effect, shown=after is not None),
        page.row(
            split_picker(scene),
            controls.setter(listing, {"topic": "messages", "outcome": "changed", "search": None}, "link")
            if effect.changed
            else "",
        ),
        remark,
    )


def workbench(scene: Scene) -> str:
    after = scene.after
    context = [
        about_the_message(scene),
        familiarity(scene),
        page.named("vote", page.note(edits.saved(message.vote(scene.census, scene.text), scene.edit)))
        if scene.census
        else "",
    ]
    return page.columns(
        page.stack(message_controls(scene), _intervention_controls(scene)),
        page.stack(network_panel(scene, after), "".join(context)),
        _results(scene, after),
        widths=(26, 64, 28),
    )
