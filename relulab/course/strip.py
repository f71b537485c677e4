"""The strip beside a lab: one step of a lesson, or its ending."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from relulab.course import shelf
from relulab.course.judging import Stray
from relulab.course.lessons import Lesson, Part
from relulab.course.progress import Record
from relulab.course.sitting import Sitting
from relulab.course.trying import Exercise
from relulab.kit import controls, numbers, page
from relulab.kit.process import IN_BROWSER

_OTHER_RUN = "This lesson was written for another run. The numbers are this run's, but the words may not fit."


class View(NamedTuple):
    """Where the student is."""

    lessons: Sequence[Lesson]
    lesson: Lesson
    number: int  # of the step. The ending has the number after the last.
    done: Mapping[int, Record]
    address: str  # of the lab on the screen
    words_fit: bool = True


def prose(html: str, classes: str = "") -> str:
    return html and f'<div class="rl-lesson-prose {classes}">{html}</div>'


def listing(code: str) -> str:
    return f'<pre class="rl-panel">{page.verbatim(code)}</pre>'


def definitions(terms: Sequence[str]) -> str:
    listed = "".join(f"<div><dt>{term}:</dt> <dd>{shelf.glossary()[term]}</dd></div>" for term in terms)
    return listed and f"<dl>{listed}</dl>"


def helpers(exercise: Exercise) -> str:
    names = [f"<code>{each.__name__}</code>" for each in exercise.given]
    return page.small(f"Your code may call {numbers.joined(names)}.") if names else ""


def conclusions(ending: Part | None) -> str:
    """What a lesson showed, what it did not, and where to read on."""
    if ending is None:
        return ""
    titles = {"shown": "What was shown", "not shown": "What was not"}
    parts = [page.heading(title) + ending.fields[name].html for name, title in titles.items() if name in ending.fields]
    papers = "".join(f"<li>{paper.html}</li>" for paper in ending.papers)
    return prose(ending.prose.html + "".join(parts) + (papers and f"{page.heading('To read')}<ul>{papers}</ul>"))


def framed(title: str, *parts: str, is_wide: bool = False, attributes: str = "") -> str:
    close = controls.setter("Close", dict.fromkeys(("lesson", "lesson_step", "sheet")), "link")
    top = page.row(page.caption(title), close, spread=True)
    attributes += " data-wide" if is_wide else ""
    back = '<button type="button" class="rl-button rl-primary" id="lesson-back" hidden>↑ Back to the lesson</button>'
    return f'<aside id="lesson" aria-label="Lesson" {attributes}>{page.stack(top, *parts)}{back}</aside>'


def still_open(lesson: Lesson, done: Mapping[int, Record]) -> list[int]:
    """An installed lab runs no code, so it does not wait for the exercises."""
    steps = enumerate(lesson.steps, 1)
    return [at for at, step in steps if at not in done and (IN_BROWSER or "exercise" not in step.fields)]


def _with(button: str, name: str, takes: str = "") -> str:
    """`takes` names the box whose content the button sends."""
    source = f' data-from="{takes}"' if takes else ""
    return button.replace("<button ", f'<button id="{name}"{source} ', 1)


def _way_to(number: int, words: str, look: str = "primary") -> str:
    return controls.setter(words, {"lesson_step": number}, look)


def _dots(view: View) -> str:
    def dot(at: int, label: str) -> str:
        state = "" if at not in view.done else "shown" if view.done[at].is_shown else "done"
        spoken = f'<span class="rl-unseen">, {state}</span>' if state else ""
        return controls.setter(label + spoken, {"lesson_step": at}, state, at == view.number)

    steps, taught = len(view.lesson.steps), len(view.lesson.steps) - len(view.lesson.problems)
    lesson = "".join(dot(at, str(at)) for at in range(1, taught + 1)) + dot(steps + 1, "End")
    problems = "".join(dot(at, str(at)) for at in range(taught + 1, steps + 1))
    problems = problems and f'<div><span class="rl-small">Problem set</span>{problems}</div>'
    return f'<nav class="rl-steps" aria-label="Steps"><div>{lesson}</div>{problems}</nav>'


def _editor(exercise: Exercise, lesson: Lesson) -> str:
    stub = exercise.code(is_solved=False)
    if IN_BROWSER:
        draft = f"{lesson.name} {exercise.name}" if exercise.written else exercise.name
        attributes = f'id="code-{exercise.name}" data-own data-name="{draft}" data-stub="{page.verbatim(stub)}"'
        return f"<rl-editor {attributes}></rl-editor>{helpers(exercise)}"
    own = "" if lesson in shelf.shipped() else " --lesson FILE"
    how = (
        f"This page runs no code of yours. In a terminal, run <code>relulab exercises{own}</code>, and then "
        f"<code>marimo edit exercise_{exercise.name}.py</code>. That notebook checks your function."
    )
    return listing(stub) + page.small(how)


def _task(view: View, sitting: Sitting) -> str:
    part = sitting.step
    if sitting.exercise:
        return _editor(sitting.exercise, view.lesson)
    choices = zip(part.choice_labels, part.choices, strict=True)
    buttons = [controls.action(label, "lesson-check", choice) for label, choice in choices]
    return page.row(*buttons) if buttons and not sitting.record else ""


def _next(view: View, look: str) -> str:
    """The ending comes after the lesson, and again after its problem set."""
    steps, taught = len(view.lesson.steps), len(view.lesson.steps) - len(view.lesson.problems)
    return _way_to(steps + 1 if view.number == taught else view.number + 1, "Next", look)


def _buttons(view: View, sitting: Sitting) -> list[str]:
    part, is_over, buttons = sitting.step, sitting.record is not None, []
    if is_over or not sitting.can_be_tried:
        buttons.append(_with(_next(view, "primary"), "lesson-go"))
    if sitting.exercise and IN_BROWSER:
        run = controls.action("Run", "lesson-run", look="" if is_over else "primary")
        buttons.append(_with(run, "lesson-again" if is_over else "lesson-go", f"code-{sitting.exercise.name}"))
    elif not (is_over or sitting.exercise or part.choices):
        box = f"{view.lesson.name}-{view.number}-answer" if "answer" in part.fields else ""
        typed = f'<input type="text" id="{box}" autocomplete="off" data-enter="lesson-go" aria-label="Your answer">'
        buttons += [
            typed if box else "",
            _with(controls.action("Check", "lesson-check", look="primary"), "lesson-go", box),
        ]
    if sitting.may_be_helped and not is_over:
        if sitting.hints_shown < len(part.hints):
            buttons.append(
                _with(controls.action("Another hint" if sitting.hints_shown else "Hint", "lesson-hint"), "lesson-hint")
            )
        else:
            buttons.append(_with(controls.action("Show the answer", "lesson-show"), "lesson-show"))
    if sitting.exercise and IN_BROWSER:
        buttons.append('<button type="button" class="rl-button" data-stop>Stop</button>')
    return buttons


def _moved(strays: Sequence[Stray]) -> str:
    """Such as “Seed” is now 7."""
    changes = [
        f"“{page.escape(each.label)}” " + (f"is now {page.quoted(each.now, 24)}" if each.now else "has changed")
        for each in strays[:3]
    ]
    return numbers.joined(changes)


def _put_back(strays: Sequence[Stray], words: str) -> str:
    return controls.setter(words, {each.name: each.back for each in strays})


def _so_far(view: View, sitting: Sitting) -> list[str]:
    """What is said of the last attempt, and the hints."""
    verdict, parts = sitting.verdict_on(view.address), []
    if outcome := sitting.outcome:
        where = sitting.exercise.where if sitting.exercise and outcome.passed else ""
        runs = f" <b>The lab now runs on your function.</b> {where}" if where else ""
        mark = '<b class="rl-good">✓</b> ' if outcome.passed else ""
        parts.append(page.note(mark + page.literal(outcome.said) + runs, warning=not outcome.passed))
    if verdict.strays:
        why = f"<b>Not judged.</b> Your screen no longer shows the lab that this is about: {_moved(verdict.strays)}."
        parts.append(page.note(page.stack(why, _put_back(verdict.strays, "Put it back")), warning=True))
    parts.append(page.note(page.escape(verdict.said), warning=True))
    if work := sitting.waiting_for:
        share = "" if work.progress is None else f" {work.progress:.0%}"
        doing = f'Working it out. {page.escape(work.title)}…<span aria-hidden="true">{share}</span>'
        parts.append(page.note(f"{doing} {controls.action('Stop', 'lesson-stop', look='link')}"))
    if not sitting.record:
        for at, hint in enumerate(sitting.step.hints[: sitting.hints_shown], 1):
            title = page.caption(f"Hint {at} of {len(sitting.step.hints)}")
            parts.append(f'<div id="lesson-hint-{at}" tabindex="-1">{page.note(title + prose(hint.html))}</div>')
    return parts


def _once_over(view: View, sitting: Sitting) -> list[str]:
    """The answer and its reason. They fold away once the screen shows another lab than theirs."""
    record, explanation, exercise = sitting.record, sitting.explanation, sitting.exercise
    if record is None:
        return []
    parts = []
    if not (record.is_shown or sitting.outcome) and "ask" in sitting.step.fields:
        again = " Run it again, and the lab will use it." if exercise and exercise.where and IN_BROWSER else ""
        parts.append(f'<p><b class="rl-good">✓ Right.</b>{again}</p>')
    if exercise:
        solution = listing(exercise.code(is_solved=True))
        parts.append(solution if record.is_shown else page.folded("Compare with our solution", solution))
    if explanation is None:
        return parts
    answer = f"<p>The answer is <b>{page.escape(explanation.answer)}</b>.</p>" if explanation.answer else ""
    if strays := explanation.strays(view.address):
        title = f"The reason is about the lab as it was. {_moved(strays)}."
        return [
            *parts,
            page.folded(title, prose(answer + explanation.reason)),
            _put_back(strays, "Bring that lab back"),
        ]
    one_way = "<p>The lab now shows one way.</p>" if record.is_shown and "goal" in sitting.step.fields else ""
    return [*parts, prose(one_way + answer + explanation.reason)]


def _top(view: View, heading: str) -> str:
    return f'<h2 id="{_top_id(view)}" tabindex="-1">{heading}</h2>'


def _top_id(view: View) -> str:
    return f"{view.lesson.name}-{view.number}"


def step(view: View, sitting: Sitting) -> str:
    part = sitting.step
    new, known = shelf.terms(view.lessons, view.lesson, view.number, with_reason=sitting.record is not None)
    focus = {"over": "lesson-go", "hint": f"lesson-hint-{sitting.hints_shown}"}.get(sitting.focus, _top_id(view))
    said = page.stack(*filter(None, _so_far(view, sitting) + _once_over(view, sitting)))
    look = f'<button type="button" class="rl-button" id="lesson-look" data-at="{page.verbatim(part.says("look at"))}">'
    return framed(
        page.escape(view.lesson.title),
        _dots(view),
        "" if view.words_fit else page.note(_OTHER_RUN, warning=True),
        _top(view, part.heading) + prose(part.prose.html) + definitions(new),
        prose(part.fields["ask"].html, "rl-ask") if "ask" in part.fields else "",
        f"{look}↓ Look at the lab</button>",
        _task(view, sitting),
        f'<div id="lesson-said" role="status">{said}</div>',
        page.row(*_buttons(view, sitting)),
        page.folded("Words from earlier steps", definitions(known)) if known else "",
        page.small(controls.action("Set the lab up for this step again", "lesson-set-up", look="link")),
        is_wide=sitting.exercise is not None,
        attributes=f'data-focus="{focus}"',
    )


def _tally(view: View, numbered: range, name: str) -> str:
    done = [view.done[at] for at in numbered if at in view.done]
    if shown := sum(record.is_shown for record in done):
        return f"You solved {len(done) - shown} of the {len(numbered)} {name}, and were shown the answer to {shown}."
    return f"You solved {'all' if len(done) == len(numbered) else f'{len(done)} of the'} {len(numbered)} {name}."


def _next_lesson(view: View, is_main: bool) -> str:
    names = [each.name for each in view.lessons]
    if (after := names.index(view.lesson.name) + 1) == len(names):
        return "<p>This is the last lesson. Close it, and the lab is yours to explore.</p>"
    following = view.lessons[after]
    if not IN_BROWSER:
        return (
            f"<p>The next lesson is {following.head.heading}: <code>relulab open --lesson {following.name}</code></p>"
        )
    keys = [("lesson", following.name), *(pair for pair in parse_qsl(view.address) if pair[0] == "theme")]
    address = page.verbatim(f"../{following.lab.name}/index.html?{urlencode(keys)}")
    name = "lesson-go" if is_main else "lesson-after"
    return f'<p>The next lesson is <a id="{name}" href="{address}">{page.escape(following.title)}</a>.</p>'


def ending(view: View) -> str:
    lesson, left = view.lesson, still_open(view.lesson, view.done)
    steps, taught = len(lesson.steps), len(lesson.steps) - len(lesson.problems)
    is_finished, summary = all(at > taught for at in left), conclusions(lesson.ending)
    tally = _tally(view, range(1, taught + 1), "steps")
    if not IN_BROWSER and any("exercise" in each.fields for each in lesson.steps):
        tally += " Those with code are checked in the notebooks of <code>relulab exercises</code>."
    onward = (
        _with(_way_to(left[0], f"Go on with {'problem' if is_finished else 'step'} {left[0]}"), "lesson-go")
        if left
        else ""
    )
    problems = ""
    if lesson.problem_set:
        problems = page.heading("Problem set") + lesson.problem_set.prose.html
        problems += f"<p>{_tally(view, range(taught + 1, steps + 1), 'problems')}</p>"
    saving = ' To be safe, <a href="../index.html#work">save your work</a> as a file.' if IN_BROWSER else ""
    return framed(
        page.escape(lesson.title),
        _dots(view),
        _top(view, '<span class="rl-good">✓</span> Lesson finished' if is_finished else "Not finished yet"),
        f"<p>{tally}</p>",
        summary if is_finished or not summary else page.folded("Read the ending now", summary),
        prose(problems) if is_finished else "",
        onward,
        _next_lesson(view, is_main=not left),
        page.small(
            f"Only this browser knows your progress, and it may clear it: Safari does after a week away.{saving}"
        ),
        attributes=f'data-focus="{_top_id(view)}"',
    )
