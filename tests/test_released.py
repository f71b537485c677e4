"""The two promises: released programs keep working, and released runs keep opening."""

import ast
import re
import shutil
import subprocess
import sys
from urllib.parse import parse_qs

import pytest
from labs import Reader, lab_of
from support import RESULTS, ROOT, read_json
from surface import surface

import relulab
from relulab.course.guide import Guided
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


@pytest.fixture(scope="module")
def offered():
    return surface()


@pytest.mark.parametrize("frozen", sorted(FROZEN.glob("surface_*.json")), ids=lambda path: path.stem)
def test_all_that_a_release_offered_is_still_offered(offered, frozen):
    released = read_json(frozen)
    for name, parameters in released["names"].items():
        now = offered["names"][name]
        by_position = [each for each in parameters if each[1] != "KEYWORD_ONLY"]
        assert now[: len(by_position)] == by_position and all(each in now for each in parameters), name
        assert all(default is not None for _, _, default in (each for each in now if each not in parameters)), name
    for command, options in released["commands"].items():
        for flag, now in offered["commands"][command].items():
            then = options.get(flag, {"default": now["default"], "required": False})
            assert now["default"] == then["default"] and now["required"] <= then["required"], (command, flag)
        assert options.keys() <= offered["commands"][command].keys()
    for lab, figures in released.get("figures", {}).items():
        assert all(offered["figures"][lab][name][: len(each)] == each for name, each in figures.items()), lab
    for lab, keys in released["keys"].items():
        assert set(released["topics"][lab]) <= set(offered["topics"][lab])
        for key, then in keys.items():
            now = offered["keys"][lab][key]
            assert now["default"] == then["default"] and set(then.get("options", ())) <= set(now.get("options", ())), (
                key
            )
            assert now.get("low", 0) <= then.get("low", 0), key
            assert all(now.get(limit, 0) >= then.get(limit, 0) for limit in ("high", "longest")), key


def used_by_programs():
    """The names that they call or read, and their strings. A comment or a docstring uses nothing."""
    names, strings = set(), set()
    for node in (node for path in PROGRAMS for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif not isinstance(node, ast.Expr):
            texts = (child.value for child in ast.iter_child_nodes(node) if isinstance(child, ast.Constant))
            strings |= {word for text in texts if isinstance(text, str) for word in text.split()}
    return names, strings


def test_all_that_is_offered_is_used_by_a_frozen_program_or_link_and_is_in_the_manual(offered):
    names, strings = used_by_programs()
    flags = {flag for options in offered["commands"].values() for flag in options if flag[0] == "-"}
    assert offered["names"].keys() <= names and flags | offered["commands"].keys() <= strings
    links = [link.partition("/?") for path in FROZEN.glob("links_*.json") for link in read_json(path)]
    for lab, keys in offered["keys"].items():
        used = {key for name, _, query in links if name == lab for key in parse_qs(query, keep_blank_values=True)}
        assert keys.keys() - used <= {"theme"}, lab  # it is the same in every lab
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    keys = [key for each in offered["keys"].values() for key in each]
    for name in [*(name.split(".")[1] for name in offered["names"]), *offered["commands"], *flags, *keys]:
        assert re.search(rf"(?<![\w-]){name}(?![\w-])", manual), name  # so that --output-dir cannot stand for --output


@pytest.mark.parametrize("links", sorted(FROZEN.glob("links_*.json")), ids=lambda path: path.stem)
def test_a_frozen_link_opens_with_no_notice_and_shows_its_figures(links):
    labs = {lab.name: lab_of(lab.notebook) for lab in LABS}
    for link, figures in read_json(links).items():
        name, _, query = link.partition("/?")
        reader = Reader(Guided(labs[name].for_another_page()), query)
        assert not reader.notices and all(figure in reader.text for figure in figures), link
