"""How large a sweep is by default, and whether new work fits the limits."""

from relulab.errors import SettingsError
from relulab.text import limits
from relulab.text.settings import DEFAULT_SWEEP, WHOLE_RANGES, Settings, parameter_count

_QUICK_SWEEP_COST = 200_000  # a step of such a sweep takes about as long as a step of the plain loop


def default_sweep(word_count: int, hidden: int) -> int:
    """1,000 initializations, or a round number fewer for a model large enough to make that slow."""
    affordable = _QUICK_SWEEP_COST // (parameter_count(word_count, hidden) + 40 * hidden)
    power_of_ten = 10 ** (len(str(affordable)) - 1)
    return min(DEFAULT_SWEEP, affordable // power_of_ten * power_of_ten)


def largest_sweep(word_count: int, hidden: int) -> int:
    return min(WHOLE_RANGES["sweep"][1], limits.SEEDS_TIMES_PARAMETERS // parameter_count(word_count, hidden))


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
