"""One record describes an experiment. The command line, the lab's form and the archive share it."""

import shlex
from typing import Any, Literal, Self, get_args

import msgspec

from relulab.errors import SettingsError
from relulab.text import limits

Tokenizer = Literal["words", "shapes"]

DEFAULT_WORDS = ("claim", "prize", "meeting")
DEFAULT_SWEEP = 1000

# benchmarks/choose_preset.py chose "full" by cross-validation inside the training data.
PRESETS: dict[str, dict[str, Any]] = {
    "full": {"tokenizer": "shapes", "top_words": 500, "hidden": 8, "epochs": 3, "learning_rate": 0.03},
}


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

    def __post_init__(self) -> None:
        _check_whole("epochs", self.epochs, 1, limits.EPOCHS)
        _check_whole("seed", self.seed, 0, limits.SEED)
        _check_whole("hidden", self.hidden, 1, limits.NEURONS)
        _check_whole("batch_size", self.batch_size, 1, limits.BATCH_SIZE)
        if self.sweep is not None:
            _check_whole("sweep", self.sweep, 0, limits.SWEEP_SEEDS)
        if not (isinstance(self.learning_rate, int | float) and 0 < self.learning_rate <= limits.LEARNING_RATE):
            raise SettingsError(
                f"--learning-rate must be above 0 and at most {limits.LEARNING_RATE:g}, "
                f"not {self.learning_rate!r}. Try 0.01."
            )
        if not (isinstance(self.test_fraction, float) and 0 < self.test_fraction < 1):
            raise SettingsError(f"--test-fraction must lie between 0 and 1, not {self.test_fraction!r}. Try 0.2.")
        if self.tokenizer not in get_args(Tokenizer):
            raise SettingsError(f"--tokenizer must be words or shapes, not {self.tokenizer!r}.")
        if isinstance(self.words, str) or isinstance(self.positive_label, str):
            raise SettingsError("`words` and `positive_label` each take a list of strings, not one string.")
        self._check_vocabulary()
        self._check_files()

        # One spelling for one experiment, so that equal settings compare and hash as equal.
        settle = msgspec.structs.force_setattr
        settle(self, "words", None if self.top_words else tuple(map(str, self.words or DEFAULT_WORDS)))
        settle(self, "positive_label", tuple(map(str, self.positive_label)))
        settle(self, "learning_rate", float(self.learning_rate))
        settle(self, "keep_duplicates", bool(self.keep_duplicates))
        for name in ("data", "test_data", "text_column", "label_column"):
            settle(self, name, None if getattr(self, name) is None else str(getattr(self, name)))

    def _check_vocabulary(self) -> None:
        if self.top_words is not None:
            _check_whole("top_words", self.top_words, 1, limits.WORDS)
            if self.words is not None:
                raise SettingsError("--words and --top-words both choose the vocabulary. Give only one.")
        elif self.words is not None and not 1 <= len(self.words) <= limits.WORDS:
            raise SettingsError(f"--words takes 1 to {limits.WORDS:,} words, separated by commas.")

    def _check_files(self) -> None:
        for name in ("test_data", "text_column", "label_column", "positive_label"):
            if getattr(self, name) and self.data is None:
                raise SettingsError(f"{flag(name)} is about your own file. Give that file with --data.")

    @classmethod
    def from_preset(cls, preset: str | None, **changes: Any) -> Self:
        """The named preset, or the defaults for None, with `changes` on top."""
        if preset is not None and preset not in PRESETS:
            raise SettingsError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
        base = dict(PRESETS[preset]) if preset else {}
        if changes.get("words") is not None:
            base.pop("top_words", None)
        return cls(**base | changes)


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
            parts += [flag(name), ",".join(value) if name == "words" else str(value)]
    return shlex.join(parts)


def _check_whole(field: str, value: object, lowest: int, highest: int) -> None:
    if type(value) is not int or not lowest <= value <= highest:
        raise SettingsError(f"{flag(field)} must be a whole number from {lowest} to {highest:,}, not {value!r}.")
