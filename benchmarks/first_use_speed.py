"""The labs at their slowest: each first use on a server that has remembered nothing, and controls during long work."""

import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple

from controls import BARE, LEFT_RIGHT, TYPING, Control, press

# isort: split
from browser import ROOT, chromium, follow, notebook, open_page, settled  # `controls` puts it on the path
from labs import lab_of
from support import FILES

ROUNDS = 5

# From the key going down to the first frame after the first reply, and after the last.
_STOPWATCH = """() => {
  window.elapsed = new Promise(resolve => {
    let start, answered;
    const frame = () => new Promise(drawn => requestAnimationFrame(() => drawn(performance.now() - start)));
    addEventListener("keydown", event => start = event.timeStamp, {capture: true, once: true});
    addEventListener("relulab-drawn", async function note() {
      const shown = frame();
      answered ??= shown;
      if ("waiting" in window.labRoot.dataset) return;
      removeEventListener("relulab-drawn", note);
      resolve([await answered, await shown]);
    });
  });
}"""


class Use(NamedTuple):
    name: str
    link: str
    selector: str
    key: str
    typed: str = ""  # before the key


_FITS = [
    Use("probe: length", "topic=probes&probe=word", "#probe-control", "ArrowDown"),
    Use("probe: an uncounted word", "topic=probes&probe=word", "#probe_word-control", "Enter", "lunch"),
    Use("search for whole words", "topic=messages&search=dinner", "#whole_words-field input", "Space"),
    Use("a seed outside the census", "topic=pair", "#seed-control", "Enter", "4321"),
]
_RUNS = [
    Use("Try a real filter", "", "#header button", "Enter"),
    Use("a saved run from the picker", "run=full", "#run-control", "ArrowDown"),
]
_CIRCLES = [
    Use("seed, with the study open", "topic=study", "#seed-control", "ArrowUp"),
    Use("5,000 updates", "", "#updates-control", "Enter", "5000"),
]
# The link and button that start long work, and a control to use meanwhile.
_MEANWHILE = {
    "notebook.py": (
        "topic=train&new_sweep=100000",
        "Train and open",
        Control("message, while the form trains", "", "#message-control", TYPING, "#marked"),
    ),
    "circles_notebook.py": (
        "topic=study&updates=5000",
        "Run the study",
        Control("step, while a study runs", "", "#step-control", LEFT_RIGHT, "#readout"),
    ),
}


def _topics(page: Any, topics: Any, link: str = "") -> list[Use]:
    """Each is opened from the first screen, or from the first of its group."""
    uses = []
    for group in follow(page, f"?{link}").locator("#groups button").all_inner_texts()[1:]:
        first, *others = [topic for topic in topics if (topic.group or topic.name) == group]
        uses.append(Use(f"open “{group}”", link, f'#groups button:text-is("{group}")', "Enter"))
        within = f"{link}&topic={first.key}"
        others = [topic for topic in others if topic.key != "ceiling" or not link]
        uses += [
            Use(f"open “{each.name}”", within, f'#within button:text-is("{each.name}")', "Enter") for each in others
        ]
    return uses


def _uses(page: Any, path: str) -> Iterator[tuple[str, Use]]:
    """Each is made only after the one before has been timed, so that looking up the topics warms nothing."""
    topics = lab_of(path).topics
    if path == "superposition_notebook.py":
        yield from (("superposition", use) for use in _topics(page, topics))
        return
    if path == "circles_notebook.py":
        yield from (("circles", use) for use in [*_topics(page, topics), *_CIRCLES])
        return
    yield from (("three words", use) for use in [*_topics(page, topics), *_FITS, *_RUNS])
    yield from (("full preset", use) for use in _topics(page, topics, "run=full"))
    yield from (("full preset", use._replace(link=f"{use.link}&run=full")) for use in _FITS)


def _timed(page: Any, use: Use) -> tuple[float, float]:
    control = follow(page, f"?{use.link}").locator(use.selector).first
    control.focus()
    page.locator(".rl-live").evaluate("lab => window.labRoot = lab.parentNode")
    time.sleep(0.2)
    if use.typed:
        control.fill(use.typed)
    page.evaluate(_STOPWATCH)
    page.keyboard.press(use.key)
    return page.evaluate("window.elapsed")


def _during_work(page: Any, link: str, button: str, control: Control) -> Iterator[float]:
    """Presses from the start of the work to its end."""
    follow(page, f"?{link}").get_by_role("button", name=button).click()
    page.locator("#topics button").first.click()
    page.locator(control.selector).focus()
    page.get_by_role("button", name="Stop").wait_for()
    for key in cycle(control.keys):
        if not page.get_by_role("button", name="Stop").count():
            return
        time.sleep(0.2)
        yield press(page, key, control.output)


def main() -> None:
    times, meanwhile, bare_times = defaultdict(list), defaultdict(list), []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        slider, saved = Path(folder, "slider.py"), Path(folder, "runs", "copy")
        slider.write_text(BARE.format(library="math"))
        saved.mkdir(parents=True)
        for name in FILES:
            shutil.copy(ROOT / name, saved)

        with notebook(slider) as bare_address:
            bare = open_page(browser, bare_address, "#out")
            bare.get_by_role("slider").focus()
            for path in ("notebook.py", "circles_notebook.py", "superposition_notebook.py") * ROUNDS:
                with notebook(path, RELULAB_WORKSPACE=folder) as address:
                    page = settled(open_page(browser, address))
                    for lab, use in _uses(page, path):
                        times[lab, use.name].append(_timed(page, use))
                        time.sleep(0.2)
                        bare_times.append(press(bare, LEFT_RIGHT[len(bare_times) % 2], "#out"))
                    if path in _MEANWHILE:
                        meanwhile[_MEANWHILE[path][2].name] += _during_work(page, *_MEANWHILE[path])
                    page.context.close()

    slider_time = median(bare_times)
    print(f"{f'Against a bare slider, which takes {slider_time:.0f} ms':<48}answers   complete")
    for (lab, name), rounds in times.items():
        answers, complete = map(median, zip(*rounds, strict=True))
        print(f"{lab:<14}{name:<34}{answers / slider_time:6.2f}x   {complete / slider_time:6.2f}x  ({complete:.0f} ms)")
    for name, presses in meanwhile.items():
        usual, slow, slowest = (t / slider_time for t in (median(presses), quantiles(presses, n=10)[-1], max(presses)))
        print(f"{name:<48}{usual:6.2f}x   of {len(presses)}; nine in ten within {slow:.1f}x, all within {slowest:.1f}x")


if __name__ == "__main__":
    main()
