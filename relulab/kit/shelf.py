"""Results of long work, kept so that a reload or another tab finds them. A link alone never starts that work."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from relulab.kit.jobs import Steps

T = TypeVar("T")


class Shelf(Generic[T]):
    """Holds the latest few. Tabs are threads that share it, so each step is a single operation on the dict."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._items: dict[Hashable, T] = {}

    def get(self, key: Hashable) -> T | None:
        return self._items.get(key)

    def take(self, key: Hashable) -> T | None:
        return self._items.pop(key, None)

    def put(self, key: Hashable, item: T) -> T:
        self._items.pop(key, None)  # so that it becomes the newest
        self._items[key] = item
        for oldest in list(self._items)[: -self._room]:
            self._items.pop(oldest, None)
        return item

    def keeping(self, key: Hashable, steps: Steps[T]) -> Steps[T]:
        return self.put(key, (yield from steps))

    def items(self) -> list[tuple[Hashable, T]]:
        return list(self._items.items())
