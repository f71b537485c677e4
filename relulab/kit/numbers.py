"""Numbers and lists as people read them. These are plain text, and `page` has the forms for HTML."""

from collections.abc import Iterable, Sequence

MINUS = "−"


def fixed(value: float, digits: int = 2) -> str:
    """Never `-0.00`, and never a long row of digits."""
    text = f"{value:z,.{digits}f}" if abs(value) < 1e6 else f"{value:.2e}"
    return text.replace("-", MINUS)


def signed(value: float, digits: int = 2) -> str:
    return ("+" if round(value, digits) > 0 else "") + fixed(value, digits)


def significant(value: float, digits: int = 3) -> str:
    """`digits` decimals, or that many significant digits if it is small or huge. Only an exact zero is shown as 0."""
    if value == 0:
        return "0"
    if 0.1 <= abs(value) < 1000:
        return fixed(value, digits)
    text = f"{value:#.{digits}g}" if 0.001 <= abs(value) < 0.1 else f"{value:.{digits - 1}e}".replace("e-0", "e-")
    return text.replace("-", MINUS)


def score(value: float) -> str:
    """A score's sign decides the class, so only an exact zero is shown as zero."""
    return signed(value) if value == 0 or abs(value) >= 0.005 else f"{value:+.1g}".replace("-", MINUS)


def percent(share: float, digits: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    smallest = 10**-digits
    if 0 < 100 * share < smallest / 2:
        return f"<{smallest:.{digits}f}%"
    if 0 < 100 * (1 - share) < smallest / 2:
        return f">{100 - smallest:.{digits}f}%"
    return f"{fixed(100 * share, digits)}%"


def probability(value: float) -> str:
    """A sigmoid never reaches 0 or 1, though its float does."""
    return percent(min(max(value, 1e-9), 1 - 1e-9))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def named(noun: str, members: Iterable[int]) -> str:
    """Such as "feature 2", or "features 0, 1 and 4"."""
    listed = [str(member) for member in members]
    return f"{noun}{'s' if len(listed) > 1 else ''} {joined(listed)}" if listed else f"no {noun}"
