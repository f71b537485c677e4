"""The two promises: released programs keep working, and released runs keep opening."""

import re
import shutil
import subprocess
import sys

import pytest
from labs import Reader, lab_of
from support import RESULTS, ROOT, read_json

import relulab
import train_sms
from relulab import cli
from relulab.kit.state import keys_of
from relulab.labs import LABS

FROZEN = ROOT / "tests" / "frozen"
PROGRAMS = sorted(FROZEN.glob("program_*.py"))


@pytest.mark.parametrize("name", [path.stem for path in sorted(FROZEN.glob("format*.zip"))])
def test_a_frozen_run_loads_verifies_and_runs(command, tmp_path, name):
    shutil.unpack_archive(FROZEN / f"{name}.zip", tmp_path)
    run = relulab.load_run(tmp_path)
    for example in read_json(tmp_path / RESULTS)["examples"]:
        assert relulab.trace(run.model, [example["message"]]).logit.item() == pytest.approx(example["logit"], abs=1e-5)
    assert command("show").status == command("report").status == 0


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_frozen_program_runs(program, tmp_path):
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_public_name_flag_and_link_key_is_in_a_frozen_program_and_in_the_manual():
    commands = cli.commands.commands
    flags = [
        flag for command in commands.values() for option in command.params for flag in option.opts if flag[0] == "-"
    ]
    keys = [key for lab in LABS for key in keys_of(lab_of(lab.notebook).state_type())]
    programs = "".join(path.read_text(encoding="utf-8") for path in [*PROGRAMS, *FROZEN.glob("links_*.json")])
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    for name in [*relulab.__all__, *train_sms.__all__, *commands, *flags, *keys]:
        whole_name = re.compile(rf"(?<![\w-]){name}(?![\w-])")  # so that --output-dir cannot stand for --output
        assert whole_name.search(programs) and whole_name.search(manual), name


@pytest.mark.parametrize("links", sorted(FROZEN.glob("links_*.json")), ids=lambda path: path.stem)
def test_a_frozen_link_opens_with_no_notice_and_shows_its_figures(links):
    labs = {lab.name: lab_of(lab.notebook) for lab in LABS}
    for link, figures in read_json(links).items():
        name, _, query = link.partition("/?")
        reader = Reader(labs[name], query)
        assert not reader.notices and all(figure in reader.text for figure in figures), link
