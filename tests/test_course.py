"""The shipped lessons' figures and exercises, and lessons that a lecturer writes."""

import html
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch
from browser import notebook, open_page, serving, settled
from labs import Reader
from language_models import PYTHIA, real
from students import LESSONS, as_in_a_browser, said, student  # noqa: F401
from support import ROOT

import relulab
from relulab.course import answers, shelf
from relulab.course.exercises import exercises_of
from relulab.course.figures import figures_of
from relulab.course.formulas import Setting
from relulab.course.guide import Guided
from relulab.course.lessons import parse
from relulab.labs import LABS

EXERCISES = {name: exercise for lab in LABS for name, exercise in exercises_of(lab.name).items()}
OWN = """# Mine <img src=x>
lab: sms

## First
A *neuron* <b>reads</b>.

link: sms/?message=prize
ask: What is the score?
answer: score
because: Twice that is {2 * score:1}.
"""


def test_answers_agree_with_the_published_figures():
    def answer(name, title):
        (step,) = (step for step in LESSONS[name].steps if step.title.text == title)
        return " ".join(answers.worked_out(LESSONS[name].lab.made(), step))

    assert answer("neuron", "What does it get wrong?").count("25 of the 128")
    assert all(figure in answer("neuron", "Zero can mislead") for figure in ("0.6119", "0.3224"))
    assert all(figure in answer("backpropagation", "Each neuron draws a line") for figure in ("79.1%", "118°, 126°"))
    assert all(figure in answer("superposition", "Find all five") for figure in ("finds 5", "90.9%", "99.9%"))


def test_the_toys_gradients_agree_with_torch_and_its_training_ends_in_superposition():
    for W, bias, x, importance in EXERCISES["toy_gradients"].cases():
        weights, biases, inputs = (
            torch.tensor(W, requires_grad=True),
            torch.tensor(bias, requires_grad=True),
            torch.tensor(x),
        )
        output = torch.relu(weights.T @ weights @ inputs + biases[:, None])
        (torch.tensor(importance) @ (output - inputs) ** 2).mean().backward()
        np.testing.assert_allclose(EXERCISES["toy_forward"].solution(W, bias, x), output.detach())
        for ours, theirs in zip(
            EXERCISES["toy_gradients"].solution(W, bias, x, importance), (weights, biases), strict=True
        ):
            np.testing.assert_allclose(ours, theirs.grad, atol=1e-12)
    W, _ = EXERCISES["train_toy"].solution(*list(EXERCISES["train_toy"].cases())[-1])
    assert (np.linalg.norm(W, axis=0) > 0.9).sum() >= 4, np.linalg.norm(W, axis=0)


def attention_step(title):
    (step,) = (step for step in LESSONS["attention"].steps if step.title.text == title)
    return step, answers.setting_of(LESSONS["attention"].lab.made(), step)


@pytest.mark.slow
def test_only_the_previous_token_head_breaks_the_toy():
    step, setting = attention_step("Break it")
    breaks = [
        Setting(setting.lab, f"{setting.link}&off={head}").value(step.fields["goal"]) for head in (0.0, 0.1, 1.0, 1.1)
    ]
    assert breaks == [False, True, False, False]


@pytest.mark.slow
def test_no_single_head_passes_the_attention_lessons_finale():
    real(PYTHIA)
    step, setting = attention_step("Make it forget")
    for head in (f"{layer}.{index}" for layer in range(6) for index in range(4)):
        assert not Setting(setting.lab, f"{setting.link}&off={head}").value(step.fields["goal"]), head


