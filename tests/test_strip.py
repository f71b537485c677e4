"""The strip judges by the lab on the screen, keeps a student's progress, and helps after an attempt."""

import json
import re
import shutil

import pytest
from labs import Reader
from students import LESSONS, as_in_a_browser, in_the_lab, in_the_strip, said, student  # noqa: F401
from support import ROOT

import relulab
from relulab.course import defined, progress, sitting
from relulab.course.guide import Guided
from relulab.course.lessons import parse
from relulab.labs import LABS

pytestmark = pytest.mark.usefixtures("as_in_a_browser")

# Three steps as release 1.2 had them, which name no key that they do not change.
CIRCLES = parse(
    """# Old
lab: circles

## Accuracy
link: step=0
ask: What is the accuracy after the last update?
answer: accuracy(step="")
within: 0.2
because: It went from {accuracy:1}% to {accuracy(step=""):1}%.

## Which way?
link: topic=point&step=0&point=3
ask: Should its score rise or fall?
choices: rise, fall
answer: "fall" if slope_at_score > 0 else "rise"
because: The label is {label}.

## An unlucky start
link: seed=1
ask: Keep this seed, and reach 99%.
goal: accuracy(seed=1, shape="circles") >= 99
solution: neurons=10&updates=200&rate=0.002
because: You reached {accuracy:1}% with {neurons} neurons.
""",
    "old.md",
)


def reloaded(reader, lesson):
    return Reader(Guided(lesson.lab.made(), own=[lesson]), reader.address, kept=reader.kept)


def test_an_answer_is_not_judged_by_another_lab_than_the_screens():
    reader = student(CIRCLES, 1).set(seed=7, step=None)
    assert "54.2%" in in_the_lab(reader)
    for typed in ("54.2", "100"):
        words = said(reader.act("lesson-check", typed))
        assert "Not judged" in words and "“Seed” is now “7”" in words and not re.search("Right|It is not|Hint", words)
    assert not reader.kept and "Not judged" not in said(reader.press("Put it back"))
    assert "100.0%" in in_the_lab(reader) and "from 53.1% to 100.0%" in said(reader.act("lesson-check", "100"))


def test_a_rule_is_not_taught_by_a_point_that_is_not_shown():
    reader = student(CIRCLES, 2).set(point=1)
    assert "its label is y = 1" in in_the_lab(reader)
    assert all("Not judged" in said(reader.act("lesson-check", each)) for each in ("rise", "fall"))


def test_a_change_that_leaves_the_figures_alone_is_no_hindrance():
    reader = student(CIRCLES, 1).set(point=5, topic="neurons", theme="dark").act("lesson-check", "100")
    assert "Right" in said(reader) and "as it was" not in said(reader)


def test_a_goal_is_judged_and_explained_by_the_students_own_lab():
    reader = student(CIRCLES, 3)
    assert "Not yet" in said(reader.press("Check")) and "Not yet" not in said(reader.set(seed=42))
    assert "Not judged" in said(reader.set(neurons=12, updates=300, rate=0.002).press("Check"))
    assert "neurons=12" in reader.press("Put it back").address
    assert "with 12 neurons" in said(reader.press("Check"))
    assert "with 12 neurons" in said(reloaded(reader, CIRCLES))
    later = student(CIRCLES, 3, kept=reader.kept)
    assert "neurons=12" in later.address and "with 12 neurons" in said(later)


def test_a_reason_folds_away_while_the_screen_shows_another_lab():
    reader = student(CIRCLES, 2).act("lesson-check", "fall")
    assert "The label is 0" in said(reader) and "<details><summary>The reason" not in reader.html
    for each in (reader.set(point=1), reloaded(reader, CIRCLES)):
        assert re.search(
            r"(?s)<details><summary>The reason is about the lab as it was.*The label is 0.*</details>", each.html
        )
    assert "as it was" not in said(reader.press("Bring that lab back")) and "point=3" in reader.address


