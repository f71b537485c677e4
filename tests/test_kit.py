"""The number box, the link, and the parts of drawings."""

from dataclasses import dataclass
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relulab.kit import svg
from relulab.kit.state import Flag, Number, Several, State, Text, changed, key, link, whole


@dataclass(frozen=True)
class Choices(State):
    rate: float = key(0.5, Number(1e-6, 5000), "Rate")
    count: int = key(3, whole(1, 5000), "Count")
    note: str | None = key(None, Text(one_line=False), "Note")
    ticked: tuple[int, ...] = key((), Several(whole(0, 9)), "Ticked")
    on: bool = key(False, Flag(), "On")


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("rate", "1e-3", 0.001),
        ("rate", "0,01", 0.01),
        ("rate", " .25 ", 0.25),
        ("count", "1,000", 1000),
        ("count", "1e2", 100),
    ],
)
def test_a_number_is_read_as_it_was_meant(name, typed, meant):
    assert changed(Choices(), [(name, typed)]) == (Choices(**{name: meant}), {})


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("count", "2.5"),
        ("count", ""),
        ("count", "1.000"),
        ("rate", "1,000"),
        ("rate", "nan"),
        ("rate", "1e"),
        ("rate", "0"),
    ],
)
def test_a_number_that_is_wrong_or_ambiguous_changes_nothing_and_gets_a_notice(name, typed):
    state, notices = changed(Choices(), [(name, typed)])
    assert state == Choices() and notices[name].startswith(name.title()) and "It stays" in notices[name]


@given(
    st.floats(1e-6, 5000),
    st.integers(1, 5000),
    st.none() | st.text(st.characters(codec="utf-8", exclude_characters="\r")),
    st.sets(st.integers(0, 9)),
    st.booleans(),
)
def test_a_link_gives_back_its_state(rate, count, note, ticked, on):
    state = Choices(rate=rate, count=count, note=note, ticked=tuple(sorted(ticked)), on=on)
    assert changed(Choices(), parse_qsl(link(state), keep_blank_values=True)) == (state, {})


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6))
def test_ticks_are_few_and_inside_their_range(low, length):
    ticks = svg.ticks(low, low + length, 6)
    assert 2 <= len(ticks) <= 7 and low - 1e-6 * length <= ticks[0] and ticks[-1] <= low + length * (1 + 1e-6)
