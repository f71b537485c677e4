"""All that a reader of the SMS lab has chosen. Each field's name is its key in the link."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

import msgspec

from relulab.errors import SettingsError
from relulab.kit.state import Choice, Flag, Number, Several, State, Text, key, whole
from relulab.reader import limits
from relulab.text.analysis.editing import Place
from relulab.text.analysis.examples import OUTCOMES
from relulab.text.analysis.interventions import Method
from relulab.text.analysis.probes import Property
from relulab.text.controls.splices import Splice
from relulab.text.settings import WHOLE_RANGES, Settings, Tokenizer, changed_fields
from relulab.text.views.intervention import CLASS_GUESSES, SCORE_GUESSES

WEIGHT = Number(-1e6, 1e6, 0.1)
_SEED, _NEURON, _MESSAGE_NUMBER = whole(*WHOLE_RANGES["seed"]), whole(0, 255), whole(0, 2 * limits.ROWS)
_TYPED = Text(2000)


class Splices:
    """Such as [[4,9,"free"]]: characters 4 to 9 become "free"."""

    def read(self, text: str) -> tuple[Splice, ...]:
        try:
            return msgspec.json.decode(Text().read(text) or "[]", type=tuple[Splice, ...])
        except msgspec.MsgspecError:
            raise ValueError('a list such as [[0,4,"new"]]') from None

    def write(self, value: tuple[Splice, ...]) -> str:
        return msgspec.json.encode(value).decode()


class Recipe:
    """The settings of a run on the corpus, where they are not the usual ones: {"epochs":5,"sweep":100}."""

    def read(self, text: str) -> Settings:
        try:
            settings = Settings(**msgspec.json.decode(Text().read(text), type=dict))
        except (msgspec.MsgspecError, SettingsError, TypeError, RecursionError):
            settings = None
        if settings is None or settings.data is not None:
            raise ValueError('the settings of a run on the corpus, such as {"epochs":5}')
        return settings

    def write(self, value: Settings) -> str:
        return msgspec.json.encode(changed_fields(value)).decode()


class WeightEdit:
    """Such as w0.2:1.5, for neuron 0's weight on word 2. b0 is its bias, v0 its outgoing weight, c the output bias."""

    _ARRAYS: dict[str, Literal["read", "hidden_bias", "write", "output_bias"]] = {  # noqa: RUF012
        "w": "read",
        "b": "hidden_bias",
        "v": "write",
        "c": "output_bias",
    }

    def read(self, text: str) -> tuple[Place, float]:
        if not (match := re.fullmatch(r"(w\d{1,5}\.\d{1,7}|[bv]\d{1,5}|c):(.+)", text)):
            raise ValueError("like w0.2:1.5, b0:1, v0:1 or c:1")
        return Place(self._ARRAYS[text[0]], tuple(map(int, re.findall(r"\d+", match[1])))), WEIGHT.read(match[2])

    def write(self, value: tuple[Place, float]) -> str:
        return f"{self.name(value[0])}:{WEIGHT.write(value[1])}"

    def name(self, place: Place) -> str:
        letter = next(letter for letter, array in self._ARRAYS.items() if array == place.array)
        return letter + ".".join(map(str, place.at))


@dataclass(frozen=True)
class SmsState(State):
    # The model on the bench. None means the saved one's.
    run: str = key("main", Text(40), "Run")
    recipe: Settings | None = key(None, Recipe(), "The run's settings")  # so that someone who lacks it can train it
    seed: int | None = key(None, _SEED, "Seed")
    epoch: int | None = key(None, whole(0, WHOLE_RANGES["epochs"][1]), "Epoch")
    weights: tuple[tuple[Place, float], ...] = key((), Several(WeightEdit()), "Weights")

    # The message: typed, or one of the data by its number, perhaps with edits.
    message: str | None = key(None, Text(one_line=False), "Message")
    example: int | None = key(None, _MESSAGE_NUMBER, "Example")
    edits: tuple[Splice, ...] = key((), Splices(), "Edits")
    reveal: tuple[int, ...] = key((), Several(_MESSAGE_NUMBER), "Revealed messages")

    # The intervention, and the reader's prediction of its effect.
    neurons: tuple[int, ...] = key((), Several(_NEURON), "Neurons")
    method: Method = key("zero", Choice(get_args(Method)), "Replace their values with")
    factor: float = key(0.5, Number(-100, 100), "Times")
    draw: int = key(0, _SEED, "Seed of the draw")
    donor: str | None = key(None, _TYPED, "The other message")
    donor_edits: tuple[Splice, ...] = key((), Splices(), "Edits to the other message")
    split: str = key("held-out", Choice(("held-out", "training")), "Messages")
    predict: bool = key(False, Flag(), "Predict first")
    guess_score: str | None = key(None, Choice(SCORE_GUESSES), "The score")
    guess_class: str | None = key(None, Choice(CLASS_GUESSES), "The class")
    marked: bool = key(False, Flag(), "Reveal")

    # What the topics look at.
    neuron: int | None = key(None, _NEURON, "Neuron")
    word: str | None = key(None, _TYPED, "Word")
    outcome: str = key("all", Choice(("all", "wrong", *OUTCOMES, "changed")), "Show")
    search: str = key("", Text(200), "Search")
    whole_words: bool = key(False, Flag(), "Whole words")
    sort: str = key("worst", Choice(("worst", "highest", "lowest", "neuron")), "Order")
    page: int = key(1, whole(1, limits.ROWS), "Page")
    leave_out: int = key(10, whole(1, 1000), "How many")
    probe: Property = key("label", Choice(get_args(Property)), "For each message, read")
    probe_word: str | None = key(None, Text(200), "Word")
    census: int | None = key(None, whole(1, WHOLE_RANGES["sweep"][1]), "Census")
    pair: int | None = key(None, _SEED, "Other seed")
    compare: str | None = key(None, Text(40), "Compare with")

    # The form for a new run. It keeps text as typed until it is sent. None means the open run's value.
    new_data: str = key("", Text(40), "Data")
    new_test_data: str = key("", Text(40), "Held-out file")
    new_count: str | None = key(None, Choice(("words", "top")), "Count")
    new_words: str | None = key(None, Text(), "Words")
    new_top_words: str | None = key(None, _TYPED, "How many words")
    new_tokenizer: Tokenizer | None = key(None, Choice(get_args(Tokenizer)), "Tokenizer")
    new_hidden: str | None = key(None, _TYPED, "Neurons")
    new_epochs: str | None = key(None, _TYPED, "Epochs")
    new_learning_rate: str | None = key(None, _TYPED, "Learning rate")
    new_batch_size: str | None = key(None, _TYPED, "Batch size")
    new_seed: str | None = key(None, _TYPED, "Seed")
    new_sweep: str | None = key(None, _TYPED, "Census size")
    new_test_fraction: str | None = key(None, _TYPED, "Share held out")
    new_keep_duplicates: bool | None = key(None, Flag(), "Keep duplicates")
    new_encoding: str = key("", Text(40), "Encoding")
    new_text_column: str = key("", _TYPED, "Text column")
    new_label_column: str = key("", _TYPED, "Label column")
    new_positive_label: tuple[int, ...] = key((), Several(whole(0, 99)), "Labels to detect")
    new_label_threshold: float | None = key(None, Number(-1e9, 1e9, 0.1), "Label threshold")
    new_class_names: str | None = key(None, Text(200), "Class names")
