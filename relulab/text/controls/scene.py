"""What follows from the state: the model on the bench, its message, and the intervention."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relulab.corpus.withheld import is_withheld
from relulab.kit import controls
from relulab.kit.edits import Cell, Edit
from relulab.kit.store import stored
from relulab.nets.sparse import Array
from relulab.text.analysis.attribution import by_word, integrated_gradients
from relulab.text.analysis.census import Census
from relulab.text.analysis.examples import varied_examples
from relulab.text.analysis.interventions import Intervention
from relulab.text.analysis.ranking import leading_neurons
from relulab.text.analysis.subject import Subject
from relulab.text.controls import models, new_run
from relulab.text.controls.library import Library
from relulab.text.controls.splices import spliced
from relulab.text.controls.state import SmsState
from relulab.text.data.counts import Split
from relulab.text.network.weights import Network, Pass, unchanged
from relulab.text.results.run import Run
from relulab.text.views import message

_QUICK_TO_COPY = 200_000  # weights


def donor_number(donor: str | None) -> int | None:
    """A patch's message can be one of the data, as in `#12`."""
    return int(donor[1:]) if donor and re.fullmatch(r"#[0-9]{1,7}", donor) else None


@stored
def _trial(subject: Subject) -> tuple[Network, Array]:
    """A network and counts on which any edit of the forward pass should show, whatever is on the bench."""

    def scattered(*shape: int) -> Array:  # from −1 to 1. numpy.random would take a browser 0.1 s to import.
        return np.sin(np.arange(math.prod(shape)).reshape(shape) ** 2.0 * 1.7 + len(shape) + 3)

    hidden, words = subject.hidden, min(len(subject.vocabulary), _QUICK_TO_COPY // subject.hidden)
    network = Network(*(2 * scattered(*shape) for shape in ((hidden, words), (hidden,), (hidden,), ())))
    return network, np.round(np.abs(scattered(19, words)) * np.geomspace(0.5, 500, 19)[:, None])


@dataclass(frozen=True)
class Scene:
    """Each part is computed when a topic first asks for it."""

    state: SmsState
    library: Library
    cell: Cell[Pass]  # the notebook's forward pass
    follows_edits: bool
    narrow: bool = False
    is_playing: bool = False

    @cached_property
    def run(self) -> Run:
        return self.library.open(self.state.run)

    @property
    def form(self) -> new_run.Form:
        return new_run.Form(self.state, self.run, self.library)

    @property
    def census(self) -> Census | None:
        return models.census_of(self.run, self.state.census)

    @property
    def seed(self) -> int:
        return self.run.settings.seed if self.state.seed is None else self.state.seed

    @cached_property
    def edit(self) -> Edit:
        subject = self.run.subject
        own = [(subject.network, self.counts, unchanged)] if subject.network.read.size <= _QUICK_TO_COPY else []
        return self.cell.examine([(*_trial(subject), np.negative), *own])

    def trained(self, seed: int, epoch: int | None = None, weights: models.Edits = ()) -> Subject:
        """In a topic that follows the notebook's cell, it runs on that."""
        subject = models.subject_of(self.run, self.census, seed, epoch, weights)
        return subject.following(self.cell) if self.follows_edits and self.edit.is_in_use else subject

    def has_seed(self, seed: int) -> bool:
        return models.has_history(self.run, seed) or (self.census is not None and seed in self.census.row_of)

    @cached_property
    def subject(self) -> Subject:
        return self.trained(self.seed, self.state.epoch, self.state.weights)

    @property
    def split(self) -> Split:
        return self.subject.test if self.state.split == "held-out" else self.subject.train

    @property
    def neuron(self) -> int:
        return leading_neurons(self.trained(self.seed), 1)[0] if self.state.neuron is None else self.state.neuron

    @property
    def example(self) -> int | None:
        """The number of the message of the data that is on the bench, edited or not."""
        if self.state.message is not None:
            return None
        return varied_examples(self.run.subject)[0] if self.state.example is None else self.state.example

    @cached_property
    def original_text(self) -> str:
        return (self.state.message or "") if self.example is None else self.unedited_example(self.example)

    def unedited_example(self, number: int) -> str:
        text = message.presentable_text(self.run.subject, number, number in self.state.reveal)
        return text.replace("\r\n", "\n").replace("\r", "\n")  # as a text box holds it

    @cached_property
    def text(self) -> str:
        return spliced(self.original_text, self.state.edits)

    @cached_property
    def counts(self) -> Array:
        """(1, word)."""
        return self.run.subject.counts(self.text)

    @cached_property
    def credit(self) -> Array:
        """(word,)."""
        return integrated_gradients(self.subject.network, self.counts)[0]

    @cached_property
    def word_credit(self) -> dict[str, float]:
        present = np.flatnonzero(self.counts[0])
        return by_word(self.subject.vocabulary, present.tolist(), self.credit[present])

    @cached_property
    def before(self) -> Pass:
        return self.subject.run(self.counts)

    @cached_property
    def after(self) -> Pass | None:
        """With the intervention, if there is one and the reader may see its effect."""
        if not self.state.neurons or self.is_guessing:
            return None
        # A withheld message draws the donor of its own text, as it does within its split.
        text = self.text if self.example is None or self.state.edits else self.subject.message(self.example).text
        return self.subject.run(self.counts, self.intervention.on(self.subject, [text]))

    def unedited_donor(self, number: int) -> str:
        return message.presentable_text(self.run.subject, number)

    @property
    def donor_text(self) -> str:
        state, vocabulary = self.state, self.run.subject.vocabulary
        if (number := donor_number(state.donor)) is not None:
            return spliced(self.unedited_donor(number), state.donor_edits)
        return vocabulary.written(len(vocabulary) - 1) if state.donor is None else state.donor

    @property
    def donor_in_box(self) -> str:
        """An unedited message of the data stays `#12`, or typing `#123` would be cut short."""
        return self.state.donor if self.state.donor and not self.state.donor_edits else self.donor_text

    @property
    def intervention(self) -> Intervention:
        state = self.state
        return Intervention(state.neurons, state.method, state.factor, state.draw, self.donor_text)

    @property
    def is_guessing(self) -> bool:
        """While the reader predicts, nothing may give an intervention's effect away."""
        return self.state.predict and not self.state.marked

    def reveal_button(self, number: int) -> str:
        if not is_withheld(self.subject.message(number).text):
            return ""
        is_shown = number in self.state.reveal
        listed = ",".join(map(str, set(self.state.reveal) ^ {number}))
        return controls.setter("Hide again" if is_shown else "Reveal it", {"reveal": listed}, "link")

    def quote(self, number: int) -> str:
        """A message of the data, as a button that puts it on the bench and explains its score."""
        excerpt = message.excerpt(self.subject, number, number in self.state.reveal)
        return (
            f"{controls.setter(excerpt, {'example': number, 'topic': 'words'}, 'quote')} {self.reveal_button(number)}"
        )
