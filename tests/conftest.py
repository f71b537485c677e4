import os
import shutil
import sys
import weakref
from typing import NamedTuple

import browser as browser_support
import hypothesis
import pytest
from built_site import host, site, site_cache, visit  # noqa: F401
from support import FILES, ROOT, write_tickets

import relulab
from relulab import cli
from relulab.kit import store

os.environ["RELULAB_OFFLINE"] = "1"
hypothesis.settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["RELULAB_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_store(monkeypatch):
    """As in a new process."""
    for name, empty in (("_findable", weakref.WeakValueDictionary()), ("_sizes", {}), ("_total", 0)):
        monkeypatch.setattr(store, name, empty)


@pytest.fixture(scope="session")
def shipped():
    return relulab.load_run(ROOT)


@pytest.fixture
def shipped_copy(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    for name in FILES:
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="session")
def tickets(tmp_path_factory):
    return write_tickets(tmp_path_factory.mktemp("data") / "tickets.csv")


@pytest.fixture(scope="session")
def small_run(tickets):
    words = ("outage", "invoice", "server")
    return relulab.train_run(relulab.Settings(data=tickets, positive_label=["urgent"], words=words, epochs=3, sweep=3))


@pytest.fixture(scope="session")
def full_run():
    return relulab.train_run(relulab.Settings.from_preset("full"))


@pytest.fixture(scope="session")
def large_census():
    return relulab.train_run(relulab.Settings(sweep=10_000))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Run `relulab ...` in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["relulab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    with browser_support.chromium() as running:
        yield running
