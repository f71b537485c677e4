"""The site against a page that only starts Pyodide and imports NumPy, and its controls against a bare marimo slider.

python benchmarks/site_speed.py SITE EARLIER instead sets the SMS lab's first visit on one built site against another.
"""

import json
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from statistics import median
from typing import Any

from controls import BARE, SPARSITY, TEXT, WORKBENCH, compare
from timing import report

from relulab.kit import assets
from relulab.labs import LABS
from relulab.site import packing
from relulab.site.building import build_site
from relulab.site.runtime import DOWNLOADS, cached_runtime, worker_script

# isort: split
from browser import (
    ROOT,
    SCREEN,
    chromium,
    follow,
    hosting,
    notebook,
    open_page,
    settled,
)  # `controls` puts it on the path

VISITS = 21  # single visits vary by a quarter
HAS_FORMED = (
    """() => document.querySelector("[data-name=loss] svg")?.ariaLabel.match(/loss is ([\\d.]+)\\./)?.[1] < 0.2"""
)
# The baseline gets the site's own trimmed and compiled files, fetched in the same way.
BARE_WORKER = """
const arrivals = {};
const arrival = (name) => (arrivals[name] ??= Promise.withResolvers());
const headers = { "Content-Type": "application/wasm" };
self.fetch = async (address) => new Response(await arrival(String(address).split("/").at(-1)).promise, { headers });
UNPACKING
const starting = globalThis.loadPyodide({
  indexURL: location.origin, createPyodideModule: _createPyodideModule,
  lockFileContents: { info: PYODIDE_INFO, packages: {} },
}).then(async (pyodide) => {
  install(pyodide.FS, await arrival("packages").promise);
  return pyodide.runPython("import gc; gc.disable(); import numpy; numpy.__version__");
});
self.onmessage = ({ data }) => arrival(data.name).resolve(data.content);
starting.then(postMessage);
postMessage("alive");
"""
BARE_PAGE = """<p id="out"></p><script type="module">
const unpacked = async (answer) =>
  new Response((await answer).body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
const [[, script], ...others] = Object.entries(FILES).map(([name, address]) => [name, fetch(address)]);
const copy = URL.createObjectURL(new Blob([await unpacked(script)], { type: "text/javascript" }));
const worker = new Worker(copy, { type: "module" });
await new Promise((alive) => (worker.onmessage = alive));
worker.onmessage = ({ data }) => (out.textContent = data);
for (const [name, answer] of others) {
  const content = await unpacked(answer);
  worker.postMessage({ name, content }, [content]);
}
</script>"""


@contextmanager
def both_served() -> Iterator[Any]:
    """Build the site with the bare page in it, as `bare/`, and give the server. It has an `address`."""
    with tempfile.TemporaryDirectory() as scratch:
        build_site(ROOT, site := Path(scratch) / "site")
        runtime = cached_runtime(print)
        unpacking = f"const {{ install }} = {assets.linked(packing.TEMPLATES / 'bundles.js')};"
        files = {name: f"../{runtime.name}/{file}" for name, file in DOWNLOADS.items()} | {"worker": "worker.bin"}
        worker = packing.compressed(worker_script(runtime / "pyodide", BARE_WORKER.replace("UNPACKING", unpacking)))
        bare = {"index.html": BARE_PAGE.replace("FILES", json.dumps(files)).encode(), "worker.bin": worker}
        packing.write_folder(site / "bare", bare)
        with hosting(site) as server:
            yield server


def open_bare(page: Any, address: str) -> None:
    page.goto(f"{address}bare/")
    page.wait_for_function("() => out.textContent", timeout=300_000)


def open_lab(page: Any, address: str, lab: str = "sms") -> None:
    page.goto(f"{address}{lab}/")
    answered(page)


def answered(page: Any) -> None:
    is_drawn = (
        "document.querySelector('#view:not([inert]) > #lab #topics') && !document.querySelector('[data-unfinished]')"
    )
    page.wait_for_function(f"() => {is_drawn}", timeout=300_000)


def seconds_to_lab(page: Any, name: str) -> float:
    start = time.perf_counter()
    page.evaluate("name => { history.pushState(null, '', `../${name}/`); dispatchEvent(new Event('popstate')); }", name)
    answered(page)
    return time.perf_counter() - start


