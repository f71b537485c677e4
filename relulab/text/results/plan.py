"""What a run with given settings will train and keep, and whether that fits the limits."""

import hashlib

import msgspec

from relulab.errors import SettingsError
from relulab.text import limits
from relulab.text.settings import DEFAULT_SWEEP, Settings, changed_fields, parameter_count

_QUICK_SWEEP_COST = 200_000  # a step of such a sweep takes about as long as a step of the plain loop
_HISTORY_NUMBERS = 2_000_000  # part of format 1: reading expects the epochs that it selects


def default_sweep(word_count: int, hidden: int) -> int:
    """1,000 initializations, or a round number fewer for a model large enough to make that slow."""
    affordable = _QUICK_SWEEP_COST // (parameter_count(word_count, hidden) + 40 * hidden)
    power_of_ten = 10 ** (len(str(affordable)) - 1)
    return min(DEFAULT_SWEEP, affordable // power_of_ten * power_of_ten)


def sweep_seeds(size: int, own_seed: int) -> list[int]:
    return [*range(size), *([own_seed] if own_seed >= size > 0 else [])]


def kept_epochs(epochs: int, word_count: int, hidden: int) -> list[int]:
    """The epochs whose weights are saved: all, or for a very large model an even spread."""
    gaps = min(epochs, max(1, _HISTORY_NUMBERS // parameter_count(word_count, hidden)))
    return [gap * epochs // gaps for gap in range(gaps + 1)]


def largest_sweep(word_count: int, hidden: int) -> int:
    return min(limits.SWEEP_SEEDS, limits.SEEDS_TIMES_PARAMETERS // parameter_count(word_count, hidden))


def check_size(settings: Settings, word_count: int, message_count: int) -> None:
    if (settings.sweep or 0) > (most := largest_sweep(word_count, settings.hidden)):
        raise SettingsError(
            f"--sweep {settings.sweep} would save more than the limit of {limits.SEEDS_TIMES_PARAMETERS:,} weights. "
            f"For a model of this size, use at most {most:,}."
        )
    if message_count * settings.hidden > limits.MESSAGES_TIMES_NEURONS:
        raise SettingsError(
            f"{message_count:,} messages × {settings.hidden} neurons is past the limit of "
            f"{limits.MESSAGES_TIMES_NEURONS:,}. Lower --hidden, or use fewer rows."
        )
    if min(settings.batch_size, message_count) * word_count > limits.BATCH_TIMES_WORDS:
        raise SettingsError(
            f"A batch of {settings.batch_size:,} × {word_count:,} words is past the limit of "
            f"{limits.BATCH_TIMES_WORDS:,} counts. Lower --batch-size."
        )


def run_id(settings: Settings, dataset_sha256: str, messages_sha256: str) -> str:
    """Equal for runs with the same settings and data, on any machine."""
    identity = [changed_fields(settings), dataset_sha256, messages_sha256]
    return hashlib.sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()[:16]
