"""A lab as a notebook's output.

It speaks anywidget's protocol through Jupyter's `comm`. The anywidget package would do the same, but brings
IPython with it, which a browser needs seconds to load.
"""

from pathlib import Path
from typing import Any

import comm
import msgspec
import numpy.ma  # noqa: F401  (or the first control to take a median would wait for this import)

from relulab.kit.lab import Lab, Request
from relulab.kit.memory import spare_what_is_loaded
from relulab.kit.page import STYLE

_SCRIPTS = ("morph.js", "save.js", "page.js")  # one module in the browser


class Widget:
    def __init__(self, lab: Lab[Any]) -> None:
        self._lab = lab
        spare_what_is_loaded()
        here = Path(__file__).parent
        state = {
            "_model_module": "anywidget",
            "_esm": "\n".join((here / name).read_text(encoding="utf-8") for name in _SCRIPTS),
            "style": STYLE,
            "host_style": (here / "host.css").read_text(encoding="utf-8"),
        }
        self._comm = comm.create_comm(target_name="jupyter.widget", data={"state": state, "buffer_paths": []})
        self._comm.on_msg(self._receive)

    def _receive(self, message: Any) -> None:
        sent = message["content"]["data"].get("content")
        if sent is None:
            return
        reply = self._lab.respond(msgspec.convert(sent, Request), b"".join(message["buffers"]))
        content = {"id": sent["id"], "address": reply.address, "html": reply.html, "again": reply.again}
        if reply.download:
            content["download"] = reply.download.name
        files = [reply.download.content] if reply.download else []
        self._comm.send({"method": "custom", "content": content}, buffers=files)

    def _repr_mimebundle_(self, **_options: object) -> dict[str, Any]:
        view = {"model_id": self._comm.comm_id, "version_major": 2, "version_minor": 0}
        return {"application/vnd.jupyter.widget-view+json": view}
