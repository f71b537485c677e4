"""Serving a notebook on loopback and driving it in Chromium. The benchmarks and the pictures use this too."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
SCREEN = {"width": 1366, "height": 768}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Playwright's own way to block requests turns off the cache, which makes every reload slow.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


def system_chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=system_chromium(), args=[*QUIET, LOOPBACK_ONLY])


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, cwd=None, port=None, **environment):
    """Start `command --port N --headless --no-token`, and give its address once it listens."""
    port = port or free_port()
    command = [*map(str, command), "--port", str(port), "--headless", "--no-token"]
    environment = os.environ | {"RELULAB_OFFLINE": "1"} | {name: str(value) for name, value in environment.items()}
    server = subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
    try:
        for _ in range(3000):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            assert server.poll() is None, "the server stopped"
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(5)
        server.kill()


def notebook(path, mode="run", cwd=None, **environment):
    options = ["--skip-update-check"] if mode == "edit" else []
    return serving([sys.executable, "-m", "marimo", mode, ROOT / path, *options], cwd, **environment)


def open_page(browser, address, ready="#topics", **options):
    """A page that lists every request that would leave the notebook's own server."""
    page = browser.new_context(**{"viewport": SCREEN} | options).new_page()
    page.outside_requests = []

    origin = "/".join(address.split("/")[:3])

    def note(request):
        if not request.url.startswith((origin, "blob:", "data:")):
            page.outside_requests.append(request.url)

    page.context.on("request", note)
    page.goto(address)
    page.locator(ready).first.wait_for(timeout=45_000)
    return page


def settled(page, timeout=90_000):
    """Wait until the lab has answered all that it was asked, and nothing runs or plays."""
    page.locator("#before, #view[inert]").first.wait_for(state="detached", timeout=timeout)  # on the site
    page.locator(".rl-live").first.wait_for(timeout=timeout)
    page.locator("[data-waiting]").wait_for(state="detached", timeout=timeout)
    return page


def follow(page, link):
    """Open `?query` or `#anchor` as Back and Forward do, without loading the page again."""
    page.evaluate(  # in one step, or a late reply could write the earlier address back in between
        "link => { history.pushState(null, '', location.pathname + link); dispatchEvent(new Event('popstate')); }", link
    )
    return settled(page)


def go_to(page, topic):
    """A group or one of its topics, by its name."""
    button = page.locator("#topics").get_by_role("button", name=topic, exact=True)
    for group in page.locator("#groups button").all():
        if button.count():
            break
        group.click()
        settled(page)
    button.click()
    return settled(page)


def write_code(page, code):
    """Put it into the site's editor, and run it."""
    page.locator(".CodeMirror").first.click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)
    page.keyboard.press("Control+Enter")


def in_the_sites_python(page, code):
    """Run code that sets `result`, and give that. The page must show an exercise."""
    with page.expect_console_message(lambda message: message.text.startswith("result "), timeout=300_000) as said:
        write_code(
            page,
            f"import js, json, traceback\nnames = {{}}\ntry: exec({code!r}, names); outcome = [names['result'], '']\n"
            "except Exception: outcome = [None, traceback.format_exc()]\n"
            "js.console.log('result ' + json.dumps(outcome))",
        )
    result, failure = json.loads(said.value.text.removeprefix("result "))
    assert not failure, failure
    settled(page)
    return result


class PlainHost(SimpleHTTPRequestHandler):
    """Knows only the oldest MIME types, and compresses nothing."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def guess_type(self, path):
        known = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
        return known.get(Path(path).suffix, "application/octet-stream")

    def end_headers(self):
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        super().end_headers()

    def copyfile(self, source, destination):
        self.server.bytes_sent += os.fstat(source.fileno()).st_size
        self.server.served.append(self.path)
        super().copyfile(source, destination)

    def send_error(self, code, *details):
        self.server.missing.append(self.path)
        super().send_error(code, *details)

    def log_message(self, *_):
        pass


@contextmanager
def hosting(site, kind=PlainHost, **headers):
    """A server on loopback, whose `address` is the site's, in a sub-folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(kind, directory=site.parent)) as server:
        server.address = f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.bytes_sent, server.served, server.missing = 0, [], []
        server.headers = {name.replace("_", "-"): value for name, value in headers.items()}
        server.socket.listen(64)  # a browser opens several connections at once
        server.handle_error = lambda *_: None  # a closed page drops its connections
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
