"""A behaviour: a clean and a corrupted template, the two answers, and lists of words to fill them with.

    clean = "The {things} near the {place}"
    corrupted = "The {thing} near the {place}"
    right = " are"
    wrong = " is"

    [words]
    place = ["table", "door"]
    "thing/things" = ["key/keys", "book/books"]    # words that change together

`{place1}` and `{place2}` are two different words from the list `place`.
"""

import math
import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from relulab.errors import DataError
from relulab.kit.numbers import counted, joined, shortened
from relulab.language.behaviours_shipped import FILES

MOST_CHARACTERS = 100_000
_MOST_FILLINGS_TRIED = 100_000
_SLOT = re.compile(r"\{\{|\}\}|\{\s*([^{}]*?)\s*\}")  # a doubled brace stands for the brace itself


class Texts(NamedTuple):
    """A pair before a model has cut it into tokens. `right` is what should follow the clean text."""

    clean: str
    corrupted: str
    right: str
    wrong: str


class WordList(NamedTuple):
    names: tuple[str, ...]  # several where words change together
    entries: tuple[tuple[str, ...], ...]  # each has a word for each name


class _Slot(NamedTuple):
    words: WordList
    column: int
    number: str  # "2" for {name2}


@dataclass(frozen=True)
class Behaviour:
    title: str
    about: str  # a plain sentence
    templates: tuple[Texts, ...]
    lists: tuple[WordList, ...]
    source: str  # the TOML that it was read from

    def pairs(self, count: int, seed: int = 0) -> list[Texts]:
        """Different pairs, and fewer than `count` if the words give no more. A longer list begins with a shorter."""
        return list(islice(self.fillings(seed), count))

    def fillings(self, seed: int = 0) -> Iterator[Texts]:
        """Every different pair in a random order. The templates take turns."""
        draw, seen = random.Random(seed), set[Texts]()
        sources = [self._fillings_of(template, draw) for template in self.templates]
        for _ in range(_MOST_FILLINGS_TRIED):
            if not sources:
                return
            source = sources.pop(0)
            if (texts := next(source, None)) is not None:
                sources.append(source)
                if texts not in seen:
                    seen.add(texts)
                    yield texts

    def _fillings_of(self, template: Texts, draw: random.Random) -> Iterator[Texts]:
        slots = _slots_of(template, self.lists)
        draws = _draws_of(slots)
        for code in _shuffled(math.prod(math.perm(len(words.entries), len(each)) for words, each in draws), draw):
            # The code's digits, in a base that shrinks as entries are used up, choose the entries.
            chosen = {}
            for words, numbers in draws:
                unused = list(words.entries)
                for number in numbers:
                    code, digit = divmod(code, len(unused))
                    chosen[words.names, number] = unused.pop(digit)
            values = {name: chosen[slot.words.names, slot.number][slot.column] for name, slot in slots.items()}
            yield Texts(*(_filled(text, values) for text in template))


def _filled(text: str, values: Mapping[str, str]) -> str:
    return _SLOT.sub(lambda found: found[0][0] if found[1] is None else values[found[1]], text)


def _shuffled(count: int, draw: random.Random) -> Iterator[int]:
    """The numbers below `count`, shuffled only as far as they are read, since there may be billions."""
    moved: dict[int, int] = {}
    for place in range(count):
        other = place + draw.randrange(count - place)
        yield moved.get(other, other)
        moved[other] = moved.get(place, place)


def _slots_of(template: Texts, lists: tuple[WordList, ...]) -> dict[str, _Slot]:
    homes = {name: (words, column) for words in lists for column, name in enumerate(words.names)}
    slots = {}
    for name in (found[1] for text in template for found in _SLOT.finditer(text) if found[1] is not None):
        stem = name.lower() if name.lower() in homes else name.lower().rstrip("0123456789")
        if stem not in homes:
            known = f"Its lists are {joined(list(homes))}." if homes else "Add one under [words]."
            raise DataError(f"it has the gap {{{shortened(name, 30)}}}, but no list of that name. {known}")
        slots[name] = _Slot(*homes[stem], name[len(stem) :])
    return slots


