"""The manual's examples run, and its answers are right."""

import re
import subprocess

from labs import Reader, lab_of
from support import ROOT

import relulab
from relulab.circles import network
from relulab.circles.experiment import Setup, train
from relulab.circles.geometry import pair_angles
from relulab.circles.study import study_steps
from relulab.kit.numbers import percent, signed
from relulab.kit.tasks import finish
from relulab.text.analysis.ceiling import best_next_words, ceiling
from relulab.text.analysis.interventions import Intervention, effect_on_split
from relulab.text.network.weights import forward
from relulab.text.settings import command_line


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_python_examples_run(shipped_copy, monkeypatch):
    monkeypatch.chdir(shipped_copy)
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
                r"(sms|circles|superposition|attention|runs|site|mail|relulab/NAME|NAME_|\.venv)", name
            )
            assert is_the_readers or f"/{name}" in known, (path, name)


def test_the_lessons_answers(shipped):
    subject, eight = shipped.subject, shipped.census.subject(8)
    claim, bag = relulab.trace(shipped.model, ["Claim your prize"]), subject.vocabulary.bag("prize meeting")

    def effect(neuron, method):
        return effect_on_split(subject, subject.test, Intervention((neuron,), method))

    history = train(Setup())
    weights, (points, labels) = history.weights[-1], history.points
    slopes = network.backward(weights, points[:1], labels[:1], network.forward(weights, points[:1])).weights
    setups = [(Setup(), 500), *((Setup(width=width, rate=0.001, updates=1000), 200) for width in (2, 8))]
    assert not forward(eight.network, eight.counts("claim")).activations.any()
    computed = [
        [f"{claim.activations[0, 0]:.2f}", signed(claim.logit.item())],
        [shipped.held_out.false_negatives, shipped.held_out.all_zero_spam],
        [ceiling(subject.test).correct, best_next_words(subject)[0][0]],
        [len(effect(0, "zero").changed)],
        [f"{effect(1, method).after.cross_entropy:.4f}" for method in ("zero", "mean")],
        [
            *(signed(model.score("prize meeting")) for model in (subject, eight)),
            sum(subject.train.occurrences(bag) + subject.test.occurrences(bag)),
        ],
        [signed(eight.network.output_bias.item())],
        [f"{angle:.0f}°" for angle in pair_angles(weights.w1).values()],
        [percent(network.accuracy(network.forward(network.without(weights, [0]), points).logits, labels))],
        list(slopes.w1.any(axis=0).nonzero()[0]),
        [finish(study_steps(setup, history.points, range(seeds))).tally["success"] for setup, seeds in setups],
    ]
    printed = [re.findall(r"\*\*(.+?)\*\*", line) for line in re.findall(r"(?m)^\| \d+ \|.*", page("docs/answers.md"))]
    assert printed == [list(map(str, answer)) for answer in computed]


def test_each_question_of_the_lesson_has_a_link_that_opens():
    links = re.findall(r"`(sms|circles)/\?(.*?)`", page("docs/lesson.md"))
    labs = {"sms": lab_of("notebook.py"), "circles": lab_of("circles_notebook.py")}
    assert len(links) == 11 and not any(Reader(labs[name], query).notices for name, query in links)
