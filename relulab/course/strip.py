"""The strip beside a lab: one step of a lesson, or a homework sheet."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from relulab.course import shelf
from relulab.course.lessons import Lesson, Part
from relulab.course.trying import Exercise
from relulab.kit import controls, page
from relulab.kit.process import IN_BROWSER

ANSWER = "answer-"  # and then a question's name: the key of its box on a sheet


@dataclass
class Attempt:
    """How far the student has come with the step on screen."""

    said: str = ""  # HTML
    has_hint: bool = False
    reason: str | None = None  # HTML, once the step is over


def words(text: str) -> str:
    """A lesson's text as HTML. It may have `code`, **bold** and *italics*, and all else stays text."""
    pieces = page.escape(" ".join(text.split())).split("`")
    pieces[::2] = [
        re.sub(r"\*(\S.*?)\*", r"<i>\1</i>", re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", each)) for each in pieces[::2]
    ]
    pieces[1::2] = [f"<code>{each}</code>" for each in pieces[1::2]]
    return "".join(pieces)


def paragraphs(text: str) -> str:
    return "".join(f"<p>{words(each)}</p>" for each in text.split("\n\n") if each.strip())


def listing(code: str) -> str:
    return f'<pre class="rl-panel">{page.verbatim(code)}</pre>'


def definitions(terms: Sequence[str]) -> str:
    listed = "".join(f"<div><dt>{term}:</dt> <dd>{words(shelf.glossary()[term])}</dd></div>" for term in terms)
    return listed and f"<dl>{listed}</dl>"


def framed(title: str, *parts: str, is_wide: bool = False) -> str:
    close = controls.setter("Close", dict.fromkeys(("lesson", "lesson_step", "sheet")), "link")
    top = page.row(page.caption(title), close, spread=True)
    return f'<aside id="lesson" aria-label="Lesson"{" data-wide" * is_wide}>{page.stack(top, *parts)}</aside>'


def _main(button: str, takes: str = "") -> str:
    """Check and Next are one button to the keyboard, so that it keeps the focus."""
    return button.replace("<button ", f'<button id="lesson-go" {takes and f"""data-from="{takes}" """}', 1)


def _steps(lesson: Lesson, number: int, done: Collection[int]) -> str:
    buttons = (
        controls.setter(
            f'{at}<span class="rl-unseen">{", done" * (at in done)}</span>',
            {"lesson_step": at},
            "done" * (at in done),
            at == number,
        )
        for at in range(1, len(lesson.steps) + 1)
    )
    return f'<nav class="rl-steps" aria-label="Steps">{"".join(buttons)}</nav>'


def _editor(exercise: Exercise, lesson: Lesson) -> str:
    stub = exercise.code(is_solved=False)
    if IN_BROWSER:
        attributes = f'id="code-{exercise.name}" data-own data-name="{exercise.name}" data-stub="{page.verbatim(stub)}"'
        return f"<rl-editor {attributes}></rl-editor>"
    how = (
        "This page runs no code of yours. In a terminal, run <code>relulab exercises</code>, and then <code>marimo "
        f"edit exercise_{exercise.name}.py</code>. That notebook checks your function, and runs the lab on it."
    )
    return listing(stub) + page.small(how)


def _onward(lessons: Sequence[Lesson], lesson: Lesson, number: int) -> str:
    if number < len(lesson.steps):
        return _main(controls.setter("Next", {"lesson_step": number + 1}, "primary"))
    if lesson is lessons[-1]:
        return "<b>That was the last step.</b> Close the lesson, and the lab is yours to explore."
    following = lessons[lessons.index(lesson) + 1]
    title = page.escape(following.title)
    if IN_BROWSER:
        way = f'<a id="lesson-go" href="../{following.lab.name}/index.html?lesson={following.name}">{title}</a>'
    else:
        way = f"{title}: <code>relulab open --lesson {following.name}</code>"
    return f"<b>That was the last step.</b> The next lesson is {way}."


def step(
    lessons: Sequence[Lesson],
    lesson: Lesson,
    number: int,
    done: Collection[int],
    attempt: Attempt,
    exercise: Exercise | None,
) -> str:
    part, box, is_over = lesson.steps[number - 1], f"{lesson.name}-{number}-answer", attempt.reason is not None
    task, buttons = "", [_onward(lessons, lesson, number)]
    if exercise:
        task = _editor(exercise, lesson)
        check = controls.action("Run", "lesson-run", look="primary" * (not is_over))
        if IN_BROWSER:
            run = _main(check, f"code-{exercise.name}")
            buttons = [*buttons, run.replace("lesson-go", "lesson-again")] if is_over else [run]
    elif part.choices:
        task = page.row(*(controls.action(words(choice), "lesson-check", choice) for choice in part.choices)) * (
            not is_over
        )
        buttons *= is_over
    elif "answer" in part.fields:
        typed = f'<input type="text" id="{box}" autocomplete="off" data-enter="lesson-go" aria-label="Your answer">'
        buttons = [
            typed,
            *(buttons if is_over else [_main(controls.action("Check", "lesson-check", look="primary"), box)]),
        ]
    elif "goal" in part.fields and not is_over:
        buttons = [_main(controls.action("Check", "lesson-check", look="primary"))]
    if "ask" in part.fields and not is_over:
        can_hint = "hint" in part.fields and not attempt.has_hint
        buttons.append(
            controls.action("Hint", "lesson-hint") if can_hint else controls.action("Show the answer", "lesson-show")
        )
    buttons += ['<button type="button" class="rl-button" data-stop>Stop</button>'] * bool(exercise and IN_BROWSER)
    new, known = shelf.terms(lessons, lesson, number, with_reason=is_over)
    hint = page.note(f"<b>Hint.</b> {words(part.says('hint'))}") if attempt.has_hint and not is_over else ""
    return framed(
        page.escape(lesson.title),
        _steps(lesson, number, done),
        f'<h2 id="{lesson.name}-{number}" tabindex="-1">{words(part.title.text)}</h2>'
        + paragraphs(part.prose)
        + definitions(new),
        part.says("ask") and f"<p><b>{words(part.says('ask'))}</b></p>",
        task,
        f'<div id="lesson-said" role="status">{page.stack(attempt.said, hint, attempt.reason or "")}</div>',
        page.row(*buttons),
        page.folded("Words from earlier steps", definitions(known)) * bool(known),
        page.small(controls.action("Set the lab up for this step again", "lesson-set-up", look="link")),
        is_wide=exercise is not None,
    )


def sheet(
    lesson: Lesson,
    student: str,
    warning: str,
    asked: Sequence[tuple[Part, str]],
    typed: Mapping[str, str],
    faults: Mapping[str, str],
) -> str:
    """`asked` has each question with its words."""
    parts = []
    for number, (question, text) in enumerate(asked, 1):
        name, label = question.title.text, f"Your answer to question {number}"
        if question.choices:
            box = controls.dropdown(
                ANSWER + name, label, {"": "–"} | {each: each for each in question.choices}, typed[name]
            )
        elif "answer" in question.fields:
            box = controls.box(ANSWER + name, label, typed[name], error=faults.get(name, ""))
        else:
            box = controls.text_area(ANSWER + name, label, typed[name])
        set_up = controls.action("Set the lab up", "lesson-set-up", name, "link")
        parts.append(f"<p><b>{number}.</b> {words(text)} {set_up}</p>{box}")
    opening = f"<h2>Homework for {page.literal(student)}</h2>"
    opening += "Your answers stay in this browser. When you are done, download them and hand in the file."
    download = controls.action("Download my answers", "lesson-download", look="primary")
    return framed(
        page.escape(lesson.title), opening, page.note(warning, warning=True), *parts, download if asked else ""
    )
