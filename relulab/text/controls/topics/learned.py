"""Where the network learned a word and a score, with the check by retraining."""

import numpy as np

from relulab.kit import controls, numbers, page
from relulab.nets.sparse import Array
from relulab.text.analysis.influence import RANDOM_DRAWS, pushes
from relulab.text.analysis.ranking import largest
from relulab.text.controls import models
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics.replaying import train_again_button
from relulab.text.controls.topics.why import message_row
from relulab.text.views import names
from relulab.text.views import sources as sources_view


def strongest_pushers(scene: Scene) -> tuple[tuple[int, ...], Array]:
    """The training messages that pushed the score furthest towards its class, and every message's push that way."""
    towards = 1 if scene.subject.score(scene.text) > 0 else -1
    found = towards * pushes(scene.subject, models.checkpoints_of(scene.run, scene.seed), scene.text)
    return tuple(row for row in largest(found, scene.state.leave_out) if found[row] > 0), found


def _from_a_word(scene: Scene) -> str:
    vocabulary, present = scene.subject.vocabulary, np.flatnonzero(scene.counts[0])
    ranked = present[largest(np.abs(scene.credit[present]), 30)].tolist()
    word = (ranked or [0])[0] if scene.state.word is None else vocabulary.position[scene.state.word]
    options = {vocabulary.words[at]: f"{vocabulary.name(at)} ({numbers.signed(scene.credit[at])})" for at in ranked}
    for other in [word, *range(min(len(vocabulary), 10))]:
        remark = numbers.signed(scene.credit[other]) if scene.counts[0, other] else "not in the message"
        options.setdefault(vocabulary.words[other], f"{vocabulary.name(other)} ({remark})")
    picker = controls.select(scene.state, "word", options, "Word, with its credit", vocabulary.words[word])
    return page.panel(page.heading("From a word"), picker, sources_view.holders(scene.subject, word, scene.quote))


def _from_the_score(scene: Scene) -> str:
    state, subject = scene.state, scene.subject
    if state.epoch is not None or state.weights:
        back = controls.setter("Put the trained model back", dict.fromkeys(("epoch", "weights")))
        return page.stack("This is about what training gave, and the bench holds other weights.", back)
    if not models.has_history(scene.run, scene.seed):
        return train_again_button(scene)
    chosen, found = strongest_pushers(scene)
    if not chosen:
        return "No training message pushed this score through a shared word. It comes from the biases."
    towards = names.coloured_class(subject.class_names, int(subject.score(scene.text) > 0))
    result = models.retraining_of.on(scene.run, scene.seed, chosen).so_far
    button = controls.action(f"Retrain without these {len(chosen):,}", "retrain", look="primary")
    promise = f"Same start and batch order. {RANDOM_DRAWS} more trainings each leave out as many random messages."
    return page.stack(
        f"An <i>estimate</i> of which training messages pushed it most towards {towards}. Retraining checks it.",
        page.toolbar(controls.number(state, "leave_out"), "" if result else button),
        page.small(f"Only {len(chosen):,} pushed it that way at all." if len(chosen) < state.leave_out else ""),
        sources_view.retrained(subject, scene.text, len(chosen), result) if result else page.small(promise),
        sources_view.pushers(subject, scene.text, chosen, found, scene.quote),
    )


def sources(scene: Scene) -> str:
    score_panel = page.panel(page.heading("From this score"), _from_the_score(scene))
    return page.stack(message_row(scene), page.columns(_from_a_word(scene), score_panel, widths=(1, 2)))