def test_the_solutions_agree_with_torch():
    for queries, keys, values in EXERCISES["attention_head"].cases():
        theirs = torch.nn.functional.scaled_dot_product_attention(
            *map(torch.tensor, (queries, keys, values)), is_causal=True
        )
        np.testing.assert_allclose(EXERCISES["attention_head"].solution(queries, keys, values)[1], theirs)
    for x, w1, b1, w2, b2 in EXERCISES["forward"].cases():
        weights = torch.tensor(w1, requires_grad=True)
        p = torch.sigmoid(torch.relu(torch.tensor(x) @ weights + torch.tensor(b1)) @ torch.tensor(w2) + b2)
        (-p.log()).backward()
        assert EXERCISES["forward"].solution(x, w1, b1, w2, b2) == pytest.approx(p.item())
        np.testing.assert_allclose(
            EXERCISES["backward"].solution(x, x @ w1 + b1, w2, p.item(), 1), weights.grad, atol=1e-9
        )


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def neuron(:", "line 1 with SyntaxError"),
        ("def neuron(a, b, c):\n    return a[7]", "line 2 with IndexError"),
        ("def other(): pass", "no function called neuron"),
        ("import sys; sys.exit()", "SystemExit"),
        ("def neuron(a, b, c):\n    print('<img>')\n    return 'x'", "It printed: <img>"),
        ("def neuron(a, b, c): return a * b", "the shape (3,), and should return a single number"),
    ],
)
@pytest.mark.usefixtures("as_in_a_browser")
def test_broken_code_says_what_is_wrong(code, words):
    reader = student(LESSONS["neuron"], 4).act("lesson-run", code)
    assert words in said(reader) and "<img" not in reader.html


def test_a_server_runs_no_code_and_a_link_brings_none(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    reader = student(LESSONS["neuron"], 4).act("lesson-run", code)
    assert "runs no code" in reader.text and "relulab exercises" in reader.text and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (" 4,98 ", "Right"),
        ("+4.97", "Right"),
        ("498e-2", "Right"),
        ("4,979", "Right"),
        ("4979", "Try again"),
        ("five", "must be a number"),
    ],
)
def test_number_boxes_are_as_forgiving_as_the_labs(typed, words):
    assert words in said(student(LESSONS["neuron"], 2).act("lesson-check", typed))


def test_a_first_visit_is_offered_the_start_and_a_later_one_goes_on():
    reader = Reader(Guided(LABS[0].made()), "theme=dark").press("Start here")
    assert reader.address == "theme=dark&message=Claim+your+prize&lesson=neuron&lesson_step=1"
    assert "neural network: a long sum" in reader.text
    kept = reader.act("lesson-check", "2").kept
    later = Reader(Guided(LABS[0].made()), kept=kept).press("Lesson")
    assert "lesson_step=2" in later.address and "neural network:" not in later.text
    reloaded = Reader(Guided(LABS[0].made()), later.set(message="mine").address)
    assert reloaded.address == later.address and relulab.from_link(later.address, ROOT).message == "mine"
    assert reloaded.press("Close").address == "message=mine"


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("lesson=<i>", "no lesson “<i>”"),
        ("lesson=neuron&lesson_step=x", "whole number"),
        ("lesson=neuron&sheet=x", "whole link"),
    ],
)
def test_a_bad_link_leaves_the_lab_working(link, words):
    reader = Reader(Guided(LABS[0].made()), link)
    assert words in html.unescape(reader.html) and 'id="workbench"' in reader.html


def test_every_term_of_the_glossary_is_explained_exactly_once():
    new = [
        term
        for each in LESSONS.values()
        for at in range(len(each.steps))
        for term in shelf.terms(shelf.course(), each, at + 1)[0]
    ]
    assert sorted(new) == sorted(shelf.glossary())


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("lab: sms", "lab: spam", 2, "must name sms"),
        ("answer: score", "anwser: score", 9, "Did you mean “answer:”"),
        ("answer: score", "answer: scores", 9, "nearest are score"),
        ("answer: score", "answer: score(", 9, "no formula"),
        ("answer: score", "answer: __import__('os').getcwd()", 9, "cannot hold"),
        ("answer: score", "answer: activation(9)", 9, "cannot be worked out"),
        ("answer: score", "answer: score\nwithin: a bit", 10, "takes a number"),
        ("answer: score", "answer: called\nchoices: ham, eggs", 10, "“spam”, is not among"),
        ("answer: score", "goal: score < 0\nsolution: message=claim", 10, "does not reach"),
        ("answer: score", "exercise: juggling", 9, "exercises are neuron"),
        ("answer: score", "", 8, "nothing checks this"),
        ("message=prize", "mesage=prize", 7, "no setting called “mesage”"),
        ("2 * score", "2 ** score", 10, "cannot hold"),
        ("# Mine", "Mine", 1, "begins with its title"),
    ],
)
def test_an_error_in_a_lesson_names_its_line(command, tmp_path, old, new, line, words):
    (tmp_path / "mine.md").write_text(OWN.replace(old, new), encoding="utf-8")
    for arguments in (("open", ROOT), ("site", ROOT, "--output", "site")):
        error = command(*arguments, "--lesson", "mine.md").err
        assert f"mine.md, line {line}:" in error and words in error


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_lesson_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = (
        OWN.replace("ask:", "Ask :")
        .replace("answer: score", "ANSWER:\n  score(message=“prize”)")
        .replace("\n", " \r\n")
    )
    (tmp_path / "My lesson.txt").write_bytes(text.encode(encoding))
    lesson, lab = shelf.find(str(tmp_path / "My lesson.txt")), LABS[0].made()
    assert lesson.name == "my-lesson"
    assert (
        answers.worked_out(lab, lesson.steps[0])
        == answers.worked_out(lab, parse(OWN, "a").steps[0])
        == ("7.12", "<p>Twice that is 14.2.</p>")
    )


