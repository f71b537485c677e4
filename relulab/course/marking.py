"""Marking what students hand in, against the answer key. Their code is never run: only its results are compared."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relulab.course import gradebooks, typed
from relulab.course.answer_key import Entry
from relulab.course.hand_ins import HandIn
from relulab.kit.numbers import joined, shortened


class Marked(NamedTuple):
    entry: Entry
    file: HandIn | None  # the one that counts
    is_right: dict[str, bool]  # by question, but for those that the lecturer reads. Empty if no file counts
    remarks: list[str]

    @property
    def student(self) -> str:
        return self.entry.ticket.student

    @property
    def given(self) -> Mapping[str, str]:
        return self.file.handed.answers if self.file else {}

    @property
    def mark(self) -> int | None:
        return sum(self.is_right.values()) if self.is_right else None

    @property
    def out_of(self) -> int:
        return sum(answer.kind != "free" for answer in self.entry.answers.values())


class _ClassNumbers:
    """Everybody's right numbers as arrays, so that one student's can be held against them all at once."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._students = [entry.ticket.student for entry in entries]
        names = {name for entry in entries for name, answer in entry.answers.items() if answer.is_numeric}
        self._columns = {name: np.array([self._pair(entry, name) for entry in entries]).T.copy() for name in names}

    @staticmethod
    def _pair(entry: Entry, name: str) -> tuple[float, float]:
        answer = entry.answers.get(name)
        return (answer.right, answer.reach) if answer and answer.is_numeric else (np.nan, 0)

    def remark(self, marked: Marked) -> str:
        """If the answers seem to be another student's. Networks can be alike, so the match must be much the better."""
        numeric = {name: answer for name, answer in marked.entry.answers.items() if answer.is_numeric}
        own = sum(marked.is_right[name] for name in numeric)
        if (needed := max(2, own + 2, 0.75 * len(numeric))) > len(numeric):
            return ""
        matches = np.zeros(len(self._students), int)  # (student,)
        for name, answer in numeric.items():
            right, reach = self._columns[name]  # (student,)
            values = np.array(typed.readings(marked.given.get(name, ""), answer.kind == "count"))  # (reading,)
            matches += (np.abs(values[:, None] - right) <= reach).any(axis=0)
        if (best := matches.max()) < needed:
            return ""
        others = " or ".join(repr(self._students[at]) for at in np.flatnonzero(matches == best)[:3])
        return (
            f"Another student's answers? {best} of {len(numeric)} numbers fit the network of {others}, "
            f"and {own} their own."
        )


class _Uploaders:
    """Who handed a file in, where a course system says so in its name. Unlike the file, that cannot be made up."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        listed = [(entry.listing, entry.ticket.student) for entry in entries if entry.listing]
        times = Counter(listing.uploads_as for listing, _ in listed)  # two students may have one name
        self._students = {listing.uploads_as: student for listing, student in listed if times[listing.uploads_as] == 1}
        self._system = listed[0][0].system if listed else None

    def of(self, file: str) -> str | None:
        names = gradebooks.uploaders(self._system, file) if self._system else []
        return next((self._students[name] for name in names if name in self._students), None)


def _marked(entry: Entry, files: Sequence[HandIn], remarks: list[str]) -> Marked:
    if not files:
        return Marked(entry, None, {}, remarks or ["Missing: no file."])
    file = max(files, key=lambda each: each.handed.saved)
    if len(files) > 1:
        names = ", ".join(each.name for each in files)
        remarks = [*remarks, f"Repeated: {names}. The one saved last, {file.name}, is marked."]
    _, _, handed = file
    if unasked := [name for name in entry.answers if name not in handed.answers]:
        remarks = [*remarks, f"Other questions: their sheet did not ask {joined(unasked)}, which the key counts."]
    if unknown := [name for name, text in handed.answers.items() if text and name not in entry.answers]:
        remarks = [*remarks, f"Other questions: the key lacks {shortened(joined(unknown), 100)}, which they answered."]
    is_right = {
        name: answer.accepts(handed.results.get(name) if answer.kind == "code" else handed.answers.get(name, ""))
        for name, answer in entry.answers.items()
        if answer.kind != "free"
    }
    for name in (name for name, answer in entry.answers.items() if answer.kind == "code"):
        if is_right[name] and not handed.answers.get(name, "").strip():
            is_right[name] = False
            remarks = [*remarks, f"No code: {name} has results, and no code that gave them."]
    return Marked(entry, file, is_right, remarks)


def mark(entries: Sequence[Entry], files: Sequence[HandIn]) -> tuple[list[Marked], list[str]]:
    """Each student's marks, and a line for each file that belongs to nobody in the key."""
    by_id, uploaders, strays = {entry.ticket.student: entry for entry in entries}, _Uploaders(entries), []
    own: defaultdict[str, list[HandIn]] = defaultdict(list)
    remarks: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        name, (student, seed, run), handed = file
        entry, uploader = by_id.get(student), uploaders.of(name)
        if entry is None or (handed.lesson, run) != (entry.lesson, entry.ticket.run):
            strays.append(f"Not in this key: {name} is the sheet of {student!r} for the lesson {handed.lesson!r}.")
        elif uploader not in (None, student):
            remarks[uploader].append(f"Not their sheet: {name} is that of {student!r}, and is not marked.")
        elif seed != entry.ticket.seed:
            remarks[student].append(
                f"Another network: {name} is for seed {seed}, and this key has {entry.ticket.seed}, so it is not "
                "marked. If the homework was set twice, mark it with the other key."
            )
        else:
            own[student].append(file)
    marks = [_marked(entry, own[student], remarks[student]) for student, entry in by_id.items()]
    numbers = _ClassNumbers(entries)
    for marked in marks:
        if marked.is_right and (remark := numbers.remark(marked)):
            marked.remarks.insert(0, remark)
    return marks, strays
