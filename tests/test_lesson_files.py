"""What a lecturer can write in a lesson's file: Markdown, maths, pictures, and exercises of their own."""

import re
import runpy
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labs import text_of
from students import as_in_a_browser, in_the_strip, said, student  # noqa: F401
from support import ROOT

from relulab.course import answers, checking, printing, shelf
from relulab.course.lessons import parse
from relulab.errors import LessonError

MANUALS = re.search(r"(?s)````markdown\n(.*?)````", (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8"))[1]


def drawn(prose, folder=None):
    return parse(f"# A\nlab: sms\n## One\n{prose}", "a.md", folder).steps[0].prose.html


def test_lists_links_and_code_are_markdown_and_code_starts_no_step_or_field():
    lesson = parse(
        "# A\nlab: sms\n## One\n- a\n- b\n\n```python\n# note\nask: <b>\n\n  x\n```\n[go](https://example.org)", "a"
    )
    (step,) = lesson.steps
    assert not step.fields and step.prose.html.count("<li>") == 2
    assert "# note&#10;ask: &lt;b&gt;&#10;&#10;  x</pre>" in step.prose.html and 'target="_blank"' in step.prose.html


def test_maths_is_mathml_and_a_price_is_not():
    assert "<mfrac>" in drawn(r"$\frac{a}{b}$") and 'display="block"' in drawn("$$x^2$$")
    assert drawn("It costs $5, or $10.") == "<p>It costs $5, or $10.</p>"


@pytest.mark.parametrize(
    "prose",
    [
        "<script>alert(1)</script> <img src=x>",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"$\text{&lt;img src=x&gt;}$",
        r"$\href{javascript:alert(1)}{x}$ $\style{background:url(//example.org)}{x}$",
        "[a](javascript:alert(1))",
        "![a](https://example.org/a.png) ![b](//example.org/b.png)",
    ],
)
def test_raw_html_stays_text_and_nothing_is_fetched(prose):
    for element in ElementTree.fromstring(f"<div>{drawn(prose)}</div>").iter():
        assert element.tag not in ("script", "img") and not {"src", "style"} & element.attrib.keys()
        assert element.get("href", "//").startswith(("https:", "//"))


def test_a_picture_is_put_inside_the_page_but_only_from_the_lessons_folder(tmp_path):
    (folder := tmp_path / "lesson").mkdir()
    for path in (folder / "a b.png", tmp_path / "private.png"):
        path.write_bytes(b"png")
    assert (
        drawn('![A "dot"](<a b.png>)', folder) == '<p><img src="data:image/png;base64,cG5n" alt="A &#34;dot&#34;"></p>'
    )
    for name in ("../private.png", str(tmp_path / "private.png"), "missing.png", "notes.txt"):
        with pytest.raises(LessonError, match=r"a\.md, line 3: the picture"):
            drawn(f"![a]({name})", folder)


def test_a_figures_value_is_only_ever_text_and_maths_keeps_its_braces():
    lesson = parse('# A\nlab: sms\n## One\nbecause: **{"<b>*a*"}** $\\frac{1}{2}$ `{2 * 3 * 4}`', "a.md")
    _, reason = answers.worked_out(lesson.lab.made(), lesson.steps[0])
    assert "<strong>&lt;b&gt;*a*</strong>" in reason and "<mfrac>" in reason and "<code>24</code>" in reason


def test_prose_of_the_release_that_looks_like_a_new_field_stays_prose():
    text = "Start: press Play.\nInputs:\n    three words\nMistake: none.\nPaper: any."
    assert text_of(drawn(text)) == " ".join(text.split())


@pytest.mark.usefixtures("as_in_a_browser")
def test_a_lesson_of_the_release_can_be_finished():
    lesson = shelf.find(str(ROOT / "tests" / "frozen" / "lesson_1_2.md"))
    answers.check(lesson, lesson.lab.made())
    reader = student(lesson).act("lesson-check", "-0.18")
    assert "It falls to −0.176" in said(reader)
    reader.press("Next").act("lesson-check", "yes").press("Next").set(weights="w0.1:0").press("Check").press("Next")
    reader.act("lesson-run", "def neuron(x, w, b): return max(0, x @ w + b)").press("Next")
    assert "You solved all 4 steps" in in_the_strip(reader)


@pytest.mark.usefixtures("as_in_a_browser")
def test_the_manuals_lesson_with_an_exercise_of_its_own():
    lesson = parse(MANUALS, "mine.md")
    answers.check(lesson, lab := lesson.lab.made())
    reader = student(lesson, "Write a margin")
    assert "A distance is never negative" in said(reader.act("lesson-run", "def margin(s): return min(s)"))
    assert "right on all 2 inputs" in said(reader.act("lesson-run", "def margin(s): return min(abs(s))"))
    assert "lab now runs" not in said(reader)
    paper, key = printing.lesson_article([lesson], lesson, None), printing.answers_article(lesson, lab)
    assert "<math" in paper and "Zoom In" in paper and "return ..." in paper
    assert all(each in key and each not in paper for each in ("np.abs(scores)", "with your finger"))


def test_a_notebook_checks_a_lecturers_exercise_and_one_has_its_helpers(tmp_path):
    (tmp_path / "mine.md").write_text(MANUALS, encoding="utf-8")
    written = checking.notebooks([shelf.find(str(tmp_path / "mine.md"))]) | checking.notebooks()
    for name, solution in (
        ("margin", "abs(scores).min()"),
        ("forward", "sigmoid(np.maximum(x @ w1 + b1, 0) @ w2 + b2)"),
    ):
        path = tmp_path / f"exercise_{name}.py"
        path.write_text(written[path.name].replace("return ...", f"return {solution}"), encoding="utf-8")
        cells = runpy.run_path(str(path))
        function = cells["your_function"].run()[1][name]
        if name == "margin":
            assert "lesson=mo.notebook_dir() / 'mine.md'" in written[path.name]
            assert checking.check_exercise(name, function, lesson=tmp_path / "mine.md").passed
        else:
            assert cells["the_check"].run()[1]["checked"].passed


def test_reading_a_lesson_runs_none_of_its_code(tmp_path):
    ran = tmp_path / "ran"
    lesson = parse(MANUALS.replace("inputs:\n```\n", f"inputs:\n```\nopen({str(ran)!r}, 'w').close()\n"), "mine.md")
    shelf.packed([lesson])
    assert not ran.exists()
    answers.check(lesson, lesson.lab.made())
    assert ran.exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("exercise: margin", "exercise: other", "begins with “def other("),
        ("np.abs(scores).min()", "np.abs(score).min()", "solution must return .*NameError"),
        ("return np.abs(scores).min()", "return (", "stops with SyntaxError"),
        ("margin(np.array([-3.0, 1.0]))\n", "", "passes on all the inputs"),
        ("margin(np.array([2.0, 0.5]))\nmargin(np.array([-3.0, 1.0]))", "[1, 2]", "must call the function"),
        ("margin(np.array([2.0, 0.5]))", "while True: margin(1)", "at most 200 times"),
        ("    return scores.min()\n```", "    return scores.min()", "has no end"),
        ("must keep: message", "must keep: mesage", "no key “mesage”"),
        (r"\cdot", r"\cdto", r"no command \\cdto"),
        (r"\cdot x", "x^2^3", "cannot be read"),
        ("answer: score_after(neurons=0)", "answer: spam", "add quotes"),
    ],
)
def test_an_authors_mistake_is_named_with_its_line(old, new, words):
    assert old in MANUALS
    with pytest.raises(LessonError, match=rf"mine\.md, line \d+: .*{words.replace('(', '[(]')}"):
        lesson = parse(MANUALS.replace(old, new), "mine.md")
        answers.check(lesson, lesson.lab.made())


