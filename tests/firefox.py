"""Driving the system's own Firefox over WebDriver BiDi. Playwright needs a build of its own, which Debian lacks."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from browser import SCREEN
from websockets.sync.client import connect

CONTROL, ENTER = "\ue009", "\ue007"  # WebDriver's names for these keys


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._command("session.new", capabilities={})
        self._context = self._command("browsingContext.create", type="tab")["context"]
        self._command("browsingContext.setViewport", context=self._context, viewport=SCREEN)

    def _command(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(120))  # no events were asked for
        assert answer["type"] == "success", answer
        return answer["result"]

    def _act(self, kind, actions):
        self._command("input.performActions", context=self._context, actions=[{"type": kind, "id": kind} | actions])

    def goto(self, address):
        self._command("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def evaluate(self, expression):
        where = {"target": {"context": self._context}, "awaitPromise": False}
        outcome = self._command("script.evaluate", expression=f"JSON.stringify(({expression}) ?? null)", **where)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return json.loads(outcome["result"]["value"])

    def wait_for(self, expression, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, f"never true: {expression}\n{self.text('body')[:2000]}"
            time.sleep(0.1)
        return value

    def settled(self):
        """As browser.settled."""
        busy = "#before, #view[inert], [data-waiting]"
        self.wait_for(f"!!document.querySelector('.rl-live') && !document.querySelector('{busy}')")
        return self

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText")

    def click(self, selector, words=None):
        """With the mouse, in the middle of the first such element that says these words."""
        x, y = self.wait_for(
            f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((each) => [null, each.innerText].includes({json.dumps(words)})).slice(0, 1)
            .map((each) => (each.scrollIntoView({{ block: "center" }}), each.getBoundingClientRect()))
            .map((box) => [box.x + box.width / 2, box.y + box.height / 2].map(Math.round))[0]"""
        )
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", {"actions": [{"type": "pointerMove", "x": x, "y": y}, *presses]})

    def press(self, *keys):
        """Together."""
        downs, ups = ([{"type": kind, "value": key} for key in keys] for kind in ("keyDown", "keyUp"))
        self._act("key", {"actions": downs + ups[::-1]})

    def fill(self, selector, text):
        """As if it were pasted, since an editor indents what is typed."""
        self.click(selector)
        self.press(CONTROL, "a")
        assert self.evaluate(f"document.execCommand('insertText', false, {json.dumps(text)})")


@contextmanager
def firefox():
    """A tab in a new profile."""
    path = next(filter(None, map(shutil.which, [os.environ.get("FIREFOX", "firefox-esr"), "firefox"])), None)
    assert path, "Firefox was not found. Install it, or name it in FIREFOX."
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # With no names to look up and no proxy, it reaches only 127.0.0.1.
        Path(profile, "user.js").write_text(
            'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
        )
        command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            try:
                address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
                threading.Thread(target=process.stderr.read, daemon=True).start()  # or its pipe would fill up
                with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                    yield Tab(socket)
            finally:
                process.terminate()