def test_a_step_carries_a_students_own_work_along():
    text = "# A\nlab: circles\n## One\n## Two\nlink: step=0\ncarry: seed\nask: How many?\nanswer: neurons\nthen: step=1"
    reader = student(parse(text, "a.md")).set(seed=7, noise=0.2).press("Next")
    assert reader.address.startswith("seed=7&step=0&")
    assert reader.act("lesson-check", "3").address.startswith("seed=7&step=1&") and "as it was" not in said(reader)


def test_judging_that_needs_long_work_shows_its_progress_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr(sitting, "_SECONDS_FOR_A_REPLY", 1e-4)
    text = (
        "# Long\nlab: circles\n## One\nask: How well?\nanswer: accuracy(updates=123, neurons=4, rate=0.003)\nwithin: 1"
    )
    reader = student(parse(text, "long.md")).act("lesson-check", "100", wait=False)
    assert "Working it out" in said(reader) and reader.reply.again == 0 and not reader.kept
    assert "Working" not in said(reader.act("lesson-stop", wait=False)) and reader.reply.again is None
    assert "Right" in said(reader.act("lesson-check", "100"))


def test_a_student_never_sees_a_formulas_error(caplog):
    text = '# Odd\nlab: sms\nwritten for: count("zebra")\n## One\nask: How often?\nanswer: count("zebra")'
    reader = student(parse(text, "odd.md")).act("lesson-check", "1")
    assert "cannot be checked" in said(reader) and "written for another run" in in_the_strip(reader)
    assert "odd.md" not in reader.html and "odd.md, line 6" in caplog.text


def test_start_here_on_an_imported_run_opens_a_lesson_that_can_be_checked(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "frozen" / "format2-pipeline.zip", tmp_path)
    reader = Reader(Guided(LABS[0].made().opened_on(tmp_path, tmp_path))).press("Start here")
    assert "Right" in said(reader.act("lesson-check", "2")) and not reader.notices
    assert "Right" in said(reader.press("Next").act("lesson-check", "4.98"))


def test_hints_come_after_an_attempt_and_the_code_comes_last():
    reader = student(LESSONS["neuron"], "Write a neuron")
    stub = defined.exercise_of(LESSONS["neuron"], LESSONS["neuron"].steps[3]).code(is_solved=False)
    for action in ("lesson-hint", "lesson-show"):
        assert not re.search("Hint|max", said(reader.act("lesson-run", stub).act(action))) and not reader.kept
    reader.act("lesson-run", stub.replace("...", "bias"))
    assert "counts[0]" not in said(reader.press("Hint")) and 'data-focus="lesson-hint-1"' in reader.html
    assert "return max" not in said(reader.press("Another hint")) and "return max" in said(reader.press("Another hint"))
    assert "total = counts[0]" in said(reader.press("Show the answer")) and "4, shown" in in_the_strip(reader)


def test_a_finished_step_looks_finished_after_a_reload():
    reader = student(LESSONS["neuron"], 2).act("lesson-check", "4.98")
    assert 'data-focus="lesson-go"' in reader.html
    for again in (reloaded(reader, LESSONS["neuron"]), student(LESSONS["neuron"], 2, kept=reader.kept)):
        assert said(again) == said(reader) and "Next" in said(again) and "claim+claim" in again.address


def test_work_that_a_student_has_cleared_does_not_come_back():
    reader = student(CIRCLES, 2).act("lesson-check", "fall")
    cleared = Reader(reader.lab, reader.address)
    assert reader.kept and not cleared.kept and "Right" not in said(cleared)


def test_the_ending_says_whether_the_lesson_is_finished():
    reader = student(CIRCLES, 2).set(theme="dark").act("lesson-check", "fall").press("End")
    assert "Not finished yet You solved 1 of the 3 steps" in in_the_strip(reader)
    reader.press("Go on with step 1").act("lesson-check", "3").press("Show the answer")
    reader.set(lesson_step=3).press("Check").press("Show the answer").press("Next")
    assert "Lesson finished You solved 1 of the 3 steps, and were shown the answer to 2" in in_the_strip(reader)
    assert "Safari" in in_the_strip(reader) and "theme=dark" in reader.address


def test_the_way_to_the_next_lesson_keeps_the_theme():
    reader = student(LESSONS["neuron"], 99).set(theme="dark")
    assert 'href="../circles/index.html?lesson=backpropagation&amp;theme=dark"' in reader.html


