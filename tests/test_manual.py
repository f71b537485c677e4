"""The manual is the promise to users' programs: its examples run, and it names all that is offered."""

import re
import subprocess
import tomllib
from importlib import metadata

import pytest
from labs import Reader
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

import relulab
from relulab import corpus
from relulab.cli import commands
from relulab.kit.state import keys_of
from relulab.labs import LABS
from relulab.text.settings import command_line


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


def examples_in(name):
    return re.findall(r"^```python\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(filter(examples_in, PAGES)))
def test_the_python_examples_run(name, shipped_copy, monkeypatch):
    monkeypatch.chdir(shipped_copy)
    reviews = "".join(f"{text}\t{label}\n" for text, label in corpus.parse(corpus.bundled())[:400])
    (shipped_copy / "reviews.txt").write_text(reviews, encoding="utf-8")
    names = {}
    for example in examples_in(name):
        exec(example, names)


def flags_of(command):
    return {
        flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts) if flag[0] == "-"
    }


def test_every_command_in_the_manual_exists_with_its_flags():
    shown = [
        found for name in PAGES for found in re.findall(r"(?:^|`)relulab ([a-z]+)([^`#\n]*)", page(name), re.MULTILINE)
    ]
    shown = [(name, rest) for name, rest in shown if name in commands.commands or "--" in rest]
    assert {name for name, _ in shown} == commands.commands.keys()
    for name, rest in shown:
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags_of(commands.commands[name]) | {"--help"}, (name, rest)


def test_all_that_is_offered_is_in_the_manual():
    manual = "".join(map(page, PAGES))
    flags = [flag for command in commands.commands.values() for flag in flags_of(command)]
    keys = [key for lab in LABS for key in keys_of(lab.made().state_type())]
    for name in [*relulab.__all__, *flags, *keys]:
        assert re.search(rf"(?<![\w-]){name}(?![\w-])", manual), name  # so that --output-dir cannot stand for --output


def test_dir_lists_the_public_names_and_each_can_be_imported():
    assert [name for name in dir(relulab) if not name.startswith("_")] == sorted(relulab.__all__)
    assert all(callable(getattr(relulab, name)) for name in relulab.__all__)


def test_the_lowest_version_of_each_dependency_suits_the_others():
    ours = [Requirement(line) for line in tomllib.loads(page("pyproject.toml"))["project"]["dependencies"]]
    lowest = {each.name: bound.version for each in ours for bound in each.specifier if bound.operator == ">="}
    assert len(lowest) == len(ours)
    for dependency in ours:
        for needed in map(Requirement, metadata.requires(dependency.name) or []):
            name = canonicalize_name(needed.name)
            if name in lowest and (not needed.marker or needed.marker.evaluate({"extra": ""})):
                assert lowest[name] in needed.specifier, f"{dependency.name} needs {needed}"


def test_the_preset_is_as_the_manual_says():
    flags = re.findall(r"--[\w-]+ \S+", command_line(relulab.Settings.from_preset("full")))
    assert all(flag in page("docs/commands.md") for flag in flags if flag != "--seed 42")


def test_links_lead_to_files():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", re.sub(r"`[^`\n]*\]\([^`\n]*`", "", page(path))):
            assert (path.parent / target).exists(), (path.name, target)


def test_the_paths_that_the_docs_name_exist():
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    known = "".join(f"/{path}\n" for path in listed)
    for path in [path for path in listed if path.endswith(".md")]:
        for name in re.findall(r"`(?:python )?((?:[\w.]+/)+(?:[\w.-]+\.\w+)?|\w+\.(?:py|js|toml))[` ]", page(path)):
            is_the_readers = re.match(
                r"(sms|circles|superposition|attention|grokking|language|runs|earlier|parts|site|model|mail|relulab/NAME|NAME_|\.venv)",
                name,
            )
            assert is_the_readers or re.search("LAB|NN-", name) or f"/{name}" in known, (path, name)


@pytest.mark.slow
def test_the_lecturers_links_open():
    labs = {lab.name: lab.made() for lab in LABS}
    links = re.findall(r"`(\w+)/\?(.*?)`", page("docs/lecturers.md"))
    assert len(links) > 10 and not any(Reader(labs[name], query).notices for name, query in links)
