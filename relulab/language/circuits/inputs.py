"""From what a user gives to checked pairs on two sides, and the limits past which a search is refused."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from relulab.errors import ModelError, SettingsError
from relulab.kit.checks import MAX_SEED, whole_number
from relulab.kit.numbers import counted, percent, shortened, signed
from relulab.kit.tasks import Steps
from relulab.language.behaviours import Behaviour, Texts
from relulab.language.circuits.graph import Graph
from relulab.language.circuits.record import Settings
from relulab.language.circuits.splitting import split
from relulab.nets.models import Model
from relulab.nets.pairs import SMALLEST_GAP, Pair, pair_of, pairs_of
from relulab.nets.parts import Array

USUAL_PAIRS, FEWEST_PAIRS, MOST_PAIRS = 80, 4, 2000
MOST_TOKENS = 128  # in a text
MOST_EDGES = 2000  # in a circuit that is asked for
LARGEST_GRAPH, MOST_WEIGHTS = 250_000, 400_000_000  # GPT-2 medium is just within both
LEAST_RIGHT = 0.7  # the share of clean texts on which a model must prefer the right answer


class CannotDoError(SettingsError):
    """The model does not show the behaviour, so there is no circuit to find."""


class Listed(NamedTuple):
    """Pairs that were given one by one."""

    title: str
    pairs: tuple[Any, ...]  # not checked yet
    places: tuple[str, ...] = ()  # such as "pairs.csv, line 7". Without them, pairs go by their numbers.


class Checked(NamedTuple):
    texts: Texts
    pair: Pair


class Question(NamedTuple):
    """All that a search starts from, besides the model and the settings."""

    title: str
    about: str
    notes: tuple[str, ...]
    search: Sequence[Checked]
    held_out: Sequence[Checked]


def check_settings(settings: Settings, count: int | None = None) -> None:
    whole_number("The seed", settings.seed, 0, MAX_SEED)
    whole_number("The number of edges to cut", settings.cuts, 0, MOST_EDGES)
    if settings.edges is not None:
        whole_number("The number of edges", settings.edges, 1, MOST_EDGES)
    if count is not None:
        whole_number("The number of pairs", count, FEWEST_PAIRS, MOST_PAIRS)


def check_size(name: str, graph: Graph, weights: int, edges: int | None = None) -> None:
    if graph.edge_count > LARGEST_GRAPH or weights > MOST_WEIGHTS:
        raise ModelError(
            f"{name} has {graph.edge_count:,} edges and about {weights / 1e6:,.0f} million weights. The limits of a "
            f"search are {LARGEST_GRAPH:,} edges and {MOST_WEIGHTS / 1e6:.0f} million weights. Choose a smaller model."
        )
    if edges is not None and edges > graph.edge_count:
        raise SettingsError(f"{name} has only {graph.edge_count:,} edges. Ask for fewer than {edges:,}.")


def check_ability(model: Model, clean: Array, corrupted: Array) -> None:
    right, gap = int((clean > 0).sum()), clean.mean() - corrupted.mean()
    figures = (
        f"It prefers the right answer on {right} of {len(clean)} clean texts ({percent(right / len(clean), 0)}). The "
        f"right answer's logit minus the wrong one's averages {signed(clean.mean())} on those texts, and "
        f"{signed(corrupted.mean())} on the corrupted ones."
    )
    if not right >= LEAST_RIGHT * len(clean):
        raise CannotDoError(
            f"{model.name} cannot do this task, so there is no circuit to find. {figures} A search needs "
            f"{percent(LEAST_RIGHT, 0)}. Check which answer is the right one, or try an easier task or a larger model."
        )
    if not gap >= SMALLEST_GAP:
        raise CannotDoError(
            f"{model.name} does not favour the right answer more on the clean texts, so there is no circuit to find. "
            f"{figures} Corrupt the token that decides between the two answers."
        )


def checked(model: Model, pairs: Sequence[Any], places: Sequence[str]) -> Steps[list[Checked]]:
    if not places:
        tokens = yield from pairs_of(model, pairs, MOST_TOKENS)
        return [Checked(Texts(*map(str, row)), pair) for row, pair in zip(pairs, tokens, strict=True)]
    found = []
    for texts, place in zip(map(Texts._make, pairs), places, strict=True):
        try:
            found.append(Checked(texts, pair_of(model, *texts, most_tokens=MOST_TOKENS)))
        except SettingsError as error:
            raise SettingsError(f"{place}: {error}") from None
        yield len(found) / len(pairs)
    return found


def _filled(model: Model, behaviour: Behaviour, count: int, seed: int) -> Steps[tuple[list[Checked], list[str]]]:
    """A word may be several tokens in this model, so a few fillings may fail the check. Those are left out."""
    found, problems = list[Checked](), list[str]()
    for texts in islice(behaviour.fillings(seed), 2 * count):
        try:
            found.append(Checked(texts, pair_of(model, *texts, most_tokens=MOST_TOKENS)))
        except SettingsError as error:
            problems.append(f"“{shortened(texts.clean, 80)}”: {error}")
        if len(found) == count:
            break
        yield len(found) / count
    if len(problems) > len(found):
        tried = len(problems) + len(found)
        raise SettingsError(f"{len(problems)} of {counted(tried, 'pair')} cannot be used, such as {problems[0]}")
    notes = (
        [f"Left out {counted(len(problems), 'pair')} that failed the check, such as {problems[0]}"] if problems else []
    )
    if len(found) < count:
        notes.append(f"The lists of words give only {counted(len(found), 'pair')}, of the {count:,} asked for.")
    return found, notes


def _two_sides(pairs: Sequence[Checked], seed: int) -> tuple[list[Checked], list[Checked]]:
    ends = [(each.pair.clean, each.pair.corrupted) for each in pairs]
    if (different := len(set(map(frozenset, ends)))) < FEWEST_PAIRS:
        raise SettingsError(
            f"A search needs at least {FEWEST_PAIRS} different pairs, and {USUAL_PAIRS} are usual. Leaving out repeats "
            f"and mirror images, this has {different}. Add more pairs, or more words to the lists."
        )
    search, held_out = ([pairs[number] for number in side] for side in split(ends, seed))
    if min(len(search), len(held_out)) < FEWEST_PAIRS // 2:
        raise SettingsError(
            "So many of these pairs share a text that none can be held out, since the search would have seen it. "
            "Vary both the clean and the corrupted texts."
        )
    return search, held_out


def question_of(model: Model, given: Behaviour | Listed, count: int, seed: int) -> Steps[Question]:
    """`count` pairs are made from a behaviour. Listed ones are all used."""
    if isinstance(given, Behaviour):
        about, (pairs, notes) = given.about, (yield from _filled(model, given, count, seed))
    else:
        about, pairs, notes = "", (yield from checked(model, given.pairs, given.places)), []
    distinct = list({each.pair: each for each in pairs}.values())
    if len(distinct) < len(pairs):
        notes.append(f"Left out {counted(len(pairs) - len(distinct), 'repeated pair')}.")
    search, held_out = _two_sides(distinct, seed)
    if lost := len(distinct) - len(search) - len(held_out):
        notes.append(f"Left out {counted(lost, 'pair')}, so that the search sees no held-out text.")
    return Question(given.title, about, tuple(notes), search, held_out)
