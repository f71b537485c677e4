"""The manual's examples run, and its answers are right."""

import re
import subprocess

from labs import Reader
from support import ROOT

import relulab
from relulab.labs import LABS
from relulab.text.data import corpus
from relulab.text.settings import command_line


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_python_examples_run(shipped_copy, monkeypatch):
    monkeypatch.chdir(shipped_copy)
    reviews = "".join(f"{text}\t{label}\n" for text, label in corpus.parse(corpus.bundled())[:400])
    (shipped_copy / "reviews.txt").write_text(reviews, encoding="utf-8")
    examples, names = re.findall(r"```python\n(.*?)```", page("docs/python.md"), re.DOTALL), {}
    assert len(examples) >= 8
    for example in examples:
        exec(example, names)


def test_the_preset_is_as_the_manual_says():
    flags = re.findall(r"--[\w-]+ \S+", command_line(relulab.Settings.from_preset("full")))
    assert all(flag in page("docs/commands.md") for flag in flags if flag != "--seed 42")


def test_links_lead_to_files():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page(path)):
            assert (path.parent / target).exists(), (path.name, target)


def test_the_paths_that_the_docs_name_exist():
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    known = "".join(f"/{path}\n" for path in listed)
    for path in [path for path in listed if path.endswith(".md")]:
        for name in re.findall(r"`(?:python )?((?:[\w.]+/)+(?:[\w.-]+\.\w+)?|\w+\.(?:py|js|toml))[` ]", page(path)):
            is_the_readers = re.match(
                r"(sms|circles|superposition|attention|runs|site|model|mail|relulab/NAME|NAME_|\.venv)", name
            )
            assert is_the_readers or f"/{name}" in known, (path, name)


def test_the_lecturers_links_open():
    labs = {lab.name: lab.made() for lab in LABS}
    links = re.findall(r"`(\w+)/\?(.*?)`", page("docs/lecturers.md"))
    assert len(links) > 10 and not any(Reader(labs[name], query).notices for name, query in links)
