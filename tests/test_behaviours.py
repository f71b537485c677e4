"""The file that describes a behaviour, and the pairs that follow from it."""

from itertools import permutations

import pytest

from relulab.errors import DataError
from relulab.language.behaviours import SHIPPED, Texts, read_behaviour

HEAD = 'clean = "{name1} met {name2}"\ncorrupted = "{name2} met {name1}"\nright = " {name1}"\nwrong = " {name2}"\n'
NAMES = '[words]\nname = ["A", "B", "C"]\n'


def test_numbered_gaps_take_different_words_and_every_filling_comes_once():
    pairs = read_behaviour(HEAD + NAMES).pairs(100)
    assert sorted(pairs) == [(f"{a} met {b}", f"{b} met {a}", f" {a}", f" {b}") for a, b in permutations("ABC", 2)]


def test_words_with_a_slash_change_together_and_templates_take_turns():
    behaviour = read_behaviour(
        'Clean = ["The {Things}", "{{{things}}}"]\ncorrupted = ["The {thing}", "{{{ thing }}}"]\n'
        'right = " are"\nwrong = " is"\n[words]\n"thing / things" = ["key / keys", "ox/oxen", "ox/oxen"]'
    )
    pairs = behaviour.pairs(9)
    assert {pair[:2] for pair in pairs[::2]} == {("The keys", "The key"), ("The oxen", "The ox")}
    assert {pair[:2] for pair in pairs[1::2]} == {("{keys}", "{key}"), ("{oxen}", "{ox}")}
    assert len(pairs) == 4


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_behaviour_gives_seeded_pairs(name):
    behaviour = SHIPPED[name]
    pairs = behaviour.pairs(80)
    assert len(set(pairs)) == 80 and all(isinstance(pair, Texts) and pair.clean != pair.corrupted for pair in pairs)
    assert pairs[:10] == behaviour.pairs(10) != behaviour.pairs(10, seed=1)
    assert behaviour.title != name and behaviour.about.endswith(".")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (HEAD, r"gap \{name1\}, but no list"),
        (HEAD + '[words]\nname = ["A"]', "takes 2 different words from name, which has only 1 word"),
        (HEAD + '[words]\nname = "A, B"', "must be a list"),
        (HEAD + 'name = ["A", "B"]', r"go under \[words\]"),
        (HEAD + NAMES + '"a/b" = ["x/y", "z"]', "needs 2 words with / between, and “z” has 1"),
        (HEAD + NAMES + '"name/b" = ["x/y"]', "two lists called name"),
        (NAMES + HEAD, "lacks clean, corrupted, right and wrong"),
        (HEAD.replace('"', "“") + NAMES, "not TOML.*line 1.*straight quotes"),
        ('clean = ["a", "b", "c"]\ncorrupted = ["a", "b"]\nright = "x"\nwrong = "y"', "needs one text or 3, not 2"),
        ("#" * 100_001, "limit of 100,000 characters"),
    ],
    ids=range(10),
)
def test_a_mistake_is_named(source, message):
    with pytest.raises(DataError, match=f"mine.toml cannot be used: .*{message}"):
        read_behaviour(source, "mine.toml")
