"""What users stored with a release, runs and links, keeps opening. test_manual.py runs what the manual shows."""

import shutil
from urllib.parse import parse_qs

import pytest
from labs import Reader
from students import LESSONS, fetch_what_it_needs
from support import RESULTS, ROOT, read_json

import relulab
from relulab.course.guide import Guided
from relulab.kit.state import keys_of
from relulab.labs import LABS

FROZEN = ROOT / "tests" / "frozen"


@pytest.mark.parametrize("name", [path.stem for path in sorted(FROZEN.glob("format*.zip"))])
def test_a_frozen_run_loads_verifies_and_runs(command, tmp_path, name):
    shutil.unpack_archive(FROZEN / f"{name}.zip", tmp_path)
    run = relulab.load_run(tmp_path)
    for example in read_json(tmp_path / RESULTS)["examples"]:
        assert relulab.trace(run.model, [example["message"]]).logit.item() == pytest.approx(example["logit"], abs=1e-5)
    assert command("show").status == command("report").status == 0


def links_of(lab):
    """Each query, with the figures that its page must show."""
    links = read_json(FROZEN / "links.json")
    return {link.partition("/?")[2]: figures for link, figures in links.items() if link.startswith(f"{lab.name}/")}


@pytest.mark.parametrize("entry", LABS, ids=lambda lab: lab.name)
def test_every_key_of_a_lab_has_a_frozen_link(entry):
    used = {key for query in links_of(entry) for key in parse_qs(query, keep_blank_values=True)}
    assert keys_of(entry.made().state_type()).keys() - used <= {"theme"}  # it is the same in every lab


@pytest.mark.slow
@pytest.mark.parametrize("entry", LABS, ids=lambda lab: lab.name)
def test_a_frozen_link_opens_with_no_notice_and_shows_its_figures(entry):
    lab = entry.made()
    if entry.name == "language":
        fetch_what_it_needs(LESSONS["features"])
    for query, figures in links_of(entry).items():
        reader = Reader(Guided(lab.for_another_page()), query)
        assert not reader.notices and all(figure in reader.text for figure in figures), query
