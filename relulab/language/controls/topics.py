"""The four topics that look inside one text or one behaviour, each laid out with its controls."""

from relulab.errors import SettingsError
from relulab.kit import controls, numbers, page
from relulab.kit.frame import when_ready
from relulab.kit.state import keys_of
from relulab.language import maps, passes, pushes, sampling
from relulab.language.controls import common
from relulab.language.controls.common import needs_the_model, or_why_not, text_box, why_not
from relulab.language.controls.neuron_card import neuron_card
from relulab.language.controls.scene import Scene
from relulab.language.controls.state import MOST_TOKENS, MOST_WRITTEN
from relulab.language.passes import Neuron
from relulab.language.views import lens as lens_views
from relulab.language.views import maps as map_views
from relulab.language.views import neurons as neuron_views
from relulab.language.views import next_token
from relulab.nets.parts import softmax
from relulab.nets.views import token

_TEMPERATURES = [step / 10 for step in range(21)]
_AT_FIRST = 20  # tokens that the model writes


def _likeliest(scene: Scene) -> str:
    model, sampler = scene.model, scene.sampler
    start = model.text(scene.ids[1 : scene.place + 1])

    def name_of(number: int) -> str:
        longer = start + model.text([number])
        is_text = "\ufffd" not in longer and number not in model.ends  # not half a character, or the mark of an end
        name = token(model.token(number))
        return controls.setter(name, {"text": longer}, "link") if is_text else name

    chances = sampler.chances_of(scene.logits, sampler.temperature).probabilities
    title = page.heading(f"After {token(scene.tokens[scene.place])}")
    hint = page.small("Pick one to add it to the text. ␣ is a space, and the model's own start token opens every text.")
    return page.named("likeliest", title + next_token.likeliest_table(model, scene.logits, chances, name_of) + hint)


def _writing(scene: Scene) -> str:
    prompt, count = scene.ids[: scene.place + 1], scene.state.write
    new = sampling.written(scene.model, prompt, count, scene.sampler)
    return next_token.written(scene.model, prompt, new, count)


@needs_the_model
def next_tokens(scene: Scene) -> str:
    state = scene.state
    more = [controls.setter("Again", {"seed": (state.seed + 1) % 2**32})] if state.temperature else []
    if state.write < MOST_WRITTEN:
        more.append(controls.setter("Write more", {"write": min(MOST_WRITTEN, state.write + _AT_FIRST)}))
    buttons = more if state.write else [controls.setter("Let it write", {"write": _AT_FIRST}, "primary")]
    how = page.toolbar(controls.slider(state, "temperature", _TEMPERATURES), controls.number(state, "seed"), *buttons)
    try:
        tokens, table = common.token_row(scene), when_ready("next-tokens", lambda: _likeliest(scene))
        writing = when_ready("writing", lambda: _writing(scene)) if state.write else ""
    except SettingsError as error:
        tokens, table, writing = why_not(error), "", ""
    return page.columns(
        page.stack(text_box(scene), tokens, how, writing, page.small(common.UNFILTERED)), table, widths=(7, 5)
    )


def _text_and_token(scene: Scene) -> str:
    which = controls.text(scene.state, "token", "The next token to follow", placeholder="the likeliest")
    return page.columns(text_box(scene), which, widths=(3, 1))


