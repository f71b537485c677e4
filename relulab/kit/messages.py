"""What a page and its lab say to each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec


class Request(msgspec.Struct, frozen=True):
    address: str = ""  # the query, without its question mark
    opening: bool = False  # the address is from a link, a reload or Back, and not from the last reply
    changes: Sequence[tuple[str, str | None]] = ()
    action: str = ""
    value: str = ""
    narrow: bool = False  # a phone's width
    tab: str = ""  # the same after a reload
    was_doing: str = ""  # the last reply's `job`, also after a reload
    edition: str = ""  # of the page on which the reader acted
    keeps_notices: bool = False  # the reader has had no time to see them
    kept: Mapping[str, str] = {}  # on opening: all that earlier replies asked the browser to keep


class Action(NamedTuple):
    name: str
    value: str  # a button's value, a file's name, or "x,y" for a click in a drawing
    content: bytes = b""  # an uploaded file

    @property
    def point(self) -> tuple[float, float]:
        x, y = map(float, self.value.split(","))
        return x, y


class Download(NamedTuple):
    name: str
    content: bytes


class Reply(NamedTuple):
    address: str
    html: str
    again: int | None  # milliseconds until the page should ask for more, while something runs or plays
    download: Download | None
    edition: str
    is_complete: bool  # no part of it is still being worked out
    job: str  # the title of the work that a button started
    keep: Mapping[str, str | None] | None = None  # for the browser to keep. None deletes an entry.

    @property
    def file(self) -> bytes:
        return self.download.content if self.download else b""

    def for_the_page(self, request_id: str) -> dict[str, object]:
        """All but `file`, which travels beside it."""
        return self._asdict() | {"id": request_id, "download": self.download and self.download.name}
