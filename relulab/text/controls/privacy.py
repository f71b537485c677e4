"""Keeping a user's own messages out of the link, also when they are pasted or edited."""

import re
from dataclasses import replace

from relulab.text.analysis.examples import nearest_message
from relulab.text.controls import splices
from relulab.text.controls.scene import Scene
from relulab.text.controls.state import SmsState
from relulab.text.data.messages import duplicate_key

_TELLING_WORDS = 4  # this many words of a message, in its order, begin to give it away


def by_number(scene: Scene, text: str) -> SmsState | None:
    """The state that gives this text as a message of the data and edits to it. None if the text can stand as it is."""
    if scene.run.settings.data is None or not text.strip():
        return None
    best, most_kept = None, 0
    for number in dict.fromkeys([scene.example, nearest_message(scene.run.subject, text)]):
        if number is None:
            continue
        state = replace(scene.state, message=None, example=number, edits=())
        original = replace(scene, state=state).text
        edits = splices.between(original, text)
        kept = _word_count(splices.kept(original, edits))
        is_copy = duplicate_key(original) == duplicate_key(text)
        is_mostly_kept = 2 * kept >= max(_word_count(text), 1)
        # Any message may share a few words with a sentence of the reader's own. The one being edited needs less proof.
        clues = kept >= _TELLING_WORDS, is_mostly_kept
        if (is_copy or (any(clues) if number == scene.example else all(clues))) and (best is None or kept > most_kept):
            best, most_kept = replace(state, edits=edits), kept
    return best


def donor_by_number(scene: Scene, text: str) -> str:
    """`#12` for a text that is message 12."""
    if scene.run.settings.data is None:
        return text
    number = nearest_message(scene.run.subject, text)
    return f"#{number}" if duplicate_key(scene.run.subject.message(number).text) == duplicate_key(text) else text


def _word_count(text: str) -> int:
    return len(re.findall(r"\w+", text))
