"""What is on the SMS lab's bench, for a reader's own code. docs/python.md lists the fields."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from relulab.corpus.withheld import is_withheld
from relulab.nets.sparse import Array
from relulab.text.analysis.subject import Subject
from relulab.text.controls.scene import Scene
from relulab.text.results.export import record_columns
from relulab.text.results.run import Run

if TYPE_CHECKING:
    from relulab.text.network.module import ReadWriteClassifier


class After(NamedTuple):
    score: float
    activations: Array  # (neuron,)


@dataclass(frozen=True, eq=False)
class Bench:
    message: str
    score: float
    activations: Array  # (neuron,)
    after: After | None  # the intervention
    run: Run
    link: str
    _subject: Subject = field(repr=False)

    @cached_property
    def model(self) -> "ReadWriteClassifier":
        from relulab.text.network.module import module_of  # only this needs torch

        return module_of(self._subject.network, self._subject.vocabulary)

    @cached_property
    def records(self) -> dict[str, list[Any]]:
        columns = record_columns(self._subject)
        return columns | {"withheld": list(map(is_withheld, columns["message"]))}


def bench_of(scene: Scene, link: str) -> Bench:
    before, after = scene.before, scene.after and After(scene.after.logit.item(), scene.after.activations[0])
    # Other tabs show the same run, so a reader who changes its `model` must have one of their own.
    return Bench(scene.text, before.logit.item(), before.activations[0], after, replace(scene.run), link, scene.subject)
