"""The two promises: released programs keep working, and released runs keep opening."""

import shutil
import subprocess
import sys

import pytest
from support import RESULTS, ROOT, read_json

import relulab
import train_sms
from relulab import cli

FROZEN = ROOT / "tests" / "frozen"
PROGRAMS = sorted(FROZEN.glob("program_*.py"))


@pytest.mark.parametrize("name", ["format1-default", "format1-wide", "format1-user"])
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


def test_every_public_name_and_flag_is_in_a_frozen_program_and_in_the_manual():
    flags = [
        flag
        for command in cli.commands.commands.values()
        for option in command.params
        for flag in option.opts
        if flag[0] == "-"
    ]
    programs = "".join(path.read_text(encoding="utf-8") for path in PROGRAMS)
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    for name in [*relulab.__all__, *train_sms.__all__, *cli.commands.commands, *flags]:
        assert name in programs and name in manual, name
