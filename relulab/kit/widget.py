"""A lab as a marimo UI element, whose value is what is on the page.

It speaks anywidget's protocol through Jupyter's `comm`. The anywidget package would do the same, but brings
IPython and some twenty other packages with it.
"""

from pathlib import Path
from typing import Any, Protocol, Self

import comm
import marimo as mo
import msgspec
import numpy.ma  # noqa: F401  (or the first control to take a median would wait for this import)

from relulab.kit import assets
from relulab.kit.messages import Reply, Request
from relulab.kit.state import HOST_KEYS

_MOST_TABS = 32  # the tabs of an editor share one notebook, and none says when it closes


class Answering(Protocol):
    """A `Lab`, or one with the course beside it."""

    def for_another_page(self) -> Self: ...
    def respond(self, request: Request, content: bytes = b"") -> Reply: ...
    def value_at(self, address: str) -> Any: ...


class _Shown(msgspec.Struct, frozen=True):
    """All that the value follows from."""

    address: str = ""
    edition: str = ""


class _Connection:
    """What `mo.ui.anywidget` asks of a widget. Requests go past marimo, so that they make no cell run."""

    def __init__(self, lab: Answering) -> None:
        self._lab = lab
        self._tabs: dict[str, Answering] = {}
        self.shown: _Shown | None = None  # until a page has been drawn
        self._on_the_bench: Any = None
        here = Path(__file__).parent
        state = {
            "_model_module": "anywidget",
            "_esm": f"export default {assets.script(here / 'scripts' / 'marimo.js')};",
            "style": assets.style(),
            "host_style": (here / "host.css").read_text(encoding="utf-8"),
            "host_keys": HOST_KEYS,
        }
        self.comm = comm.create_comm(target_name="jupyter.widget", data={"state": state, "buffer_paths": []})
        self.comm.on_msg(self._receive)
        self._model_id = self.comm.comm_id

    def _receive(self, message: Any) -> None:
        sent = message["content"]["data"].get("content")
        if sent is None:
            return
        request = msgspec.convert(sent, Request)
        lab = self._tabs.pop(request.tab) if request.tab in self._tabs else self._lab.for_another_page()
        self._tabs[request.tab] = lab  # as the newest
        if len(self._tabs) > _MOST_TABS:
            del self._tabs[next(iter(self._tabs))]
        reply = lab.respond(request, b"".join(message["buffers"]))
        shown = _Shown(reply.address, reply.edition)
        for_bench = msgspec.to_builtins(shown) if reply.is_complete and shown != self.shown else None
        content = reply.for_the_page(sent["id"]) | {"for_bench": for_bench}
        self.comm.send({"method": "custom", "content": content}, buffers=[reply.file] if reply.download else [])

    def set_state(self, state: dict[str, Any]) -> None:
        """The reader has paused. marimo then runs the cells that use the bench."""
        self.shown, self._on_the_bench = msgspec.convert(state["shown"], _Shown), None

    def current_value(self) -> Any:
        if self._on_the_bench is None:
            self._on_the_bench = self._lab.value_at((self.shown or _Shown()).address)
        return self._on_the_bench


class Widget(mo.ui.anywidget):
    """A cell that uses it runs again when the reader pauses."""

    def __init__(self, lab: Answering) -> None:
        super().__init__(_Connection(lab))

    @property  # type: ignore[misc]
    def value(self) -> Any:
        """What is on the page. docs/python.md lists its fields."""
        return self.widget.current_value()

    @property
    def is_opening(self) -> bool:
        """True until the lab has drawn its first screen. Cells run one at a time, so a slow one should wait."""
        return self.widget.shown is None and mo.running_in_notebook()
