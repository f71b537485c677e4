"""What the reader has chosen about features and probes. Each field's name is a key of the lab's link."""

import re
from dataclasses import dataclass

from relulab.kit.state import Choice, Flag, Number, State, Text, key, whole
from relulab.language.features.samples import PLACES
from relulab.language.features.study import MOST_LATENTS

LONGEST_NAME, MOST_NAMES = 60, 50
_TEXT, _LINES, _CELL = Text(1000), Text(2000, one_line=False), Text(100)

Names = tuple[tuple[int, str], ...]


class FeatureNames:
    """Such as `12:countries;40:sport`."""

    def read(self, text: str) -> Names:
        pairs = [re.fullmatch(rf"\s*([0-9]{{1,5}}):(.{{1,{LONGEST_NAME}}})", part) for part in text.split(";") if part]
        if not all(pairs) or len(pairs) > MOST_NAMES:
            raise ValueError(
                f"up to {MOST_NAMES} names of up to {LONGEST_NAME} characters, such as 12:countries;40:sport"
            )
        return tuple(sorted({int(pair[1]): pair[2] for pair in pairs if pair}.items()))

    def write(self, value: Names) -> str:
        return ";".join(f"{feature}:{name}" for feature, name in value)


@dataclass(frozen=True)
class FeatureKeys(State):
    search: str = key("Last year she moved from France to Germany", _TEXT, "Search by typing a text")
    search_place: int | None = key(None, whole(1, PLACES - 1), "Token of the search")  # None is the last
    feature: int | None = key(None, whole(0, MOST_LATENTS - 1), "Feature")  # None is the strongest at that token
    names: Names = key((), FeatureNames(), "Your names")

    should: str = key("", _LINES, "Texts that should fire it, one on each line")
    should_not: str = key("", _LINES, "Texts that should not")

    prompt: str = key("I think that", _TEXT, "The model goes on from")
    steer: str = key("add", Choice(("add", "remove")), "The change")
    amount: float = key(0.75, Number(-3, 3, 0.25), "Amount, in multiples of its peak")

    probe_layer: int | None = key(None, whole(0, 999), "Layer")  # None is the middle one
    probe_removed: bool = key(False, Flag(), "Remove the direction")
    probe_file: str = key("", Text(16), "Labelled file")  # the start of an upload's hash. Empty is the SMS corpus.
    probe_text: str = key("", _CELL, "Text column")
    probe_label: str = key("", _CELL, "Label column")
    probe_positive: str = key("", _CELL, "Label to detect")
