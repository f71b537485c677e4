"""The one store of results, which all tabs share. A result is found by its function and its arguments.

The store holds the most recently used, up to a number of bytes. A page also holds each entry that it shows, and an
entry can be found for as long as anything holds it. So the store never loses what an open page is showing.
"""

import dataclasses
import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from functools import partial, wraps
from itertools import islice
from typing import Any, ParamSpec, TypeVar

import numpy as np

from relulab.kit.process import IN_BROWSER

P = ParamSpec("P")
T = TypeVar("T")
E = TypeVar("E", bound="Entry")

ROOM = 150_000_000 if IN_BROWSER else 600_000_000  # bytes
_SAMPLE = 4  # items of a long list, by which the rest are judged


class Entry:
    key: Hashable
    watches: list[Any]
    value: Any = None
    has_value = False


in_use: ContextVar[set[Entry] | None] = ContextVar("in_use", default=None)  # by the page that is being drawn
_lock = threading.RLock()
_findable: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()
_sizes: dict[Entry, int] = {}  # of the entries that the store holds, the least recently used first
_total = 0


def _has_identity(thing: object) -> bool:
    """Such as a run or a network, which equals only itself. What follows from one goes when it does."""
    return type(thing).__hash__ is object.__hash__ and dataclasses.is_dataclass(thing)


def entry(name: Hashable, arguments: Sequence[Any], make: Callable[[], E]) -> E:
    key = name, *(weakref.ref(each) if _has_identity(each) else each for each in arguments)
    with _lock:
        if (found := _findable.get(key)) is None:
            found = _findable[key] = make()
            found.key, gone = key, partial(_forget_if_there, weakref.ref(found), sys.is_finalizing)
            found.watches = [weakref.ref(each, gone) for each in filter(_has_identity, arguments)]
        elif found in _sizes:
            _sizes[found] = _sizes.pop(found)
    if (page := in_use.get()) is not None:
        page.add(found)
    return found


def _forget_if_there(weak: Callable[[], Entry | None], is_exiting: Callable[[], bool], _argument: object) -> None:
    if not is_exiting() and (kept := weak()):
        forget(kept)


def hold(kept: Entry, size: int) -> None:
    global _total
    with _lock:
        _release(kept)
        _sizes[kept] = size
        _total += size
        while _total > ROOM and len(_sizes) > 1:
            _release(next(iter(_sizes)))


def _release(kept: Entry) -> None:
    global _total
    size = _sizes.pop(kept, 0)
    _total -= size


def forget(kept: Entry) -> None:
    with _lock:
        if _findable.get(kept.key, kept) is kept:
            _findable.pop(kept.key, None)
            _release(kept)


def fill(empty: Entry, value: object, arguments: Sequence[Any] = ()) -> None:
    shared = [*arguments]  # a result's size leaves out what it has in common with these, such as a run's messages
    for each in shared:
        shared += vars(each).values() if _has_identity(each) else ()
    empty.value, empty.has_value = value, True
    hold(empty, 2000 + _size_of(value, set(map(id, shared))))


def _size_of(thing: Any, seen: set[int]) -> int:
    """Bytes, roughly."""
    if id(thing) in seen:
        return 0
    seen.add(id(thing))
    if isinstance(thing, np.ndarray):
        return 100 + thing.nbytes
    if fields := getattr(thing, "__struct_fields__", None) or getattr(thing, "__dataclass_fields__", None):
        return sum(_size_of(getattr(thing, name), seen) for name in fields)
    if isinstance(thing, list | tuple | set | dict) and thing:
        sample = list(islice(thing.values() if isinstance(thing, dict) else thing, 32 if len(thing) <= 32 else _SAMPLE))
        return sys.getsizeof(thing) + sum(_size_of(each, seen) for each in sample) * len(thing) // len(sample)
    return sys.getsizeof(thing)


def stored(compute: Callable[P, T]) -> Callable[P, T]:
    """For a result that is quick to compute, but that a page needs again and again."""

    @wraps(compute)
    def result(*arguments: P.args, **options: P.kwargs) -> T:
        found = entry((compute, *options.items()), arguments, Entry)
        if not found.has_value:
            value = compute(*arguments, **options)
            with _lock:  # two tabs must end up with one and the same object
                if not found.has_value:
                    fill(found, value, arguments)
        return found.value

    return result
