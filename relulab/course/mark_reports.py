"""What marking gives the lecturer: a table, a file for the course system, how the class did, and what is to read."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from relulab.course import gradebooks, handouts
from relulab.course.answer_key import Entry
from relulab.course.marking import Marked
from relulab.kit import page
from relulab.kit.numbers import counted, percent, shortened
from relulab.kit.spreadsheet import to_csv


def _cells(marked: Marked) -> dict[str, object]:
    answers = marked.entry.answers
    judged = [name for name, answer in answers.items() if answer.kind != "free"]
    cells: dict[str, object] = {"student": marked.student, "mark": "" if marked.mark is None else marked.mark}
    cells |= {"out_of": marked.out_of} | {name: int(marked.is_right[name]) if marked.file else "" for name in judged}
    for name in answers:
        heading = name if name not in judged else f"{name} (given)" if f"{name}_given" in answers else f"{name}_given"
        cells[heading] = marked.given.get(name, "")
    return cells | {"file": marked.file.name if marked.file else "", "remarks": " ".join(marked.remarks)}


def table(marks: Sequence[Marked]) -> bytes:
    rows = list(map(_cells, marks))
    header = list({name: None for row in rows for name in row})
    return to_csv(header, [[row.get(name, "") for name in header] for row in rows])


def systems(entries: Sequence[Entry]) -> list[str]:
    """The course systems whose rosters the key was made from."""
    return sorted({entry.listing.system for entry in entries if entry.listing})


def for_gradebook(marks: Sequence[Marked], system: str, column: str | None) -> bytes:
    listed = [(listing, each.mark) for each in marks if (listing := each.entry.listing) and listing.system == system]
    return gradebooks.for_import(listed, column or f"Homework: {marks[0].entry.lesson}", marks[0].out_of)


class Question(NamedTuple):
    """How the students who handed in did."""

    name: str
    right: int
    wrong: int
    blank: int
    usual_mistake: str  # a wrong answer that several gave, and more than gave any other

    @property
    def share_missed(self) -> float:
        return 1 - self.right / (self.right + self.wrong + self.blank)


def questions(marks: Sequence[Marked]) -> list[Question]:
    """The most missed first."""
    found = []
    for name in {name: None for each in marks for name in each.is_right}:
        judged = [each for each in marks if name in each.is_right]
        missed = Counter(each.given.get(name, "").strip() for each in judged if not each.is_right[name])
        blank = missed.pop("", 0)
        (usual, times), (_, next_times) = [*missed.most_common(2), ("", 1), ("", 1)][:2]
        is_usual = times > next_times and judged[0].entry.answers[name].kind != "code"
        mistake = f"{shortened(usual, 30)!r} ({times:,} times)" if is_usual else ""
        found.append(Question(name, len(judged) - missed.total() - blank, missed.total(), blank, mistake))
    return sorted(found, key=lambda each: -each.share_missed)


_HEADER = ("Question", "Missed", "Right", "Wrong", "Blank", "Usual mistake")


def _rows(marks: Sequence[Marked]) -> list[tuple[str, ...]]:
    return [
        (each.name, percent(each.share_missed, 0), *(f"{count:,}" for count in each[1:4]), each.usual_mistake)
        for each in questions(marks)
    ]


def summary(marks: Sequence[Marked]) -> list[str]:
    """For a terminal."""
    if not (rows := _rows(marks)):
        return []
    width = max(len(row[0]) for row in (_HEADER, *rows))
    return [
        f"{name:<{width}}{''.join(f'{count:>8}' for count in counts)}  {mistake}".rstrip()
        for name, *counts, mistake in (_HEADER, *rows)
    ]


def problems(marks: Sequence[Marked]) -> list[str]:
    missing = [each for each in marks if each.remarks[:1] == ["Missing: no file."]]
    absent = {each.student for each in missing}
    lines = [f"{each.student}: {remark}" for each in marks if each.student not in absent for remark in each.remarks]
    return lines + ([f"Missing: no file from {', '.join(each.student for each in missing)}."] if missing else [])


def _answers_to(name: str, marks: Sequence[Marked]) -> str:
    parts = []
    for each in marks:
        text = each.given.get(name, "").strip("\n")
        verdict = f": {'right' if each.is_right[name] else 'wrong'}" if name in each.is_right else ""
        look = "rl-panel" if verdict else "written"
        shown = f'<pre class="{look}" dir="auto">{page.verbatim(text)}</pre>' if text else page.small("No answer.")
        parts.append(f"<section><h3>{page.literal(each.student)}{verdict}</h3>{shown}</section>")
    return f"<h2>{page.escape(name)}</h2>{''.join(parts)}"


def reading_page(marks: Sequence[Marked]) -> bytes:
    """How the class did, and then the written answers and the code, one question at a time."""
    handed, title = [each for each in marks if each.file], f"Homework: {marks[0].entry.lesson}"
    rows = [[page.escape(cell) for cell in row] for row in _rows(marks)]
    to_read = [name for name, answer in marks[0].entry.answers.items() if answer.kind in ("free", "code")]
    return handouts.document(
        title,
        f"<article><h1>{page.escape(title)}</h1>"
        f"<p>{len(handed):,} of {counted(len(marks), 'student')} handed in a sheet that could be marked.</p>"
        f"{page.table(_HEADER, rows) if rows else ''}"
        f"{''.join(_answers_to(name, handed) for name in to_read)}</article>",
    )
