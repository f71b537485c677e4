"""Studies at several widths."""

from dataclasses import replace
from typing import NamedTuple, get_args

from relulab.circles.experiment import Setup, draw
from relulab.circles.study import Ending, Outcome, Study, ending_steps, study_steps
from relulab.kit.tasks import Steps, Work, part, task

_WIDTHS = (2, 3, 4, 8)
_QUICK_UPDATES = 15  # up to here a survey is over in a moment, so it needs no button
_EXAMPLES = 3  # of each outcome


class Finding(NamedTuple):
    study: Study
    examples: list[Ending]  # starts to load


Survey = dict[int, Finding]  # by width


def starts_of(setup: Setup) -> range:
    return range(500 if setup.updates <= 50 else 200)


def studied_setups(setup: Setup) -> list[Setup]:
    return [replace(setup, width=width, start=None) for width in sorted({*_WIDTHS, setup.width})]


def ready_survey(setup: Setup) -> Survey | None:
    """None if it would take long work."""
    work = survey_of(setup)
    return work.result() if setup.updates <= _QUICK_UPDATES else work.so_far


def survey_of(setup: Setup) -> Work[Survey]:
    return _survey.on(*studied_setups(setup))


@task("Training many starts")
def _survey(*setups: Setup) -> Steps[Survey]:
    survey = {}
    for done, setup in enumerate(setups):  # another survey may share most of its widths with this one
        survey[setup.width] = yield from part(_finding.on(setup), done / len(setups), (done + 1) / len(setups))
    return survey


@task("Training many starts")
def _finding(setup: Setup) -> Steps[Finding]:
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
