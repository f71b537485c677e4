"""Filling in the figures of a lesson's prose. They go into its finished HTML, so that a value is only ever text."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from relulab.course.lessons import Written
from relulab.kit import page

if TYPE_CHECKING:
    from relulab.course.formulas import Setting

# Two characters for private use surround a gap's number. Markdown takes them for letters.
GAP_OPENS, GAP_CLOSES = "\ue000", "\ue001"
_GAP = re.compile(rf"{GAP_OPENS}(\d+){GAP_CLOSES}")


def values(written: Written, setting: "Setting") -> list[str]:
    return [setting.filled(Written(formula, written.where)) for formula in written.formulas]


def with_values(written: Written, found: Sequence[str]) -> str:
    return _GAP.sub(lambda gap: page.escape(found[int(gap[1])]), written.html)


def filled(written: Written, setting: "Setting") -> str:
    """HTML, with each {formula} worked out."""
    return with_values(written, values(written, setting))
