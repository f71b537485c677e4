"""One record describes an experiment. The command line, the lab's form and the archive share it."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, get_args

import msgspec

from relulab.errors import SettingsError
from relulab.kit import shell
from relulab.reader.choices import Choices

Tokenizer = Literal["words", "shapes"]

DEFAULT_WORDS = ("claim", "prize", "meeting")
DEFAULT_SWEEP = 1000

# benchmarks/choose_preset.py chose "full" by cross-validation inside the training data.
PRESETS: dict[str, dict[str, Any]] = {
    "full": {"tokenizer": "shapes", "top_words": 500, "hidden": 8, "epochs": 3, "learning_rate": 0.03},
}

# Saved runs are read through this record, so a range may widen but never narrow. `limits.py` holds those that can.
WHOLE_RANGES = {
    "epochs": (1, 10_000),
    "seed": (0, 2**32 - 1),  # torch's generator ignores higher bits, so larger seeds would repeat smaller ones
    "sweep": (0, 200_000),
    "top_words": (1, 20_000),
    "hidden": (1, 256),
    "batch_size": (1, 1_000_000),
}
LARGEST_RATE = 1e30  # Adam's step must fit a 32-bit float

ABOUT_A_FILE = ("test_data", *Choices._fields)
_YES, _NO = ("true", "yes", "y", "on", "1", "1.0"), ("false", "no", "n", "off", "0", "0.0", "none", "")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Everything needed to repeat a run. Each field is the `relulab train` flag of the same name."""

    epochs: int = 40
    seed: int = 42
    sweep: int | None = None  # None: as many initializations as are quick for this model
    words: tuple[str, ...] | None = None  # None: the default three, unless `top_words` is set
    top_words: int | None = None
    tokenizer: Tokenizer = "words"
    hidden: int = 2
    learning_rate: float = 0.01
    batch_size: int = 64
    test_fraction: float = 0.2
    keep_duplicates: bool = False
    data: str | None = None  # None: the SMS Spam Collection
    test_data: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    positive_label: tuple[str, ...] = ()
    encoding: str | None = None
    class_names: tuple[str, str] | None = None  # negative, positive
    label_threshold: float | None = None  # for labels that are numbers: this or more is positive

    def __post_init__(self) -> None:
        # Each value gets one plain spelling, so that equal settings compare, hash and save as equal.
        for name in WHOLE_RANGES:
            if getattr(self, name) is not None or name not in ("sweep", "top_words"):
                self._settle(name, _whole(name, getattr(self, name)))
        for name in ("words", "positive_label", "class_names"):
            self._settle(name, _strings(name, getattr(self, name)))
        for name in ("tokenizer", "data", "test_data", "text_column", "label_column", "encoding"):
            self._settle(name, None if getattr(self, name) is None else str(getattr(self, name)))
        self._settle("keep_duplicates", _yes_or_no("keep_duplicates", self.keep_duplicates))
        self._settle_shares()
        self._settle_vocabulary()
        self._check_files()

    def _settle(self, name: str, value: object) -> None:
        msgspec.structs.force_setattr(self, name, value)

    def _settle_shares(self) -> None:
        rate, fraction = _real(self.learning_rate), _real(self.test_fraction)
        if rate is None or not 0 < rate <= LARGEST_RATE:
            raise SettingsError(
                f"--learning-rate must be above 0 and at most {LARGEST_RATE:g}, not {self.learning_rate!r}. Try 0.01."
            )
        if fraction is None or not 0 < fraction < 1:
            raise SettingsError(f"--test-fraction must lie between 0 and 1, not {self.test_fraction!r}. Try 0.2.")
        self._settle("learning_rate", rate)
        self._settle("test_fraction", fraction)

    def _settle_vocabulary(self) -> None:
        most_words = WHOLE_RANGES["top_words"][1]
        if self.tokenizer not in get_args(Tokenizer):
            raise SettingsError(f"--tokenizer must be words or shapes, not {self.tokenizer!r}.")
        if self.words is None:
            self._settle("words", None if self.top_words else DEFAULT_WORDS)
        elif self.top_words:
            raise SettingsError("--words and --top-words both choose the vocabulary. Give only one.")
        elif not 1 <= len(self.words) <= most_words:
            raise SettingsError(f"--words takes 1 to {most_words:,} words, separated by commas.")

    def _check_files(self) -> None:
        self._settle("positive_label", self.positive_label or ())
        if self.label_threshold is not None:
            if (threshold := _real(self.label_threshold)) is None or not math.isfinite(threshold):
                raise SettingsError(f"--label-threshold must be a number, not {self.label_threshold!r}. Try 0.5.")
            self._settle("label_threshold", threshold)
        for name in ABOUT_A_FILE:
            if getattr(self, name) not in (None, "", ()) and self.data is None:
                raise SettingsError(f"{flag(name)} is about your own file. Give that file with --data.")
        names = self.class_names
        if names is not None and not (len(names) == 2 and all(map(str.strip, names)) and names[0] != names[1]):
            raise SettingsError("--class-names takes two different names, the negative class first: bad,good.")

    @classmethod
    def from_preset(cls, preset: str | None, **changes: Any) -> Self:
        """The named preset, or the defaults for None, with `changes` on top."""
        if preset is not None and preset not in PRESETS:
            raise SettingsError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
        base = dict(PRESETS[preset]) if preset else {}
        if changes.get("words") is not None:
            base.pop("top_words", None)
        return cls(**base | changes)


