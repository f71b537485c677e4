"""A page answers before its fits are done. The clock here counts calls, so no test depends on a machine's speed."""

import itertools
import shutil
from collections import Counter
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import pytest
from labs import Reader, lab_of
from support import INTERPRETATION

from relulab.errors import RelulabError
from relulab.kit import gradual
from relulab.kit.frame import Topic
from relulab.kit.lab import Lab
from relulab.kit.state import State, key, whole
from relulab.text.analysis import lexicon
from relulab.text.controls import library


@pytest.fixture(autouse=True)
def each_piece_takes_five_milliseconds(monkeypatch):
    monkeypatch.setattr(gradual, "time", SimpleNamespace(monotonic=itertools.count(0, 0.005).__next__))


@dataclass(frozen=True)
class Choices(State):
    size: int = key(0, whole(0, 1000), "Size")


class SumLab(Lab):
    """Adds up to `size`, a number a piece."""

    state_type = Choices

    def __init__(self, argument=lambda size: size):
        self.pieces = Counter()

        @cache
        @gradual.gradual("Adding")
        def total(size, _argument):
            for number in range(size):
                self.pieces[size] += 1
                if number == 500:
                    raise RelulabError("Too many.")
                yield
            return sum(range(size))

        def view(state):
            return f"The sum is {total(state.size, argument(state.size))}."

        super().__init__("Sums", "", [Topic("sum", "Sum", view, "How much?")])


def test_a_control_is_answered_at_once_and_no_piece_is_done_twice():
    reader = Reader(SumLab()).set(size=100, wait=False)
    assert reader.address == "size=100" and reader.lab.pieces[100] <= 3
    assert "How much?" in reader.text and "Adding…" in reader.text and "The sum is" not in reader.text
    assert "The sum is 4950." in reader.act("tick").text and reader.lab.pieces[100] == 100
    assert "Adding…" not in reader.text and "data-unfinished" not in reader.html


def test_only_what_is_shown_is_worked_on_and_going_back_resumes():
    reader = Reader(SumLab()).set(size=100, wait=False).act("tick", wait=False)
    begun = reader.lab.pieces[100]
    assert "The sum is 45." in reader.set(size=10).text and reader.lab.pieces[100] == begun
    assert "The sum is 4950." in reader.set(size=100).text and reader.lab.pieces[100] == 100


def test_work_that_keeps_losing_its_arguments_still_ends():
    assert "The sum is 4950." in Reader(SumLab(lambda _: object())).set(size=100).text


def test_a_failure_is_shown_and_the_page_stops_asking():
    reader = Reader(SumLab()).set(size=600)
    assert "Too many." in reader.text and reader.lab.pieces[600] == 501


@pytest.fixture
def sms(shipped_copy, monkeypatch):
    monkeypatch.setenv("RELULAB_RUN", str(shipped_copy))
    return Reader(lab_of("notebook.py"))


@pytest.mark.parametrize(
    "choices",
    [
        {"topic": "linear", "seed": 4321},
        {"topic": "ceiling", "seed": 4322, "epoch": 3},
        {"topic": "probes", "probe": "word", "probe_word": "lunch"},
        {"topic": "messages", "search": "free call", "whole_words": "yes"},
        {"topic": "pair", "seed": 4323, "pair": 4324},
    ],
    ids=lambda choices: choices["topic"],
)
def test_a_page_that_paused_ends_as_one_that_did_not(sms, shipped_copy, monkeypatch, choices):
    assert "data-unfinished" in sms.set(wait=False, **choices).html
    paused = sms.act("tick").html
    library._verified.cache_clear()  # a new run has no answers yet
    monkeypatch.setattr(gradual, "time", SimpleNamespace(monotonic=lambda: 0))
    assert Reader(lab_of("notebook.py"), sms.address).html == paused


def test_a_links_page_is_checked_once_its_search_is_ready(sms, monkeypatch):
    monkeypatch.setattr("relulab.kit.lab._FOR_A_LINK", 0.01)
    link = "topic=messages&search=call&whole_words=yes"
    assert Reader(sms.lab, f"{link}&page=2").address == f"{link}&page=2"
    lexicon._lexicon.cache_clear()
    reader = Reader(sms.lab, f"{link.replace('call', 'free')}&page=99&neuron=7")
    assert "no page 99" in reader.notices and "no neuron 7" in reader.notices and "page 1 of" in reader.text


@pytest.fixture
def other_run(sms, shipped_copy):
    """The key of a saved run that has not been opened."""
    shutil.copytree(shipped_copy, shipped_copy / "runs" / "other")
    return list(library.Library(None).choices())[-1]


def test_a_run_is_verified_after_the_answer_and_once_even_if_it_fails(sms, other_run, shipped_copy, monkeypatch):
    loads, load_run = [], library.load_run
    monkeypatch.setattr(library, "load_run", lambda folder: loads.append(folder) or load_run(folder))
    (shipped_copy / "runs" / "other" / INTERPRETATION).write_text("{}")
    assert "Verifying the run…" in sms.set(run=other_run, wait=False).text and not loads
    assert "cannot be verified" in sms.act("tick").text and len(loads) == 1


def test_what_the_reader_does_while_a_run_opens_meets_checked_choices(sms, other_run):
    assert "data-unfinished" in sms.set(message="prize", topic="replay").set(run=other_run, wait=False).html
    assert "Epoch 99 was not kept" in sms.set(epoch=99, wait=False).notices
    assert sms.act("play").address == f"topic=replay&run={other_run}&message=prize"
