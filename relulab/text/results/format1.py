"""The rules that format 1 freezes. Verifying applies them to every saved run, so none may ever change.

Other frozen rules stand with their subjects: the split (`reader/messages.py`), the word rules (`data/tokens.py`), the
ranking of top words (`data/words.py`), the random streams (`network/randomness.py`), the mechanisms' names
(`analysis/mechanisms.py`), and the order of `standard_ablations` and of `OUTCOMES`. The frozen runs test them all.
"""

import hashlib
from collections.abc import Sequence

import msgspec

from relulab.reader.messages import Message
from relulab.text.data.dataset import Dataset
from relulab.text.data.tokens import WordRule
from relulab.text.settings import Settings, parameter_count

TOLERANCE = 1e-5  # absolute or relative. CPUs differ in the sixth decimal of a 32-bit float.
MOST_WORDS_WITH_COUNTS = 32
_HISTORY_NUMBERS = 2_000_000

# A run's id leaves out settings that have these values or none, so a setting added later must default to None.
_UNSTATED = {
    "epochs": 40,
    "seed": 42,
    "words": ("claim", "prize", "meeting"),
    "tokenizer": "words",
    "hidden": 2,
    "learning_rate": 0.01,
    "batch_size": 64,
    "test_fraction": 0.2,
    "keep_duplicates": False,
    "positive_label": (),
}


def sweep_seeds(size: int, own_seed: int) -> list[int]:
    return [*range(size), *([own_seed] if own_seed >= size > 0 else [])]


def kept_epochs(epochs: int, word_count: int, hidden: int) -> list[int]:
    """The epochs whose weights are saved: all, or for a very large model an even spread."""
    gaps = min(epochs, max(1, _HISTORY_NUMBERS // parameter_count(word_count, hidden)))
    return [gap * epochs // gaps for gap in range(gaps + 1)]


def messages_sha256(train: Sequence[Message], test: Sequence[Message]) -> str:
    """Covers the words that are not counted, which no recomputed number does."""
    return hashlib.sha256(msgspec.json.encode([train, test])).hexdigest()


def run_id(settings: Settings, dataset: Dataset, messages_digest: str, word_rule: WordRule) -> str:
    """Equal for runs with the same settings and data, on any machine."""
    values = msgspec.structs.asdict(settings)
    stated = {name: value for name, value in values.items() if value not in (_UNSTATED.get(name), None)}
    identity: list[object] = [stated, dataset.sha256, messages_digest]
    if word_rule > 1 and settings.data is not None:  # the corpus has fixed class names, and no combining mark
        identity += [word_rule, dataset.class_names]
    return hashlib.sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()[:16]
