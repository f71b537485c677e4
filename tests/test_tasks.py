"""Tasks and the store. The clock here counts calls, so no test depends on a machine's speed."""

import csv
import gc
import itertools
import re
import shutil
import sys
import threading
import weakref
from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from labs import Reader, lab_of
from support import INTERPRETATION, ROOT

import relulab
from relulab.errors import RelulabError
from relulab.kit import store, tasks
from relulab.kit.edits import Cell, Edit
from relulab.kit.frame import Topic
from relulab.kit.lab import Lab
from relulab.kit.process import collector_paused
from relulab.kit.state import State, key, whole
from relulab.text.controls import library

pytestmark = pytest.mark.usefixtures("empty_store")
pieces = Counter()


@pytest.fixture(autouse=True)
def each_piece_takes_five_milliseconds(monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(0, 0.005).__next__)
    monkeypatch.setattr(tasks, "time", clock)
    monkeypatch.setattr("relulab.kit.lab.time", clock)
    pieces.clear()


@tasks.task("Adding")
def total(size):
    for number in range(size):
        pieces[size] += 1
        if number == 500:
            raise RelulabError("Too many.")
        yield number / size
    return np.full(1000, sum(range(size)))  # 8,000 bytes


@dataclass(frozen=True)
class Choices(State):
    size: int = key(0, whole(0, 1000), "Size")


class SumLab(Lab):
    """Adds up to `size`, a number a piece. Its button starts `work`."""

    name, state_type, follows_edits = "sums", Choices, ()
    cell = Cell("none", tuple)

    def __init__(self, work=lambda: total.on(200)):
        topic = Topic("sum", "Sum", lambda scene: f"The sum is {total(scene.size)[0]}.", "How much?")
        super().__init__("Sums", "", [topic])
        self.work = work

    def scene(self, state):
        return SimpleNamespace(size=state.size, edit=Edit())

    def act(self, action, state):
        self.start(self.work(), action, state)
        return state

    def finished(self, action, result, asked_in, state):
        self.notify(f"The button got {result[0]}.")
        return state


def test_a_control_is_answered_at_once_and_no_piece_is_done_twice():
    reader = Reader(SumLab()).set(size=100, wait=False)
    assert reader.address == "size=100" and pieces[100] <= 3
    assert "How much?" in reader.text and "Adding… 1% Stop" in reader.text and "The sum is" not in reader.text
    assert "The sum is 4950." in reader.act("tick").text and pieces[100] == 100
    assert "Adding…" not in reader.text and "data-unfinished" not in reader.html


def test_only_what_is_shown_is_worked_on_and_going_back_resumes():
    reader = Reader(SumLab()).set(size=100, wait=False).act("tick", wait=False)
    begun = pieces[100]
    assert "The sum is 45." in reader.set(size=10).text and pieces[100] == begun
    assert "The sum is 4950." in reader.set(size=100).text and pieces[100] == 100


def test_a_views_wait_can_be_stopped_and_taken_up_again():
    reader = Reader(SumLab()).set(size=100, wait=False).press("Stop")
    assert "Adding was stopped" in reader.text and reader.reply.again is None and pieces[100] <= 3
    assert "The sum is 4950." in reader.press("Go on").text


def test_a_failure_is_shown_and_the_page_stops_asking():
    assert "Too many." in Reader(SumLab()).set(size=600).text and pieces[600] == 501


def test_work_that_fails_elsewhere_in_the_middle_of_a_reply_is_not_begun_again():
    with tasks.Desk().answering(0.012, is_urgent=False, waits=False, is_new_question=True):
        with pytest.raises(tasks.UnfinishedError):
            total(600)
        total.on(600).advance(float("inf"))  # as a thread or another tab would
        with pytest.raises(RelulabError, match="Too many"):
            total(600)
    assert pieces[600] == 501


def test_a_button_in_one_tab_and_a_view_in_another_share_the_work():
    pressing, looking = Reader(SumLab()).act("add", wait=False), Reader(SumLab()).set(size=200, wait=False)
    while any(reader.reply.again is not None for reader in (pressing, looking)):
        pressing.act("tick", wait=False), looking.act("tick", wait=False)
    assert "got 19900" in pressing.notices and "The sum is 19900." in looking.text and pieces[200] == 200


def test_a_reload_carries_on_with_a_buttons_work_or_says_that_it_is_lost(monkeypatch):
    reader = Reader(SumLab()).act("add", wait=False).act("tick", wait=False).reloaded(SumLab())
    assert "Adding…" in reader.text and "got 19900" in reader.act("tick").notices and pieces[200] == 200
    reader.act("add", wait=False)
    monkeypatch.setattr(store, "_findable", weakref.WeakValueDictionary())
    assert "“Adding” was cut short" in reader.reloaded(SumLab()).notices


def test_the_store_is_bounded_by_bytes_and_keeps_what_a_page_shows(monkeypatch):
    monkeypatch.setattr(store, "ROOM", 100_000)
    monkeypatch.setattr(tasks, "_PAUSED_BYTES", 1)
    showing, other = Reader(SumLab(), "size=50"), Reader(SumLab())
    for size in range(1, 40):
        other.set(size=size)
    assert 5 <= sum(total.on(size).so_far is not None for size in range(1, 40)) <= 100_000 / 8000
    assert "The sum is 1225." in showing.set(theme="dark", wait=False).text and pieces[50] == 50
    showing.set(size=39)
    assert total.on(50).so_far is None