def _draws_of(slots: Mapping[str, _Slot]) -> list[tuple[WordList, list[str]]]:
    """Each list in use, with the numbers of the different entries that one pair takes from it."""
    used = dict.fromkeys(slot.words for slot in slots.values())
    return [(words, sorted({slot.number for slot in slots.values() if slot.words == words})) for words in used]


def _strings(value: Any, what: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not values or not all(type(each) in (str, int) for each in values):
        raise DataError(f"{what} must be a text in quotes, or a list of such texts.")
    return [str(each) for each in values]


def _word_list(key: str, value: Any) -> WordList:
    names = tuple(name.strip().lower() for name in key.split("/"))
    if not isinstance(value, list):
        raise DataError(f'the words of {shortened(key, 30)} must be a list, such as ["table", "door"].')
    entries = [
        tuple(word.strip() for word in entry.split("/")) if len(names) > 1 else (entry,)
        for entry in _strings(value, f"each word of {shortened(key, 30)}")
    ]
    if odd := next((entry for entry in entries if len(entry) != len(names)), None):
        raise DataError(
            f"each entry of {shortened(key, 30)} needs {len(names)} words with / between, "
            f"and “{shortened('/'.join(odd), 40)}” has {len(odd)}."
        )
    return WordList(names, tuple(dict.fromkeys(entries)))


def _templates(settings: Mapping[str, Any]) -> tuple[Texts, ...]:
    if missing := [name for name in Texts._fields if name not in settings]:
        raise DataError(f"it lacks {joined(missing)}. Above [words], it needs clean, corrupted, right and wrong.")
    columns = {name: _strings(settings[name], name) for name in Texts._fields}
    count = max(map(len, columns.values()))
    if odd := [name for name, texts in columns.items() if len(texts) not in (1, count)]:
        raise DataError(f"it has {count} templates, so {odd[0]} needs one text or {count}, not {len(columns[odd[0]])}.")
    return tuple(map(Texts, *(texts * (count // len(texts)) for texts in columns.values())))


def _read(source: str, name: str) -> Behaviour:
    if len(source) > MOST_CHARACTERS:
        raise DataError(f"it has more than the limit of {MOST_CHARACTERS:,} characters. Shorten its lists.")
    try:
        settings = {key.lower(): value for key, value in tomllib.loads(source.removeprefix("\ufeff")).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(
            f'it is not TOML: {error}. Put each text in straight quotes, as in right = " are", '
            'and a name with / too, as in "thing/things".'
        ) from None
    known = ["title", "about", *Texts._fields, "words"]
    if unknown := [key for key in settings if key not in known]:
        raise DataError(f"“{shortened(unknown[0], 30)}” is none of {joined(known)}. Lists of words go under [words].")
    if not isinstance(words := settings.get("words", {}), dict):
        raise DataError("its lists of words go under a line that says [words].")
    templates = _templates(settings)
    lists = tuple(_word_list(key, value) for key, value in words.items())
    names = [name for each in lists for name in each.names]
    if twice := [name for name in names if names.count(name) > 1]:
        raise DataError(f"it has two lists called {shortened(twice[0], 30)}. Rename one.")
    for template in templates:
        for each, numbers in _draws_of(_slots_of(template, lists)):
            if len(each.entries) < len(numbers):
                raise DataError(
                    f"a pair takes {len(numbers)} different words from {'/'.join(each.names)}, "
                    f"which has only {counted(len(each.entries), 'word')}. Add more."
                )
    title, about = (" ".join(_strings(settings.get(key, ""), key)) for key in ("title", "about"))
    return Behaviour(title or name, about, templates, lists, source)


def read_behaviour(source: str, name: str = "Your behaviour") -> Behaviour:
    """From the text of a TOML file. `name` stands in messages, and as the title if it gives none."""
    try:
        return _read(source, name)
    except DataError as error:
        raise DataError(f"{name} cannot be used: {error}") from None


SHIPPED = {name: read_behaviour(source, name) for name, source in FILES.items()}