@contextmanager
def slowed_processor(browser: Any) -> Iterator[None]:
    """Chromium's own throttle leaves workers alone, so every renderer is paused for three quarters of the time."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    renderers, is_done = [each["id"] for each in processes if each["type"] == "renderer"], threading.Event()

    def pause_and_resume() -> None:
        while not is_done.is_set():
            for order, seconds in ((signal.SIGSTOP, 0.015), (signal.SIGCONT, 0.005)):
                for renderer in renderers:
                    with suppress(ProcessLookupError):
                        os.kill(renderer, order)
                time.sleep(seconds)

    (thread := threading.Thread(target=pause_and_resume)).start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def first_visit(browser: Any, server: Any, is_bare: bool, is_slow: bool = False) -> list[float]:
    """With an empty cache: seconds until it answers, bytes fetched by then, and seconds to each other lab."""
    with browser.new_context(viewport=SCREEN) as context:
        page = context.new_page()
        time.sleep(0.5)  # for the last visit's processes to end
        if is_slow:
            page.goto(f"{server.address}licences.html")  # so that the site's renderer exists
            line = {"offline": False, "latency": 20, "downloadThroughput": 10e6 / 8, "uploadThroughput": -1}
            (session := context.new_cdp_session(page)).send("Network.enable")
            session.send("Network.emulateNetworkConditions", line)
        with slowed_processor(browser) if is_slow else nullcontext():
            server.bytes_sent, start = 0, time.perf_counter()
            (open_bare if is_bare else open_lab)(page, server.address)
            first = [time.perf_counter() - start, server.bytes_sent]
        return first + [seconds_to_lab(page, lab.name) for lab in LABS[1:] if not is_bare and not is_slow]


def against(*sites: Path) -> None:
    """By the processor time of the page's process, which other work on the machine does not lengthen."""

    def visit(browser: Any, server: Any) -> tuple[float, int]:
        def seconds_so_far() -> dict[int, float]:
            processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
            return {each["id"]: each["cpuTime"] for each in processes if each["type"] == "renderer"}

        with browser.new_context(viewport=SCREEN) as context:
            page = context.new_page()
            server.bytes_sent, before = 0, seconds_so_far()
            open_lab(page, server.address)
            return sum(now - before.get(process, 0) for process, now in seconds_so_far().items()), server.bytes_sent

    with hosting(sites[0]) as ours, hosting(sites[1]) as theirs, chromium() as browser:
        visits = [visit(browser, server) for _ in range(7) for server in (ours, theirs)]
    (seconds, size), (their_seconds, their_size) = (map(median, zip(*visits[at::2], strict=True)) for at in (0, 1))
    report("processor time until the SMS lab answers", seconds, their_seconds)
    print(
        f"{'fetched by then':<62}{size / their_size:>10.2f}x  ({size / 1e6:.2f} MB against {their_size / 1e6:.2f} MB)"
    )


def main() -> None:
    with both_served() as server, chromium() as browser:
        # They take turns, so that a busy moment slows both.
        visits = [first_visit(browser, server, is_bare) for _ in range(VISITS) for is_bare in (False, True)]
        (seconds, size, *switches), (bare_seconds, bare_size) = (
            map(median, zip(*each, strict=True)) for each in (visits[0::2], visits[1::2])
        )
        report("until the SMS lab answers", seconds, bare_seconds)
        print(f"{'fetched by then':<62}{size / 1e6:>9.1f} MB (against {bare_size / 1e6:.1f} MB)")
        for lab, switch in zip(LABS[1:], switches, strict=True):
            report(f"on to {lab.name}, against a first visit", switch, seconds)
        slow = (first_visit(browser, server, is_bare, is_slow=True)[0] for is_bare in (False, True))
        report("at 10 Mbit/s, with the processor slowed four times", *slow)

        with tempfile.TemporaryDirectory() as folder:
            (slider := Path(folder, "slider.py")).write_text(BARE.format(library="math"))
            with notebook(slider) as address:
                bare, page = open_page(browser, address, "#out"), browser.new_context(viewport=SCREEN).new_page()
                for lab, controls in (("sms", WORKBENCH), ("superposition", [SPARSITY])):
                    open_lab(page, server.address, lab)
                    compare(settled(page), controls, bare)
                start = time.perf_counter()
                page.evaluate("history.pushState(null, '', '../attention/'); dispatchEvent(new Event('popstate'))")
                page.wait_for_function(HAS_FORMED)
                report("the toy's circuit forms, against a first visit", time.perf_counter() - start, seconds)
                follow(settled(page), f"?{TEXT.link}").get_by_role("button", name="Fetch Pythia-14M").click()
                compare(settled(page), [TEXT], bare)


if __name__ == "__main__":
    if sys.argv[1:]:
        against(*(Path(folder).resolve() for folder in sys.argv[1:]))
    else:
        main()
