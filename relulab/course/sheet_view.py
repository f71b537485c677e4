"""A homework sheet as it stands beside the lab. `web/sheet.js` ties its boxes to what the browser keeps."""

from collections.abc import Collection, Mapping, Sequence

from relulab.course import coding, strip, typed
from relulab.course.kept_answers import KeptAnswers
from relulab.course.sheets import MOST_BYTES, Asked, Sheet
from relulab.kit import controls, page
from relulab.kit.numbers import joined
from relulab.kit.process import IN_BROWSER


def _framed(title: str, student: str, *parts: str, is_wide: bool = False) -> str:
    heading = f"<h2>Homework for {page.literal(student)}</h2>"
    return strip.framed(page.escape(title), heading, *parts, is_wide=is_wide)


def trouble(title: str, student: str, text: str) -> str:
    return _framed(title, student, page.note(page.escape(text), warning=True))


def other_network(title: str, student: str, labels: Sequence[str]) -> str:
    differing = joined([f"“{page.escape(label)}”" for label in labels])
    warning = (
        f"<b>The lab is not showing your network.</b> It differs in {differing}, so its numbers would be marked "
        "wrong. Your answers are kept, and the questions come back with your network."
    )
    back = controls.action("Back to my network", "sheet-set-up", look="primary")
    return _framed(title, student, f'<div role="alert">{page.note(warning, warning=True)}</div>', back)


def left_behind(title: str, student: str) -> str:
    why = "Another student has used this browser since, so these answers are hidden. To do your own, open your link."
    return _framed(title, student, page.note(why), controls.action(f"I am {page.literal(student)}", "sheet-mine"))


def fault(asked: Asked, text: str) -> str:
    """Why this could not be marked right, whatever the key says."""
    is_no_number = text.strip() and not typed.readings(text, is_count=True)
    return "Must be a number." if is_no_number and asked.form == "number" and "within" in asked.question.fields else ""


def _box(number: int, asked: Asked, kept_as: str, text: str) -> str:
    name, complaint = f"answer-{number}", fault(asked, text)
    bound = f'id="{name}" data-kept="{page.verbatim(kept_as)}" aria-label="Your answer to question {number}"'
    if asked.form == "written":  # HTML drops a line break that opens a text area, so give it one to drop
        return f'<textarea {bound} rows="4" dir="auto" autocomplete="off">\n{page.verbatim(text)}</textarea>'
    if asked.form == "choice":
        options = "".join(
            f'<option value="{page.verbatim(each)}"{" selected" if each == text else ""}>'
            f"{page.escape(each) or '–'}</option>"
            for each in dict.fromkeys(["", *asked.choices, text])
        )
        return f'<select {bound} autocomplete="off">{options}</select>'
    invalid = f' aria-invalid="true" aria-describedby="{name}-error"' if complaint else ""
    return (
        f'<input type="text" {bound} value="{page.verbatim(text)}" autocomplete="off" spellcheck="false"{invalid}>'
        f'<p class="rl-error" id="{name}-error">{complaint}</p>'
    )


def _editor(number: int, asked: Asked, kept_as: str, ran: coding.Ran | None) -> str:
    start, name = asked.question.says("start"), f"answer-{number}"
    if not IN_BROWSER:
        return strip.listing(start) + page.small("This page runs no code of yours. Answer this one on the site.")
    attributes = f'id="{name}" data-own data-name="{page.verbatim(kept_as)}" data-stub="{page.verbatim(start)}"'
    run = f'<button type="button" class="rl-button" data-action="sheet-run-{asked.name}" data-from="{name}">'
    said = ""
    if ran:
        verdict = "Not yet." if ran.results is None else "It runs. Whether it is right is for you to judge."
        said = page.note(f"<b>{verdict}</b><pre>{page.verbatim(ran.said)}</pre>", warning=ran.results is None)
    buttons = page.row(f"{run}Run</button>", '<button type="button" class="rl-button" data-stop>Stop</button>')
    return f'<rl-editor {attributes}></rl-editor>{buttons}<div role="status">{said}</div>'


def _question(number: int, asked: Asked, answers: KeptAnswers, is_elsewhere: bool, ran: coding.Ran | None) -> str:
    kept_as = answers.name_for(asked.name)
    set_up = controls.action("Set the lab up", "sheet-set-up", asked.name, "link")
    if asked.form == "code":
        set_up, is_elsewhere, box = "", False, _editor(number, asked, kept_as, ran)
    else:
        box = _box(number, asked, kept_as, answers.given.get(asked.name, ""))
    warning = "The lab is set up for another question." if is_elsewhere else ""
    return (
        f'<li id="question-{number}" data-question>{strip.prose(asked.question.prose.html + asked.html)}'
        f'<p class="rl-small">{warning} {set_up}</p>{box}</li>'
    )


def sheet(
    sheet: Sheet,
    student: str,
    answers: KeptAnswers,
    elsewhere: Collection[str],
    ran: Mapping[str, coding.Ran],
    said: str,
    is_asked_to_clear: bool,
) -> str:
    """`elsewhere` names the questions whose network the lab is not showing."""
    questions = "".join(
        _question(number, each, answers, each.name in elsewhere, ran.get(each.name))
        for number, each in enumerate(sheet.questions, 1)
    )
    has_code = any(each.form == "code" for each in sheet.questions)
    return _framed(
        sheet.lesson.title,
        student,
        strip.prose(sheet.head.prose.html),
        page.named(
            "sheet-keeping",
            page.small(
                "This browser keeps your answers as you type, but it may forget them, as Safari does after a week. "
                "Download them whenever you stop, and hand in the last file."
            ),
        ),
        f'<ol id="sheet">{questions}</ol>',
        page.row(
            controls.action("Download my answers", "sheet-download", look="primary"),
            controls.action("Clear them anyway" if is_asked_to_clear else "Clear my answers", "sheet-clear"),
        ),
        f'<div id="sheet-said" role="status">{page.note(page.escape(said), warning=is_asked_to_clear)}</div>',
        page.folded("Go on from a downloaded file", controls.upload("sheet-load", "Your file", MOST_BYTES)),
        is_wide=has_code or all(each.form == "written" for each in sheet.questions),
    )
