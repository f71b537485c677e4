"""Timing a lab's controls against a bare marimo slider in the same browser."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser import follow

PRESSES = 12
BARE = """import marimo
app = marimo.App()
@app.cell
def _():
    import marimo as mo
    import {library}
    slider = mo.ui.slider(0, 10, value=5)
    slider
    return mo, slider
@app.cell
def _(mo, slider):
    mo.Html(f'<p id="out">{{slider.value}}</p>')
    return
"""

# From the key going down to the first frame after the text has changed. `holder` outlives the change.
_STOPWATCH = """(holder, selector) => {
  const read = () => holder.querySelector(selector)?.textContent, old = read();
  window.elapsed = new Promise(resolve => {
    let start;
    addEventListener("keydown", event => start = event.timeStamp, {capture: true, once: true});
    const observer = new MutationObserver(() => {
      if (read() === old) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(holder, {subtree: true, childList: true, characterData: true});
    setTimeout(() => resolve(null), 20000);
  });
}"""


class Control(NamedTuple):
    name: str
    link: str
    selector: str
    keys: tuple[str, ...]  # pressed in turn
    output: str


LEFT_RIGHT, DOWN_UP, TYPING, TICKING = (
    ("ArrowLeft", "ArrowRight"),
    ("ArrowDown", "ArrowUp"),
    ("a", "Backspace"),
    ("Space",),
)
WORKBENCH = [
    Control("message", "", "#message-control", TYPING, "#marked"),
    Control("example", "", "#example-control", DOWN_UP, "#marked"),
    Control("neuron", "", "#neurons-field input", TICKING, "#message-effect"),
    Control("method", "neurons=0", "#method-control", DOWN_UP, "#message-effect"),
    Control("split", "neurons=0", "#split-control", DOWN_UP, "#split-effect"),
    Control("scale", "neurons=0&method=scale", "#factor-control", ("ArrowRight",), "#message-effect"),
]
# A key that goes one way meets a new value each time, so no cache can answer.
OTHER_TOPICS = [
    Control("weight", "topic=editor", "#weight-c-control", ("ArrowUp",), "#diagram"),
    Control("epoch", "topic=replay", "#epoch-control", LEFT_RIGHT, "#replayed"),
    Control("message, with its flip", "topic=words", "#message-control", TYPING, "#marked"),
    Control("message, with its sources", "topic=sources", "#message-control", TYPING, "#marked"),
    Control("order of the table", "topic=messages", "#sort-control", DOWN_UP, "#listed"),
    Control("neuron's card", "topic=neurons", "#overview button", ("Tab Space", "Shift+Tab Space"), "#card"),
]
SPARSITY = Control("sparsity", "probability=1", "#probability-control", ("ArrowRight",), "#verdict")
TEXT = Control("text, on Pythia-14M", "model=real&topic=bench", "#text-control", tuple("abcdefghijkl"), "#tokens")


def press(page: Any, keys: str, output: str) -> float:
    """Milliseconds from the last of these keys."""
    *leading, last = keys.split()
    for key in leading:
        page.keyboard.press(key)
    page.locator("body" if output == "#out" else ".rl-live").last.evaluate(_STOPWATCH, output)
    page.keyboard.press(last)
    elapsed = page.evaluate("window.elapsed")
    assert elapsed is not None, f"{keys} did not change {output}"
    return elapsed


def compare(page: Any, controls: Iterable[Control], bare: Any, run: str = "") -> None:
    """Presses alternate between the control and the bare slider, so that both see the same machine."""
    bare.get_by_role("slider").focus()
    for control in controls:
        follow(page, f"?{control.link}{run and f'&run={run}'}").locator(control.selector).first.focus()
        ours, theirs = [], []
        for number in range(PRESSES):
            time.sleep(0.2)
            ours.append(press(page, control.keys[number % len(control.keys)], control.output))
            time.sleep(0.2)
            theirs.append(press(bare, LEFT_RIGHT[number % 2], "#out"))
        times = f"{median(ours):.0f} ms against {median(theirs):.0f} ms"
        print(f"{run:<5}{control.name:<30}{median(ours) / median(theirs):5.2f}x  ({times})", flush=True)
