"""A run reaches someone else as a zip, or as a link that carries its settings."""

import re
import shutil
import zipfile

import pytest
from labs import Reader, lab_of
from support import FILES, RESULTS, ROOT

import relulab
from relulab.kit import browser
from relulab.kit.tasks import finish
from relulab.text.controls import library
from relulab.text.results import encoding, zips
from relulab.text.results.verifying import taken_as_verified


def lab_in(workspace):
    return lab_of("notebook.py").opened_on(ROOT, workspace)


@pytest.fixture
def download(tmp_path):
    file = Reader(lab_in(tmp_path)).act("download", "run").reply.download
    (tmp_path / "run.zip").write_bytes(file.content)
    return tmp_path / "run.zip"


def test_the_commands_take_a_zip(command, download, shipped):
    assert relulab.load_run(download).archives == shipped.archives
    assert "Verified" in command("verify", download).out
    assert command("report", download).status == 0
    assert relulab.from_link("?message=prize", download).score == relulab.from_link("?message=prize", ROOT).score
    assert "a run's file" in command("report", download, "--output", download).err


def test_a_folder_that_was_zipped_again_opens(shipped_copy, shipped, tmp_path):
    shutil.copytree(shipped_copy, tmp_path / "earlier")
    (shipped_copy / "runs").mkdir()
    shutil.move(tmp_path / "earlier", shipped_copy / "runs")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path, "run")
    assert relulab.load_run(again).archives == shipped.archives


@pytest.mark.parametrize(
    ("names", "cause"),
    [(FILES[1:], f"{RESULTS} is missing"), ([f"{at}/{name}" for at in "ab" for name in FILES], "several")],
)
def test_a_zip_without_one_whole_run_is_refused(tmp_path, names, cause):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    with pytest.raises(relulab.RelulabError, match=cause):
        relulab.load_run(tmp_path / "odd.zip")


def test_a_cut_or_oversized_zip_is_refused(download, monkeypatch):
    monkeypatch.setattr(zips, "MOST_BYTES", 1000)
    with pytest.raises(relulab.RelulabError, match="unpacks to more"):
        relulab.load_run(download)
    download.write_bytes(download.read_bytes()[:5000])
    with pytest.raises(relulab.RelulabError, match="cannot be read as a zip"):
        relulab.load_run(download)


def test_a_link_lets_someone_else_train_the_same_run(tmp_path):
    maker = Reader(lab_in(tmp_path / "mine"), "topic=train&new_epochs=2&new_sweep=0&new_hidden=3").press(
        "Train and open"
    )
    maker.set(message="claim", neurons=2).act("dismiss")
    friend = Reader(lab_in(tmp_path / "theirs"), maker.address)
    assert "--hidden 3" in friend.text and not (tmp_path / "theirs").exists()  # a link starts no training
    friend.press("Train this run").act("dismiss")
    assert (friend.address, friend.text) == (maker.address, maker.text)
    assert "recipe" not in friend.set(run="main").address


@pytest.mark.parametrize("recipe", ['{"data":"/etc/passwd"}', '{"epochs":-1}', '{"colour":1}', "[]", "{"])
def test_a_bad_recipe_gets_a_notice(tmp_path, recipe):
    reader = Reader(lab_in(tmp_path), f"run=12345678&recipe={recipe}")
    assert "settings must be" in reader.notices and reader.address == ""


def test_own_data_is_never_named_in_a_link(tmp_path, small_run):
    content = zips.zipped(encoding.encode(small_run.archives))
    reader = Reader(lab_in(tmp_path), "topic=train").act("open-run", "mine.zip", content)
    assert "tickets.csv" in reader.text and reader.address.startswith("run=") and "&" not in reader.address


def test_the_sites_quick_way_to_open_a_run_gives_the_same_pages(shipped, tmp_path):
    for link in ("", "topic=census", "topic=pair&seed=8"):
        runs = shipped, taken_as_verified(shipped.archives)
        slow, quick = (Reader(lab_of("notebook.py").opened_on(run, tmp_path), link).html for run in runs)
        assert slow == quick


def test_deleting_a_run_from_the_browser_takes_a_second_step(small_run, tmp_path, monkeypatch):
    monkeypatch.setattr(library, "IN_BROWSER", True)
    monkeypatch.setattr(browser, "keeps_files", lambda: False)
    lab = lab_of("notebook.py").opened_on(ROOT, tmp_path)
    key, _ = finish(lab.library.add(small_run))
    reader = Reader(lab, f"topic=train&run={key}")
    assert re.search(
        r"<details><summary>Delete it from this browser</summary>.*?cannot be undone.*?for good", reader.html
    )
    reader.act("forget")
    assert lab.library.has(key)
    assert "no longer kept" in reader.press("Delete it for good").notices and not lab.library.has(key)
