"""Making the reader's choices fit each other and the open run."""

from collections.abc import Iterator
from dataclasses import fields, replace

from relulab.kit.numbers import shortened
from relulab.kit.state import Text
from relulab.text.controls import models, splices
from relulab.text.controls.library import ALWAYS_HERE
from relulab.text.controls.scene import Scene, donor_number
from relulab.text.controls.state import Recipe, SmsState
from relulab.text.controls.topics.listing import last_page

_DEFAULTS = SmsState()
_THE_MODEL = ("seed", "epoch", "weights")
_THE_DATAS_MESSAGE = ("example", "edits")
_THE_INTERVENTION = ("neurons", "method", "factor", "draw", "donor", "donor_edits")
_ABOUT_ONE_RUN = (*_THE_MODEL, *_THE_DATAS_MESSAGE, "reveal", "neurons", "neuron", "word", "census", "pair", "compare")
_THE_QUESTION = ("run", *_THE_MODEL, "message", *_THE_DATAS_MESSAGE, *_THE_INTERVENTION, "predict")
_THE_LISTING = ("run", *_THE_MODEL, "split", "outcome", "search", "whole_words", "sort", "neuron")
FORM_KEYS = [field.name for field in fields(SmsState) if field.name.startswith("new_")]


def reset(state: SmsState, *names: str) -> SmsState:
    return replace(state, **{name: getattr(_DEFAULTS, name) for name in names})


def with_consequences(state: SmsState, before: SmsState) -> SmsState:
    """What one change undoes."""

    def changed(*names: str) -> bool:
        return any(getattr(state, name) != getattr(before, name) for name in names)

    if changed("run"):
        state = reset(
            state, *_ABOUT_ONE_RUN, *(["donor", "donor_edits"] if donor_number(before.donor) is not None else [])
        )
    if changed(*_THE_QUESTION):
        state = reset(state, "guess_score", "guess_class", "marked")
    if changed(*_THE_LISTING) or (state.outcome == "changed" and changed(*_THE_QUESTION, "marked")):
        state = reset(state, "page")
    if changed("new_data") or (changed("run") and not state.new_data):  # with no other data, the form has the run's
        state = reset(state, "new_test_data", "new_encoding", "new_class_names", "new_text_column", "new_label_column")
    if changed("new_encoding"):  # the columns' names may read otherwise now
        state = reset(state, "new_text_column", "new_label_column")
    if changed("new_data", "new_encoding", "new_label_column"):
        state = reset(state, "new_positive_label", "new_label_threshold")
    return state


def counted_word(scene: Scene, typed: str | None) -> str | None:
    """The vocabulary's spelling of a word, given in any letter case or by the name that the page shows."""
    vocabulary = scene.run.subject.vocabulary
    if typed is None or not typed.strip():
        return None
    return vocabulary.by_name.get(typed.strip().lower()) or vocabulary.cutter.normalized(typed.strip())


def misfits(scene: Scene) -> Iterator[tuple[str, str]]:
    """Each key that does not fit the run, and why. A later check may rely on the earlier ones."""
    state, run = scene.state, scene.run
    subject, hidden = run.subject, run.settings.hidden
    for name in ("seed", "epoch", "census", "pair") if run.imported else ():
        if getattr(state, name) is not None:
            yield name, f"An imported model has no other {name}, because relulab did not train it."
    if state.census is not None and scene.census is None:
        yield "census", f"A census of {state.census:,} seeds has not been trained here. Train it under “Census”."
    for name, seed in (("seed", state.seed), ("pair", state.pair)):
        if seed is not None and not scene.has_seed(seed):
            yield name, f"Seed {seed} is not in the census, and this model is too large to train it on the spot."
    if state.epoch is not None and state.epoch not in models.epochs_of(run):
        yield "epoch", f"Epoch {state.epoch} was not kept. This run has {run.settings.epochs:,} epochs."
    if state.epoch is not None and not models.has_history(run, scene.seed):
        yield "epoch", f"Seed {scene.seed}'s epochs are not saved. Train it again under “Replay”."
    if not all(place.is_in(subject.network) for place, _ in state.weights):
        yield "weights", "The link edits a weight that this network does not have."
    for name, neurons in (("neurons", state.neurons), ("neuron", [state.neuron or 0])):
        if max(neurons, default=0) >= hidden:
            yield name, f"There is no neuron {max(neurons)}. This network's are numbered 0 to {hidden - 1}."
    if state.example is not None and state.example >= (count := subject.message_count):
        yield "example", f"There is no message {state.example:,}. This run's are numbered 0 to {count - 1:,}."
    if (donor := donor_number(state.donor)) is not None and donor >= subject.message_count:
        yield "donor", f"There is no message {state.donor}."
    if state.donor_edits and (donor is None or not splices.fit(scene.unedited_donor(donor), state.donor_edits)):
        yield "donor_edits", "The link's edits do not fit the patch's message."
    if state.edits and not splices.fit(scene.original_text, state.edits):
        yield "edits", "The link's edits do not fit its message."
    if state.word is not None and state.word not in subject.vocabulary.position:
        yield "word", f"This model does not count “{shortened(state.word, 30)}”."
    if state.marked and not (state.guess_score and state.guess_class):
        yield "marked", "Choose what happens to the score and to the class, then press Reveal."
    if state.compare and not scene.library.has(state.compare):
        yield "compare", "The run to compare with is not here."
    if state.topic == "messages" and state.page > 1 and state.page > (last := last_page(scene)):
        yield "page", f"There is no page {state.page:,}. This list ends on page {last:,}."


def tidied(scene: Scene) -> SmsState:
    """One spelling for one page."""
    state, settings = scene.state, scene.run.settings
    is_passed_on = state.run not in ALWAYS_HERE and settings.data is None
    return replace(
        state,
        recipe=settings if is_passed_on and len(Recipe().write(settings)) <= Text().longest else None,
        seed=None if state.seed == settings.seed else state.seed,
        epoch=None if state.epoch == settings.epochs else state.epoch,
        weights=tuple(dict(state.weights).items()),
        example=state.example if state.message is None else None,
        edits=state.edits if state.message is None else (),
    )
