"""How quickly the labs answer a key press and open, as ratios to bare marimo notebooks in the same browser."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from controls import BARE, LEFT_RIGHT, OTHER_TOPICS, PRESSES, SPARSITY, TICKING, WORKBENCH, Control, compare, press
from timing import report

import relulab

# isort: split
from browser import ROOT, chromium, follow, notebook, open_page, settled  # `controls` puts it on the path

LAUNCHES = 9
CONTROLS = {
    "notebook.py": [
        *WORKBENCH,
        *OTHER_TOPICS,
        Control("seed", "topic=census", "#seed-control", ("ArrowUp",), "#banner"),
    ],
    "circles_notebook.py": [
        Control("circles: step", "", "#step-control", LEFT_RIGHT, "#readout"),
        Control("circles: seed, which retrains", "", "#seed-control", ("ArrowUp",), "#readout"),
        Control("circles: remove", "topic=neurons", "#remove-field input", TICKING, "#ablated"),
        Control("circles: point", "topic=point", "#point-control", ("ArrowUp",), "#passes"),
    ],
    "superposition_notebook.py": [
        SPARSITY,
        Control("a feature's value", "topic=interference", "#x1-control", LEFT_RIGHT[::-1], "#interference"),
    ],
}


def after_a_pause(page: Any, bare: Any) -> None:
    """The example cells start 0.75 s after a reply, and marimo runs one thing at a time."""
    follow(page, "?").locator("#message-control").focus()
    for name, seconds in (("message, once the example cells have run", 1.5), ("message, just as they start", 0.8)):
        ours, theirs = [], []
        for _ in range(PRESSES):
            press(page, "a", "#marked")
            time.sleep(seconds)
            ours.append(press(page, "Backspace", "#marked"))
            time.sleep(1.5)
            theirs.append(press(bare, LEFT_RIGHT[len(ours) % 2], "#out"))
        report(name, median(ours) / 1000, median(theirs) / 1000)


def launch(browser: Any, path: Path | str, control: str, key: str, output: str, run: Path = ROOT) -> float:
    """From starting the server until a control has answered."""
    start = time.perf_counter()
    with notebook(path, RELULAB_RUN=run) as address:
        page = open_page(browser, address, output)
        page.locator(control).first.focus()
        press(page, key, output)
        elapsed = time.perf_counter() - start
        page.context.close()
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        slider, torch_only, large = (Path(folder, name) for name in ("slider.py", "torch_only.py", "large"))
        slider.write_text(BARE.format(library="math"))
        torch_only.write_text(BARE.format(library="torch"))

        with notebook(slider) as bare_address:
            bare = open_page(browser, bare_address, "#out")
            for path, controls in CONTROLS.items():
                with notebook(path) as address:
                    compare(page := settled(open_page(browser, address)), controls, bare)
                    if path == "notebook.py":
                        compare(page, [*WORKBENCH, *OTHER_TOPICS], bare, run="full")
                        after_a_pause(page, bare)
                    page.context.close()
            bare.context.close()

        relulab.save_run(relulab.train_run(relulab.Settings(top_words=5000, hidden=128, epochs=3), offline=True), large)
        typing = "notebook.py", "#message-control", "a", "#marked"
        launches = typing, (torch_only, "[role=slider]", "ArrowLeft", "#out"), (*typing, large)
        rounds = [[launch(browser, *each) for each in launches] for _ in range(LAUNCHES)]
    default, with_torch, with_large_run = map(median, zip(*rounds, strict=True))
    report("launch / a notebook that only imports torch", default, with_torch)
    report("launch on 5,000 words and 128 neurons / the default launch", with_large_run, default)


if __name__ == "__main__":
    main()
