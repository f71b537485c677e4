"""The rule that keeps the model's writing fit for a projector, as far as a list of words can."""

import re
from functools import cache
from pathlib import Path

RULE = (
    "A text is left out if it holds a word from a list about sex, swearing, prejudice, violence, self-harm and drugs, "
    "or what looks like an e-mail address, a web address or a telephone number."
)
_CONTACT = re.compile(r"\w@\w+\.\w|https?:|www\.|\d{3}\)?[-. ]?\d{3}[-. ]\d{4}|\d{10}", re.IGNORECASE)


@cache
def _unfit_words() -> re.Pattern[str]:
    lines = (Path(__file__).parent / "shipped" / "unfit.txt").read_text(encoding="utf-8").splitlines()
    words = (word.replace("*", "[a-z]*") for line in lines if not line.startswith("#") for word in line.split())
    return re.compile(f"(?<![a-z])(?:{'|'.join(words)})(?![a-z])")


def is_clean(text: str) -> bool:
    return not (_unfit_words().search(text.lower()) or _CONTACT.search(text))
