"""The labs from a link against a bare notebook built the same way: the start, its bytes, and the controls."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from controls import BARE, SPARSITY, WORKBENCH, compare
from timing import report

from relulab.site import packing
from relulab.site.building import build_site
from relulab.site.first_screen import FirstScreen
from relulab.site.lab_page import lab_page
from relulab.site.runtime import cached_runtime

# isort: split
from browser import ROOT, SCREEN, chromium, hosting, settled  # `controls` puts it on the path

VISITS = 5


@contextmanager
def both_served() -> Iterator[Any]:
    """Build the site with the bare notebook in it, as `bare/`, and give the server. It has an `address`."""
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(scratch) / "site"
        build_site(ROOT, site)
        bare = lab_page(
            "A bare notebook", BARE.format(library="numpy"), FirstScreen("", ""), cached_runtime(print), packages={}
        )
        packing.write_folder(site, {"bare/index.html": bare.encode()})
        with hosting(site) as server:
            yield server


def open_bare(page: Any, address: str) -> None:
    page.goto(f"{address}bare/")
    page.locator("#out").wait_for(timeout=120_000)
    page.evaluate("dispatchEvent(new Event('relulab-drawn'))")  # takes the loading view away, as a lab does


def use_bare(page: Any, address: str) -> None:
    open_bare(page, address)
    page.get_by_role("slider").press("ArrowRight")
    page.wait_for_function("() => document.querySelector('#out')?.textContent === '6'")


def use_sms_lab(page: Any, address: str) -> None:
    page.goto(f"{address}sms/")
    page.locator("#before").wait_for(state="detached", timeout=120_000)
    page.locator('[data-key="message"]').fill("prize meeting")
    page.wait_for_function("() => location.search.includes('meeting')")
    settled(page)


def first_visit(browser: Any, server: Any, use: Callable[[Any, str], None]) -> tuple[float, int]:
    """Seconds until a control has answered, and the bytes fetched by then, with an empty cache."""
    with browser.new_context(viewport=SCREEN) as context:
        page = context.new_page()
        server.bytes_sent, start = 0, time.perf_counter()
        use(page, server.address)
        return time.perf_counter() - start, server.bytes_sent


def main() -> None:
    with both_served() as server, chromium() as browser:
        # They take turns, so that a busy moment slows both.
        visits = [first_visit(browser, server, use) for _ in range(VISITS) for use in (use_sms_lab, use_bare)]
        open_bare(bare := browser.new_context(viewport=SCREEN).new_page(), server.address)
        for lab, controls in (("sms", WORKBENCH), ("superposition", [SPARSITY])):
            with browser.new_context(viewport=SCREEN) as context:
                (page := context.new_page()).goto(f"{server.address}{lab}/")
                page.locator("#before").wait_for(state="detached", timeout=120_000)
                compare(page, controls, bare)
    seconds, size = map(median, zip(*visits[0::2], strict=True))
    bare_seconds, bare_size = map(median, zip(*visits[1::2], strict=True))
    report("until a control of the SMS lab answers", seconds, bare_seconds)
    megabytes = f"{size / 1e6:.1f} MB against {bare_size / 1e6:.1f} MB"
    print(f"{'bytes fetched by then':<62}{size / bare_size:>10.2f}x  ({megabytes})")


if __name__ == "__main__":
    main()