def test_handouts_keep_the_answers_apart(command, tmp_path):
    assert command("handouts", ROOT, "--lesson", 1, "--site", "https://example.org/a/", "--output", "paper").status == 0
    lesson, key = ((tmp_path / "paper" / f"neuron{end}.html").read_text(encoding="utf-8") for end in ("", "-answers"))
    assert "https://example.org/a/sms/index.html?lesson=neuron&amp;lesson_step=2" in lesson
    assert "4.98" in key and "4.98" not in lesson and "return max" in key and "return max" not in lesson


def test_the_manual_lists_every_figure_and_exercise():
    manual, grokking = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("lessons.md", "grokking.md"))
    for lab in LABS:
        offered = {*figures_of(lab.name), *exercises_of(lab.name)}
        if lab.name == "grokking":
            assert offered <= set(re.findall(r"`(\w+)", grokking))
        else:
            row = re.findall(rf"(?m)^\| `{lab.name}` \|.*", manual)[-1]
            assert set(re.findall(r"`(\w+)", row)) - {lab.name} == offered
    assert (
        all(f"| `{lesson.name}` | {lesson.title} |" in manual for lesson in LESSONS.values()) and len(EXERCISES) >= 30
    )


@pytest.mark.slow
def test_exercises_are_notebooks_that_run_and_overwrite_no_work(command, browser, tmp_path):
    (tmp_path / "exercise_score.py").write_text("mine")
    assert "Kept your exercise_score.py" in command("exercises").out
    assert (tmp_path / "exercise_score.py").read_text() == "mine" and len(list(tmp_path.glob("*.py"))) == len(EXERCISES)
    (tmp_path / "exercise_score.py").unlink()
    checked = subprocess.run(
        [sys.executable, "-m", "marimo", "check", *tmp_path.glob("*.py")], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout
    assert not runpy.run_path(str(tmp_path / "exercise_toy_loss.py"))["the_check"].run()[1]["checked"].passed
    path = tmp_path / "exercise_neuron.py"
    path.write_text(
        path.read_text(encoding="utf-8").replace("return ...", "return max(0, counts @ weights + bias)"),
        encoding="utf-8",
    )
    with notebook(path) as address:
        page = settled(open_page(browser, address))
        assert "+15.05" in page.inner_text("#workbench") and page.get_by_text("It passes").count()
        page.context.close()


@pytest.mark.slow
def test_open_serves_a_lecturers_lesson(browser, tmp_path):
    (tmp_path / "mine.md").write_text(OWN, encoding="utf-8")
    with serving([sys.executable, "-m", "relulab", "open", "--lesson", "mine.md"], tmp_path) as address:
        page = settled(open_page(browser, address))
        assert "A neuron <b>reads</b>." in page.inner_text("#lesson") and not page.locator("#lesson img").count()
        page.get_by_label("Your answer").fill("7,12")
        page.keyboard.press("Enter")
        assert "Twice that is 14.2" in settled(page).inner_text("#lesson-said")
        page.reload()
        assert settled(page).locator("#lesson .rl-done").count() == 1
        page.context.close()
