"""Saving never loses a run: not to a failure, a second save, or a kill."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from support import ACTIVATIONS, FILES, RESULTS, snapshot

import relulab
from relulab import RelulabError
from relulab.kit.swapping import Layout
from relulab.text.results.saving import save_under_runs

# Copies the run in argv[1] to argv[2], and before each step that changes the disk runs the Python in argv[3].
SAVER = """
import os, signal, sys, time
import relulab
run, steps = relulab.load_run(sys.argv[1]), 0
def watched(real):
    def step(*arguments, **options):
        global steps
        steps += 1
        exec(sys.argv[3])
        return real(*arguments, **options)
    return step
for name in ("fsync", "rename", "replace", "rmdir"):
    setattr(os, name, watched(getattr(os, name)))
print(flush=True)
sys.stdin.readline()
relulab.save_run(run, sys.argv[2])
"""


@pytest.fixture(scope="module")
def sources(tickets, tmp_path_factory):
    """Three different small runs, saved."""
    places = [tmp_path_factory.mktemp("source") for _ in range(3)]
    for seed, place in enumerate(places):
        settings = relulab.Settings(data=tickets, positive_label=["urgent"], epochs=1, sweep=0, seed=seed)
        relulab.save_run(relulab.train_run(settings), place)
    return places


def ready_saver(source, folder, before_each_step):
    command = [sys.executable, "-c", SAVER, source, folder, before_each_step]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def seeds_kept(folder):
    return sorted(relulab.load_run(place).settings.seed for place in [folder, *folder.glob("runs/*")])


def test_overlapping_saves_keep_every_run_and_a_reader_never_sees_half_a_swap(sources, tmp_path):
    relulab.save_run(relulab.load_run(sources[0]), tmp_path)
    savers = [ready_saver(source, tmp_path, "time.sleep(0.03)") for source in sources[1:]]
    for saver in savers:
        saver.stdin.close()
    seen = {0}
    while any(saver.poll() is None for saver in savers):
        seen.add(relulab.load_run(tmp_path).settings.seed)
    assert [saver.returncode for saver in savers] == [0, 0] and len(seen) > 1
    assert seeds_kept(tmp_path) == [0, 1, 2]


def test_a_kill_at_each_step_of_a_save_loses_nothing(sources, tmp_path):
    outcomes = []
    for step in range(1, 40):
        relulab.save_run(relulab.load_run(sources[0]), folder := tmp_path / str(step))
        saver = ready_saver(sources[1], folder, f"steps == {step} and os.kill(os.getpid(), signal.SIGKILL)")
        saver.communicate()
        outcomes.append(relulab.load_run(folder).settings.seed)
        assert 0 in seeds_kept(folder) and not list(folder.glob(".saving-*"))
        if saver.returncode != -signal.SIGKILL:
            break
    assert saver.returncode == 0 and len(outcomes) > 14
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


def test_a_reader_who_cannot_finish_a_killed_save_is_told_where_the_run_is(sources, tmp_path, monkeypatch):
    relulab.save_run(relulab.load_run(sources[0]), tmp_path)
    (new := tmp_path / ".saving-x" / "new").mkdir(parents=True)
    for name in FILES:
        ((tmp_path if name == RESULTS else new) / name).write_bytes((sources[1] / name).read_bytes())

    def refused(*_):
        raise PermissionError

    with monkeypatch.context() as patch, pytest.raises(RelulabError, match=r"cut short.*\.saving-x"):
        patch.setattr(Layout, "locked", refused)
        relulab.load_run(tmp_path)
    assert relulab.load_run(tmp_path).settings.seed == 1


def test_another_run_moves_aside_whole_and_the_same_run_does_not(shipped_copy, small_run):
    before = snapshot(shipped_copy)
    moved_to = relulab.save_run(small_run, shipped_copy)
    assert moved_to.parent == shipped_copy / "runs" and moved_to.name.startswith("epochs40-seed42-")
    assert snapshot(moved_to) == before
    assert relulab.save_run(small_run, shipped_copy) is None
    assert sorted(path.name for path in shipped_copy.iterdir()) == sorted([*before, "runs", ".relulab.lock"])


def test_an_unreadable_run_is_kept_too(shipped_copy, small_run):
    (shipped_copy / RESULTS).write_text('{"format_version": 9}')
    before = snapshot(shipped_copy)
    assert snapshot(relulab.save_run(small_run, shipped_copy)) == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize(("step", "call"), [("fsync", 1), ("fsync", 6), *(("replace", call) for call in range(1, 7))])
def test_a_failure_while_saving_leaves_the_earlier_run_whole(shipped_copy, small_run, monkeypatch, failure, step, call):
    before, real, calls = snapshot(shipped_copy), getattr(os, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            raise failure
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    with pytest.raises((KeyboardInterrupt, RelulabError)):
        relulab.save_run(small_run, shipped_copy)
    assert {name: content for name, content in snapshot(shipped_copy).items() if content} == before


def test_a_private_run_stays_private(shipped_copy, small_run):
    (shipped_copy / ACTIVATIONS).chmod(0o600)
    mode = (shipped_copy / ACTIVATIONS).stat().st_mode
    moved_to = relulab.save_run(small_run, shipped_copy)
    assert (moved_to / ACTIVATIONS).stat().st_mode == (shipped_copy / ACTIVATIONS).stat().st_mode == mode


def test_the_lab_reuses_a_whole_run_and_saves_beside_a_damaged_one(small_run, tmp_path):
    first = save_under_runs(small_run, tmp_path)
    assert save_under_runs(small_run, tmp_path) == first
    (first / RESULTS).write_text("damaged")
    second = save_under_runs(small_run, tmp_path)
    assert relulab.load_run(second).held_out == small_run.held_out and (first / RESULTS).read_text() == "damaged"
