"""Phrases that several topics use."""

from relulab.kit import numbers, page


def agreeing(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def loss(value: float) -> str:
    return numbers.significant(value, 3)


def finding(name: str, *sentences: str) -> str:
    """What a topic's numbers come to, in the same place and look on every screen."""
    # Room for two lines, so that the pictures below do not jump under a slider.
    text = f'<div style="min-height:44px;align-content:center">{page.lead(" ".join(filter(None, sentences)))}</div>'
    return page.named(name, page.panel(text))