def test_a_site_carries_the_same_lessons_ready_made(monkeypatch, tmp_path):
    chosen = [shelf.find("filter"), parse(MANUALS, "mine.md"), shelf.find("neuron")]
    (tmp_path / "lessons").mkdir()
    for name, content in shelf.packed(chosen).items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(shelf, "shipped_folder", lambda: tmp_path)
    carried = shelf._course.__wrapped__()
    assert [each.name for each in carried.lessons] == ["filter", "mine", "neuron"] and carried.glossary
    for ours, theirs in zip(chosen, carried.lessons, strict=True):
        assert msgspec.to_builtins([ours.steps, ours.ending]) == msgspec.to_builtins([theirs.steps, theirs.ending])


PIECES = [
    "{",
    "[",
    "![",
    "*a ",
    "$",
    "$$",
    "`",
    "> ",
    "- ",
    " ",
    "#",
    "a: b\n",
    "#\n",
    "hint: x\n",
    "\n",
    "${",
    "|-\n",
    "~",
]


@pytest.mark.slow
@pytest.mark.parametrize("piece", PIECES)
def test_a_file_under_the_size_limit_is_read_or_refused(piece):
    for field in ("because: ", "## "):
        for text in (
            f"{field}{piece * (900_000 // len(piece))}",
            f"## Step\n{field}{piece * (19_000 // len(piece))}x\n" * 3,
        ):
            try:
                assert parse(f"# A\nlab: sms\n## One\n{text}", "a.md").steps
            except LessonError as error:
                assert re.match(r"a\.md, line \d+: ", str(error)) and len(str(error)) < 400


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*MANUALS.splitlines(), "$\\frac{$", "![](\0)", "\ue0007\ue001", "![](http://[)"]), max_size=25
    )
)
def test_any_order_of_lines_is_a_lesson_or_a_clear_error(lines):
    try:
        assert parse("\n".join(["# A", "lab: sms", "## One", *lines]), "a.md").steps
    except LessonError as error:
        assert re.match(r"a\.md, line \d+: ", str(error))


def test_braces_in_code_are_no_formula_and_the_step_can_be_finished():
    because = 'because: So {score}.\n```\nd = {"a": 1}\n```'
    lesson = parse(f"# A\nlab: sms\n## One\nask: How many?\nanswer: 1 / 8\nwithin: 0\n{because}", "a.md")
    told = said(student(lesson).act("lesson-check", "1/8"))
    assert "Right" in told and '{"a": 1}' in told


def test_the_notebooks_get_the_pictures_and_never_the_homeworks_answers(command, tmp_path):
    (tmp_path / "my pic.png").write_bytes(b"picture")
    homework = "\n# Homework\n## q1\nask: ?\nanswer: 12345\n"
    (tmp_path / "w.md").write_text(MANUALS.replace("Prose is", "![a](<my pic.png>) Prose is") + homework)
    assert "Name a new folder" in command("exercises", "--lesson", "w.md").err
    assert command("exercises", "out", "--lesson", "w.md").status == 0
    assert (tmp_path / "out" / "my pic.png").exists() and "12345" not in (tmp_path / "out" / "w.md").read_text()
