"""Studies at several widths. Finished ones are kept for every tab, so that a reload or a link finds them again."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, get_args

from relulab.circles.experiment import Setup, draw
from relulab.circles.study import Ending, Outcome, Study, ending_steps, study_steps
from relulab.kit.gradual import gradual
from relulab.kit.jobs import Steps, part
from relulab.kit.shelf import Shelf

_WIDTHS = (2, 3, 4, 8)
_QUICK_UPDATES = 15  # up to here a survey is over in a moment, so it needs no button
_EXAMPLES = 3  # of each outcome
_MOST_KEPT = 64


class Finding(NamedTuple):
    study: Study
    examples: list[Ending]  # starts to load


Survey = dict[int, Finding]  # by width

_kept: Shelf[Finding] = Shelf(_MOST_KEPT)


def starts_of(setup: Setup) -> range:
    return range(500 if setup.updates <= 50 else 200)


def studied_setups(setup: Setup) -> list[Setup]:
    return [replace(setup, width=width, start=None) for width in sorted({*_WIDTHS, setup.width})]


def ready_survey(setup: Setup) -> Survey | None:
    """None if it would take long work."""
    survey = {}
    for studied in studied_setups(setup):
        finding = _quick_finding(studied) if setup.updates <= _QUICK_UPDATES else _kept.get(studied)
        if finding is None:
            return None
        survey[studied.width] = finding
    return survey


def survey_steps(setup: Setup) -> Steps[None]:
    """Do the long work. Each width is kept as it ends, so a survey that was stopped goes on from there."""
    setups = studied_setups(setup)
    for done, studied in enumerate(setups):
        steps = part(_finding_steps(studied), done / len(setups), (done + 1) / len(setups))
        _kept.put(studied, _kept.get(studied) or (yield from steps))


@lru_cache(maxsize=_MOST_KEPT)  # apart from the long ones, which they must not push out
@gradual("Training many starts")
def _quick_finding(setup: Setup) -> Steps[Finding]:
    return _finding_steps(setup)


def _finding_steps(setup: Setup) -> Steps[Finding]:
    points, _ = draw(setup)
    study = yield from part(study_steps(setup, points, starts_of(setup)), 0, 0.8)
    candidates = []
    for outcome in get_args(Outcome):
        alike = [start for start, own in zip(study.starts, study.outcomes, strict=True) if own == outcome]
        candidates += [(start, outcome) for start in alike[:_EXAMPLES]]

    examples, share = [], 0.2 / len(candidates)
    for done, (start, outcome) in enumerate(candidates):
        ending = yield from part(ending_steps(setup, start), 0.8 + share * done, 0.8 + share * (done + 1))
        if ending.outcome == outcome:  # one that ends otherwise when it is loaded would be a poor example
            examples.append(ending)
    return Finding(study, examples)
