"""A run in memory: its archives, and the network and data that they describe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from relulab.errors import RelulabError
from relulab.kit import numbers, page
from relulab.nets.sparse import Array
from relulab.text.analysis.ceiling import has_ceiling
from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject, loss_name
from relulab.text.data.phrases import Phrases
from relulab.text.data.tokens import Cutter
from relulab.text.data.words import Vocabulary
from relulab.text.network.weights import Network, network_of
from relulab.text.results.schema import Archives, HeldOut, Imported, Parameters, Results
from relulab.text.settings import Settings

if TYPE_CHECKING:
    from relulab.text.network.module import ReadWriteClassifier


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A trained or loaded run. `settings`, `held_out` and `model` are public; the rest is internal."""

    archives: Archives
    subject: Subject
    census: Census | None  # None without a sweep

    @property
    def settings(self) -> Settings:
        return self.archives.results.settings

    @property
    def held_out(self) -> HeldOut | None:
        """None for a model that was imported without held-out messages."""
        return self.archives.results.held_out

    @property
    def imported(self) -> Imported | None:
        return self.archives.results.imported or None

    @cached_property
    def model(self) -> "ReadWriteClassifier":
        """An ordinary 32-bit torch module. It is a copy: changing it leaves `held_out` and what is saved alone."""
        from relulab.text.network.module import module_of  # only this needs torch

        return module_of(self.subject.network, self.subject.vocabulary)

    @property
    def model_was_read(self) -> bool:
        """Until then nobody can have changed it, and torch need not be imported."""
        return "model" in vars(self)

    @property
    def model_was_changed(self) -> bool:
        if not self.model_was_read:
            return False
        try:
            pairs = zip(network_of(self.model).arrays, self.subject.network.arrays, strict=True)
        except RelulabError:  # a layer of another kind took the place of W or V
            return True
        return not all(np.array_equal(now, trained.astype(np.float32)) for now, trained in pairs)

    def __repr__(self) -> str:
        results = self.archives.results
        return f"Run({results.run_id}, {self.subject.test_name} accuracy {results.tested.accuracy:.4f})"

    def _repr_html_(self) -> str:
        return page.bare_table([("relulab run", page.escape(self.archives.results.run_id)), *self.facts().items()])

    def facts(self) -> dict[str, str]:
        """As HTML."""
        held_out, settings, vocabulary = self.archives.results.tested, self.settings, self.subject.vocabulary
        words = list(map(vocabulary.name, range(len(vocabulary))))
        called = held_out.true_positives + held_out.false_positives
        accuracy, baseline = map(numbers.percent, (held_out.accuracy, held_out.baseline_accuracy))
        best = self.archives.interpretation.ceiling.accuracy
        how = {
            "neurons, epochs, seed": f"{settings.hidden}, {settings.epochs}, {settings.seed}",
            "learning rate, batch": f"{settings.learning_rate:g}, {settings.batch_size:,}",
        }
        if self.imported:
            how = {
                "imported from": page.escape(self.imported.model),
                "measured on": f"{self.subject.test_name} messages",
            }
        if self.subject.gives == "comparison":
            how["compares only"] = page.literal(numbers.shortened(" with ".join(self.subject.class_names), 60))
        return {
            "data": page.literal(numbers.shortened(self.archives.results.dataset.name, 40)),
            "words": page.literal(numbers.shortened(", ".join(words), 40)) if len(words) <= 6 else f"{len(words):,}",
            **how,
            "accuracy (baseline)": f"{accuracy} ({baseline})",
            "caught": f"{held_out.true_positives:,} of {held_out.positives:,}",
            "precision": numbers.percent(held_out.spam_precision) if called else "n/a",
            "MCC": numbers.fixed(held_out.mcc, 3),
            loss_name(self.subject.gives): numbers.fixed(held_out.cross_entropy, 4),
        } | ({"best possible with these words": numbers.percent(best)} if has_ceiling(self.subject) else {})


def vocabulary_of(results: Results) -> Vocabulary:
    if results.imported:
        return Phrases.made_by(results.imported.vectorizer, results.vocabulary)
    return Vocabulary.of(results.vocabulary, Cutter(results.settings.tokenizer, results.word_rule))


def saved_network(results: Results) -> Network:
    if not results.imported:
        return network_from(results.parameters)
    read, rest = np.frombuffer(results.imported.read, "<f8"), results.parameters
    return Network(
        read.reshape(results.settings.hidden, -1),
        *map(np.array, (rest.hidden_bias, rest.write[0], rest.output_bias[0])),
    )


def parameters_of_each(networks: Network) -> list[Parameters]:
    layers = networks.read, networks.hidden_bias, networks.write[:, None], networks.output_bias[:, None]
    return list(map(Parameters, *(layer.tolist() for layer in layers)))


def parameters_of(network: Network) -> Parameters:
    return parameters_of_each(network[None])[0]


def networks_from(rows: Sequence[Parameters]) -> Network:
    def stacked(lists: Iterable[list[float]], *shape: int) -> Array:
        return np.fromiter(chain.from_iterable(lists), np.float64).reshape(len(rows), *shape)

    hidden = len(rows[0].read)
    return Network(
        read=stacked((weights for row in rows for weights in row.read), hidden, -1),
        hidden_bias=stacked((row.hidden_bias for row in rows), hidden),
        write=stacked((row.write[0] for row in rows), hidden),
        output_bias=stacked(row.output_bias for row in rows),
    )


def network_from(parameters: Parameters) -> Network:
    return networks_from([parameters])[0]