def check_encoding(encoding: str) -> None:
    """Only when a file is to be read: a saved run may name an encoding that this system lacks."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise SettingsError(f"--encoding {encoding!r} is not a known encoding. Try utf-8 or cp1251.") from None


def parameter_count(word_count: int, hidden: int) -> int:
    return (word_count + 2) * hidden + 1


def split_words(text: str) -> tuple[str, ...]:
    """The words of `a, b, c`, as typed after --words."""
    return tuple(word.strip() for word in text.split(",") if word.strip())


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def changed_fields(settings: Settings) -> dict[str, Any]:
    """The fields that differ from the defaults. A field added later leaves this as it was."""
    defaults = msgspec.structs.asdict(Settings())
    values = msgspec.structs.asdict(settings)
    return {name: value for name, value in values.items() if value not in (defaults[name], None)}


def command_line(settings: Settings) -> str:
    """The command that trains with these settings."""
    fields: dict[str, Any] = {"epochs": settings.epochs, "seed": settings.seed} | changed_fields(settings)
    parts = ["relulab", "train"]
    for name, value in fields.items():
        if name == "positive_label":
            parts += [part for label in value for part in (flag(name), label)]
        elif name == "keep_duplicates":
            parts.append(flag(name))
        else:
            parts += [flag(name), ",".join(value) if isinstance(value, tuple) else str(value)]
    return shell.join(parts)


def _plain(value: Any) -> Any:
    """A NumPy number, or an array that holds one, as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def _whole(field: str, value: object) -> int:
    lowest, highest = WHOLE_RANGES[field]
    number = _plain(value)
    if type(number) is not int or not lowest <= number <= highest:
        raise SettingsError(f"{flag(field)} must be a whole number from {lowest} to {highest:,}, not {number!r}.")
    return number


def _real(value: object) -> float | None:
    number = _plain(value)
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        return None
    # By way of its spelling, so that a 32-bit 0.01 is 0.01 and not 0.009999999776.
    return float(str(value)) if str(getattr(value, "dtype", "")) in ("float16", "float32") else float(number)


def _yes_or_no(field: str, value: object) -> bool:
    """By its spelling, because bool("False") is True."""
    spelling = str(_plain(value)).strip().lower()
    if spelling not in _YES + _NO:
        raise SettingsError(f"`{field}` must be True or False, not {value!r}.")
    return spelling in _YES


def in_fixed_order(values: Iterable[Any]) -> list[Any]:
    """A set of strings has another order in each process, so it is sorted."""
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def _check_reads_as_a_list(field: str, values: object) -> None:
    """A set has no first entry, and a dict is read by its keys alone, so its values must not say otherwise."""
    meanings = list(values.values()) if isinstance(values, Mapping) else None
    if field == "class_names" and (isinstance(values, set | frozenset) or meanings not in (None, [0, 1])):
        raise SettingsError("`class_names` takes a list, with the negative class first: ['bad', 'good'].")
    if field == "positive_label" and any(meaning in (0, -1) for meaning in meanings or ()):
        raise SettingsError("`positive_label` takes a list of only the positive labels, not a dict of all labels.")


def _strings(field: str, values: object) -> tuple[str, ...] | None:
    if values is None:
        return None
    if isinstance(values, str | bytes) or not isinstance(_plain(values), Iterable) or hasattr(values, "columns"):
        raise SettingsError(f"`{field}` takes a list of strings, not one {type(values).__name__}.")
    _check_reads_as_a_list(field, values)
    listed = in_fixed_order(_plain(values))
    if any(entry is None or (isinstance(entry, float) and math.isnan(entry)) for entry in listed):
        raise SettingsError(f"`{field}` holds None or NaN, as an empty cell gives. Remove that entry.")
    strings = tuple(map(str, listed))
    if any(string != string.encode(errors="replace").decode() for string in strings):
        raise SettingsError(f"{flag(field)} holds bytes that are not text. Set your terminal to UTF-8.")
    return strings


def choices_of(settings: Settings) -> Choices:
    """What the settings tell the reader about a file."""
    return Choices(*(getattr(settings, name) for name in Choices._fields))
