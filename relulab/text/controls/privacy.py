"""Keeping a user's own messages out of the link, also when they are pasted or edited."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from relulab.reader.messages import duplicate_key
from relulab.text.analysis.examples import nearest_message
from relulab.text.analysis.lexicon import lexicon_of
from relulab.text.controls import splices
from relulab.text.controls.scene import Scene, donor_number
from relulab.text.controls.splices import Splice
from relulab.text.controls.state import SmsState

_TELLING_WORDS = 4  # this many words of a message, in its order, begin to give it away


class _Source(NamedTuple):
    number: int
    edits: tuple[Splice, ...]


def prepare(scene: Scene) -> None:
    """Index a user's messages as their run opens, or the first key press would have to wait for that."""
    if scene.run.settings.data is not None:
        lexicon_of(scene.run.subject)


def message_by_number(scene: Scene, text: str) -> SmsState | None:
    """The state that gives this text as a message of the data and edits to it. None if the text can stand as it is."""
    found = _source(scene, text, scene.example, scene.unedited_example)
    return found and replace(scene.state, message=None, example=found.number, edits=found.edits)


def donor_by_number(scene: Scene, text: str) -> SmsState | None:
    """The same for a patch's message."""
    if donor_number(text) is not None:
        return None
    found = _source(scene, text, donor_number(scene.state.donor), scene.unedited_donor)
    return found and replace(scene.state, donor=f"#{found.number}", donor_edits=found.edits)


def _source(scene: Scene, text: str, being_edited: int | None, text_of: Callable[[int], str]) -> _Source | None:
    """The number of the user's message that this text was made from, and the edits that make it."""
    if scene.run.settings.data is None or not text.strip():
        return None
    best, most_kept = None, 0
    for number in dict.fromkeys([being_edited, nearest_message(scene.run.subject, text)]):
        if number is None:
            continue
        original = text_of(number)
        edits = splices.between(original, text)
        kept = _word_count(splices.kept(original, edits))
        is_copy = duplicate_key(original) == duplicate_key(text)
        is_mostly_kept = 2 * kept >= max(_word_count(text), 1)
        # Any message may share a few words with a sentence of the reader's own. The one being edited needs less proof.
        clues = kept >= _TELLING_WORDS, is_mostly_kept
        if (is_copy or (any(clues) if number == being_edited else all(clues))) and (best is None or kept > most_kept):
            best, most_kept = _Source(number, edits), kept
    return best


def _word_count(text: str) -> int:
    return len(re.findall(r"\w+", text))
