"""How quickly the labs answer a key press and open, as ratios to bare marimo notebooks in the same browser."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser import chromium, notebook, open_page

PRESSES = 12
LAUNCHES = 3
DOWN_UP = ("ArrowDown", "ArrowUp")
ARROWS = ("ArrowLeft", "ArrowRight")

BARE = """import marimo
app = marimo.App()
@app.cell
def _():
    import marimo as mo
    {extra}
    slider = mo.ui.slider(0, 10, value=5)
    slider
    return mo, slider
@app.cell
def _(mo, slider):
    mo.Html(f'<p id="out">{{slider.value}}</p>')
    return
"""

# From the key going down to the first frame after the output's text has changed.
STOPWATCH = """selector => {
  const read = () => document.querySelector(selector)?.textContent, old = read();
  window.elapsed = new Promise(resolve => {
    let start;
    addEventListener("keydown", event => start = event.timeStamp, {capture: true, once: true});
    const observer = new MutationObserver(() => {
      if (read() === old) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(document.body, {subtree: true, childList: true, characterData: true});
    setTimeout(() => resolve(null), 20000);
  });
}"""


def press(page: Any, key: str, output: str) -> float:
    page.evaluate(STOPWATCH, output)
    page.keyboard.press(key)
    elapsed = page.evaluate("window.elapsed")
    assert elapsed is not None, f"{key} did not change {output}"
    return elapsed


def compare(name: str, page: Any, control: Any, keys: tuple[str, str], output: str, bare: Any) -> None:
    """Presses alternate between the control and the bare slider, so that both see the same machine."""
    control.focus()
    bare.get_by_role("slider").focus()
    ours, theirs = [], []
    for number in range(PRESSES):
        time.sleep(0.3)
        ours.append(press(page, keys[number % 2], output))
        time.sleep(0.6)  # until the rest of the page has caught up
        theirs.append(press(bare, ARROWS[number % 2], "#out"))
    print(f"{name:<28}{median(ours) / median(theirs):5.2f}x  ({median(ours):.0f} ms against {median(theirs):.0f} ms)")


def sms_controls(page: Any, bare: Any) -> None:
    page.wait_for_selector("#pair")
    page.wait_for_selector("#failures")
    time.sleep(3)
    box = page.locator("#message-box textarea")
    compare("message", page, box, ("a", "Backspace"), "#marked", bare)
    neuron = page.locator("#neuron-choice").get_by_role("checkbox").first
    compare("neuron", page, neuron, ("Space", "Space"), "#message-effect", bare)
    neuron.click()
    method = page.locator("#method select")
    compare("method", page, method, DOWN_UP, "#message-effect", bare)
    compare("split", page, page.locator("#split select"), DOWN_UP, "#split-effect", bare)
    method.select_option(index=3)
    compare("scale", page, page.locator("#method-detail").get_by_role("slider"), ARROWS, "#message-effect", bare)
    weight = page.locator("#editor").locator("td[tabindex]").first
    compare("weight", page, weight, DOWN_UP, "#editor svg[role=img]", bare)
    compare("epoch", page, page.locator("#replay").get_by_role("slider"), ARROWS, "#replay table", bare)
    page.get_by_role("button", name="Train 10,000 seeds").click()
    page.wait_for_selector("#vote:has-text('10,000')")
    time.sleep(3)
    compare("message, with 10,000 seeds", page, box, ("a", "Backspace"), "#marked", bare)


def launch(browser: Any, path: Path | str, ready: str, control: str, key: str, output: str) -> float:
    """From starting the server until a control has answered."""
    start = time.perf_counter()
    with notebook(path) as address:
        page = open_page(browser, address, ready)
        page.locator(control).first.focus()
        press(page, key, output)
        elapsed = time.perf_counter() - start
        page.context.close()
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        slider, torch_only = Path(folder, "slider.py"), Path(folder, "torch_only.py")
        slider.write_text(BARE.format(extra=""))
        torch_only.write_text(BARE.format(extra="import torch"))

        with notebook(slider) as bare_address:
            bare = open_page(browser, bare_address, "#out")
            with notebook("notebook.py") as address:
                sms_controls(page := open_page(browser, address, "#workbench"), bare)
                page.context.close()
            with notebook("circles_notebook.py") as address:
                page = open_page(browser, address, "#study-results")
                compare("circles step", page, page.locator("#step").get_by_role("slider"), ARROWS, "#readout", bare)
                page.context.close()

        ours, theirs = [], []
        for _ in range(LAUNCHES):
            ours.append(launch(browser, "notebook.py", "#workbench", "#message-box textarea", "a", "#marked"))
            theirs.append(launch(browser, torch_only, "#out", "[role=slider]", "ArrowLeft", "#out"))
        print(
            f"{'launch':<28}{median(ours) / median(theirs):5.2f}x  ({median(ours):.1f} s "
            f"against {median(theirs):.1f} s)"
        )


if __name__ == "__main__":
    main()