def test_stop_ends_a_thread_and_the_process_is_as_it_was():
    ended, interval = threading.Event(), sys.getswitchinterval()

    def spinning(on_progress):
        try:
            for _ in range(3000):
                on_progress(0.5)
                ended.wait(0.01)
        finally:
            ended.set()

    spin = tasks.task("Spinning")(lambda: tasks.in_one_piece(spinning))

    reader = Reader(SumLab(spin.on)).act("spin", wait=False)
    while "50%" not in reader.text:
        reader.act("tick", wait=False)
    assert reader.press("Stop").reply.again is None and ended.wait(10)
    with spin.on()._turn:
        assert spin.on().so_far is None and sys.getswitchinterval() == interval


def test_overlapping_pauses_leave_the_collector_on():
    first, second = collector_paused(), collector_paused()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert not gc.isenabled()
    second.__exit__(None, None, None)
    assert gc.isenabled()


def test_a_call_leaves_the_process_as_it_found_it(tickets, tmp_path):
    def settings():
        return sys.getswitchinterval(), csv.field_size_limit(), gc.isenabled(), gc.get_freeze_count()

    before = settings()
    run = relulab.train_run(relulab.Settings(data=tickets, positive_label=["urgent"], top_words=5, epochs=1, sweep=2))
    relulab.save_run(run, tmp_path)
    relulab.flip(relulab.load_run(tmp_path), "server down")
    del run
    gc.collect()
    assert settings() == before and store._total == 0


@pytest.fixture
def sms(shipped_copy, monkeypatch):
    monkeypatch.setenv("RELULAB_RUN", str(shipped_copy))
    return Reader(lab_of("notebook.py"))


@pytest.mark.parametrize(
    ("notebook", "choices"),
    [
        ("notebook.py", {"topic": "linear", "seed": 4321}),
        ("notebook.py", {"topic": "ceiling", "seed": 4322, "epoch": 3}),
        ("notebook.py", {"topic": "probes", "probe": "word", "probe_word": "lunch"}),
        ("notebook.py", {"topic": "messages", "search": "free call", "whole_words": "yes"}),
        ("notebook.py", {"topic": "pair", "seed": 4323, "pair": 4324}),
        ("circles_notebook.py", {"topic": "study", "updates": 2}),
        *(("superposition_notebook.py", {"topic": topic}) for topic in ("census", "phases", "autoencoder", "larger")),
    ],
)
def test_a_page_that_paused_ends_as_one_that_did_not(monkeypatch, notebook, choices):
    monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=itertools.count(0, 0.001).__next__))
    reader = Reader(lab_of(notebook))
    assert "data-unfinished" in reader.set(wait=False, **choices).html and "<progress" in reader.html
    paused = reader.act("tick").html
    monkeypatch.setattr(store, "_findable", weakref.WeakValueDictionary())
    monkeypatch.setattr(tasks, "time", SimpleNamespace(monotonic=lambda: 0))
    assert Reader(lab_of(notebook), reader.address).html == paused


def test_a_links_page_is_checked_once_its_search_is_ready(sms, monkeypatch):
    monkeypatch.setattr(sms.lab, "seconds_for_a_link", 0.01)
    reader = Reader(sms.lab, "topic=messages&search=free&whole_words=yes&page=99&neuron=7")
    assert "no page 99" in reader.notices and "no neuron 7" in reader.notices and "page 1 of" in reader.text


def copied(folder, count=1):
    """The keys of saved runs that have not been opened."""
    for number in range(count):
        (folder / "runs" / f"other{number}").mkdir(parents=True)
        for path in folder.glob("*.json"):
            shutil.copy(path, folder / "runs" / f"other{number}")
    return list(library.Library(folder, folder).choices())[2:]


@pytest.fixture
def loads(monkeypatch):
    found, read = [], library.read_archives
    monkeypatch.setattr(library, "read_archives", lambda folder: found.append(folder) or read(folder))
    return found


def test_eight_tabs_on_eight_runs_verify_each_once_however_small_the_store(sms, shipped_copy, loads, monkeypatch):
    monkeypatch.setattr(store, "ROOM", 1)
    tabs = [Reader(sms.lab.for_another_page(), f"run={run}") for run in copied(shipped_copy, 8)]
    assert all("+15.05" in tab.set(message="claim prize", wait=False).text for tab in tabs) and len(loads) == 8


def test_an_upload_stays_while_its_page_is_open(sms, monkeypatch):
    monkeypatch.setattr(store, "ROOM", 1)
    sms.act("upload-data", "mine.csv", b"label,text\nspam,a b\nham,c d\n").set(topic="census")
    other = Reader(sms.lab.for_another_page())
    for number in range(8):
        other.act("upload-data", f"{number}.csv", b"x")
    assert "mine.csv" in sms.set(topic="train").text


def test_a_run_is_verified_after_the_answer_and_once_even_if_it_fails(sms, shipped_copy, loads, monkeypatch):
    (other,) = copied(shipped_copy)
    (shipped_copy / "runs" / "other0" / INTERPRETATION).write_text("{}")
    monkeypatch.setattr(tasks, "IN_BROWSER", True)
    assert "Verifying the run…" in sms.set(run=other, wait=False).text and not loads
    monkeypatch.setattr(tasks, "IN_BROWSER", False)
    assert "cannot be verified" in sms.act("tick").text and len(loads) == 1


def test_what_the_reader_does_while_a_run_opens_meets_checked_choices(sms, shipped_copy):
    (other,) = copied(shipped_copy)
    assert "data-unfinished" in sms.set(message="prize", topic="replay").set(run=other, wait=False).html
    assert "Epoch 99 was not kept" in sms.set(epoch=99, wait=False).notices
    assert re.sub("&recipe=[^&]*", "", sms.act("play").address) == f"topic=replay&run={other}&message=prize"


def test_a_size_is_about_what_a_run_takes():
    import tracemalloc

    relulab.load_run(ROOT)
    tracemalloc.start()
    run = relulab.load_run(ROOT)
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.5 < store._size_of(run, set()) / taken < 2
