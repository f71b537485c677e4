"""What a user may say about a file. Each field is the flag of the same name."""

from typing import NamedTuple


class Choices(NamedTuple):
    text_column: str | None = None
    label_column: str | None = None
    positive_label: tuple[str, ...] = ()
    encoding: str | None = None
    class_names: tuple[str, str] | None = None  # negative, positive
    label_threshold: float | None = None  # for labels that are numbers: this or more is 1, and less is 0
