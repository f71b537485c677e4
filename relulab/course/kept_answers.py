"""A sheet's answers, among all that a browser keeps. `web/sheet.js` writes them there at every key."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

Changes = dict[str, str | None]  # for the browser to keep, or for None to forget

_LAST_STUDENT = "sheet last student"
_DRAFT = "draft "  # the editor keeps code under this, and then its name
_DOWNLOADED = re.compile(r"(sheet \S+ (.*)~\d+~\w* )downloaded")


@dataclass(frozen=True)
class KeptAnswers:
    kept: Mapping[str, str]
    prefix: str  # "sheet LESSON TICKET "

    def name_for(self, question: str) -> str:
        return f"{self.prefix}answer-{question}"

    @property
    def _names(self) -> list[str]:
        return [name for name in self.kept if name.removeprefix(_DRAFT).startswith(self.prefix)]

    @property
    def given(self) -> dict[str, str]:
        """By question, without the blank ones."""
        start = self.name_for("")
        named = ((name.removeprefix(_DRAFT), self.kept[name]) for name in self._names)
        return {name.removeprefix(start): text for name, text in named if name.startswith(start) and text.strip()}

    @property
    def _fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.given, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def is_downloaded(self) -> bool:
        """Whether the student has a file with these very answers."""
        return self.kept.get(f"{self.prefix}downloaded") == self._fingerprint

    def marked_as_downloaded(self) -> Changes:
        return {f"{self.prefix}downloaded": self._fingerprint}

    def with_answer(self, question: str, text: str, is_code: bool) -> Changes:
        return {(_DRAFT if is_code else "") + self.name_for(question): text}

    def cleared(self) -> Changes:
        return dict.fromkeys(self._names)

    def are_left_behind(self, student: str) -> bool:
        """Whether another student has used this browser since they were written."""
        return bool(self.given) and self.kept.get(_LAST_STUDENT, student) != student

    def taken_over(self, student: str) -> Changes:
        """Other students' answers go if they have them in a file. The rest stay, since nothing else holds them."""
        changes: Changes = {} if self.kept.get(_LAST_STUDENT) == student else {_LAST_STUDENT: student}
        for found in filter(None, map(_DOWNLOADED.fullmatch, self.kept)):
            if found[2] != student and (other := KeptAnswers(self.kept, found[1])).is_downloaded:
                changes |= other.cleared()
        return changes