def test_progress_that_the_release_stored_counts_for_the_steps_that_it_was_earned_on():
    titles = json.loads((ROOT / "tests" / "frozen" / "progress_1_2.json").read_text(encoding="utf-8"))
    assert len(titles) == 57
    for key, title in titles.items():
        lesson = LESSONS[key.split()[1]]
        assert [lesson.steps[number - 1].title.text for number in progress.records(lesson, {key: "yes"})] == [title]
        assert lesson.steps[int(key.split()[2]) - 1].title.text == title  # and its link leads where it did
    reader = student(LESSONS["neuron"], kept={"done neuron 1": "yes", "done neuron 7": "yes"})
    assert "lesson_step=2" in reader.address and "Your network gives" in said(reader.set(lesson_step=7))
    assert list(progress.records(CIRCLES, {"done old 2": "yes"})) == [2]


def test_progress_follows_a_step_that_moves_or_is_renamed():
    kept = student(parse("# A\nlab: circles\n## First\n## Second", "a.md"), 2).kept
    for text, number in (("## New\n## First\n## Second", 3), ("## Other\nwas: Second\n## First", 1)):
        assert list(progress.records(parse(f"# A\nlab: circles\n{text}", "a.md"), kept)) == [number]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("counts[0]weights[0]", "Put * between"),
        ("counts[0] weights[0]", "Put * between"),
        ("2counts[0]", "Put * between"),
        ("counts[0](weights[0])", "Put * between"),
        ("counts[0] x weights[0]", "sign for times is *"),
        ("counts[0]xweights[0]", "sign for times is *"),
        ("counts[0] × weights[0]", "sign for times is *"),
        ("counts[1] * weights[1] + counts[3] * weights[3]", "Python counts from 0"),
        ("counts(0) * weights(0)", "use square ones"),
        ("max(0, counts * weights + bias)", "compare single numbers"),
        ("np.max(0, bias)", "use np.maximum"),
        ("bias if counts > 0 else 0", "need one yes or no"),
        ("bias ^ 2", "a power is **"),
        ("exp(bias)", "write np. before it"),
        ("weight[0]", "spelling"),
        ("max(0, bias", "Each ( needs its )"),
        ("... + bias", "three dots"),
    ],
)
def test_a_beginners_slip_gets_a_plain_sentence(line, words):
    exercise = defined.exercise_of(LESSONS["neuron"], LESSONS["neuron"].steps[3])
    outcome, _ = exercise.run(f"def neuron(counts, weights, bias):\n    return {line}")
    assert words in outcome.said.split("\n")[0] and "at line 2" in outcome.said


def test_a_line_with_a_variable_called_x_is_no_slip():
    exercise = defined.exercise_of(LESSONS["neuron"], LESSONS["neuron"].steps[3])
    assert exercise.run("def neuron(a, b, c):\n    for x in a\n        pass")[0].said.startswith("Python stopped")


def test_check_exercise_takes_tensors_and_refuses_text():
    import torch

    def right(counts, weights, bias):
        return max(0, counts @ weights + bias)

    for wrapped in (str, lambda value: str(value).encode(), lambda value: [str(value)], complex):
        checked = relulab.check_exercise("neuron", lambda *case, wrapped=wrapped: wrapped(right(*case)))
        assert not checked.passed and "should return a number" in checked.said
    for kind in (torch.float64, torch.bfloat16):
        with_gradient = lambda *case, kind=kind: torch.tensor(right(*case), dtype=kind, requires_grad=True) * 1  # noqa: E731
        assert relulab.check_exercise("neuron", with_gradient).passed
    assert "counts from 0" in relulab.check_exercise("neuron", lambda counts, weights, bias: counts[3]).said


def test_a_neuron_that_another_topic_removes_does_not_count_against_a_goal():
    reader = student(LESSONS["backpropagation"], 11)
    reader.set(seed=1, neurons=10, updates=200, rate=0.002).set(remove=2)
    assert "100.0%" in in_the_lab(reader) and "Right" in said(reader.act("lesson-check"))