def _through_the_lens(scene: Scene) -> str:
    model, place, across = scene.model, scene.place, 3 if scene.narrow else 8
    first = max(0, min(place - across // 2, len(scene.ids) - across))
    lenses = {at: scene.lens(at) for at in range(first, min(first + across, len(scene.ids)))}

    def heading_of(at: int) -> str:
        return controls.setter(token(numbers.shortened(scene.tokens[at], 9)), {"place": at}, pressed=at == place)

    one = lens_views.verdict(model, lenses[place], scene.answer), lens_views.journey(model, lenses[place], scene.answer)
    about = page.small(
        "Each cell has the likeliest token to follow the one at the top of its column. Early layers need not write in "
        "the form that the last one does, so a poor guess there does not show that the model knows nothing yet."
    )
    return page.columns(lens_views.grid(model, lenses, heading_of, place) + about, page.stack(*one), widths=(7, 3))


@needs_the_model
def lens(scene: Scene) -> str:
    body = when_ready("through", lambda: or_why_not(lambda: _through_the_lens(scene)))
    return page.stack(_text_and_token(scene), body)


def _trial(scene: Scene, found: pushes.Pushes) -> str:
    model, off, answer = scene.model, scene.state.off, scene.answer
    after, *others = (
        passes.next_logits_without(model, scene.ids, scene.place, each) for each in (off, *found.controls_for(off))
    )
    measured, *by_others = (pushes.lift(each, answer) - pushes.lift(scene.logits, answer) for each in (after, *others))
    trial = pushes.Trial(-sum(float(found.pushes[neuron]) for neuron in off), measured, by_others)
    return neuron_views.trial(trial, len(off), (softmax(scene.logits)[answer], softmax(after)[answer]))


def _switches(scene: Scene, chosen: Neuron, strongest: list[Neuron]) -> str:
    off, spelled = scene.state.off, keys_of(scene.state)["off"].write
    words = f"Switch {chosen} {'on' if chosen in off else 'off'}"
    buttons = [controls.setter(words, {"off": spelled(sorted(set(off) ^ {chosen}))}, "primary")]
    if len(strongest) > 1:
        buttons.append(controls.setter(f"Switch the top {len(strongest)} off", {"off": spelled(sorted(strongest))}))
    return page.row(*buttons, controls.setter("Switch all on", {"off": None}, "link") if off else "")


def _pushing(scene: Scene) -> str:
    model, state, answer = scene.model, scene.state, scene.answer
    found, whole = scene.pushes, passes.passed(model, scene.ids)
    strongest = found.strongest(4)
    shown = strongest + found.strongest(1, sign=-1)
    chosen = state.neuron or next(iter(shown), Neuron(0, 0))
    reads = {neuron: pushes.reads_of(model, whole, scene.place, neuron) for neuron in [*shown, chosen]}
    lift, name = pushes.lift(scene.logits, answer), model.token(answer)
    diagram = neuron_views.diagram(reads, found, lift, name, chosen, state.off, scene.narrow)
    if state.off:
        diagram = page.caption("Before anything is switched off") + diagram
    about = page.small(
        "A token's <i>lift</i> is its logit minus the average token's. A neuron adds its activation times what it "
        "writes to that token. The numbers are rounded, so a last digit can be off."
    )
    chips = (controls.setter(str(neuron), {"neuron": neuron}, "chip", neuron == chosen) for neuron in reads)
    if state.off:
        trial = when_ready("switched", lambda: _trial(scene, found))
    else:
        trial = page.small("A push is only the direct route. Switch a neuron off at this place, and see what it does.")
    card = when_ready("neuron-card", lambda: neuron_card(scene, *chosen))
    beside = page.stack(
        page.row("Neuron", f'<div class="rl-chips">{"".join(chips)}</div>'),
        _switches(scene, chosen, strongest),
        trial,
        card,
    )
    return page.columns(page.panel(diagram, about), beside, widths=(6, 5))


@needs_the_model
def neurons(scene: Scene) -> str:
    body = when_ready("pushing", lambda: or_why_not(lambda: page.stack(common.token_row(scene), _pushing(scene))))
    return page.stack(_text_and_token(scene), body)


def _maps(scene: Scene) -> str:
    model, rows = scene.model, tuple(scene.behaviour.pairs(maps.TRIED))
    pairs = maps.pairs_like_the_first(model, rows, scene.state.mean_of, MOST_TOKENS)
    stream, tokens = maps.patched(model, pairs, "residual"), list(map(model.token, pairs[0].clean))
    heads = when_ready("heads", lambda: or_why_not(lambda: map_views.of_heads(maps.patched(model, pairs, "heads"))))
    mlps = when_ready(
        "mlps", lambda: or_why_not(lambda: map_views.of_mlps(tokens, maps.patched(model, pairs, "neurons")))
    )
    return page.stack(
        map_views.pair_table(model, pairs, stream),
        page.columns(map_views.of_stream(tokens, stream), heads, mlps),
        page.small(
            "An effect of 1 brings the clean text's logit difference back in full, and 0 changes nothing. Orange helps "
            "the right answer, and blue works against it. Each map has its own scale of colour."
        ),
    )


@needs_the_model
def patching(scene: Scene) -> str:
    picker = common.behaviour_picker(scene, controls.number(scene.state, "mean_of"))
    return page.stack(picker, when_ready("maps", lambda: or_why_not(lambda: _maps(scene))))
