"""Eight tabs on eight runs: how quickly each answers, against one tab alone on the same server."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from controls import TYPING, press

import relulab
from relulab.text.controls.library import Library

# isort: split
from browser import chromium, notebook, open_page, settled  # `controls` puts it on the path

TABS, ROUNDS = 8, 12


def typing(tabs: list[Any]) -> list[float]:
    """Each tab's median. The tabs take turns, which is the worst order for a cache."""
    times: list[list[float]] = [[] for _ in tabs]
    for number in range(ROUNDS):
        for tab, own in zip(tabs, times, strict=True):
            time.sleep(1.3)  # the example cells of the last tab have run by then
            own.append(press(tab, TYPING[number % 2], "#marked"))
    return [median(own) for own in times]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        workspace = Path(name)
        for seed in range(TABS):
            run = relulab.train_run(relulab.Settings(seed=seed, epochs=5), offline=True)
            relulab.save_run(run, workspace / "runs" / str(seed) if seed else workspace)
        keys = [key for key in Library(workspace, workspace).choices() if key != "full"]
        with notebook("notebook.py", RELULAB_RUN=workspace) as address:

            def tab_on(key: str) -> Any:
                page = settled(open_page(browser, f"{address}/?run={key}"))
                page.locator("#message-control").focus()
                return page

            tabs = [tab_on(keys[0])]
            (alone,) = typing(tabs)
            together = typing(tabs + [tab_on(key) for key in keys[1:]])
    print(f"one tab alone: {alone:.0f} ms. Each of eight:", ", ".join(f"{each / alone:.2f}x" for each in together))


if __name__ == "__main__":
    main()
