"""Take the README's pictures from the running labs."""

import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))
from browser import chromium, notebook, open_page  # noqa: E402


def main() -> None:
    with chromium() as browser:
        with notebook("notebook.py") as address:
            page = open_page(browser, address, "#failures")
            page.locator("#neuron-choice").get_by_role("checkbox").last.click()
            page.locator("#changed").wait_for()
            page.wait_for_timeout(1000)
            page.screenshot(path=DOCS / "workbench.png", clip={"x": 80, "y": 30, "width": 1206, "height": 590})
            page.locator("#census").screenshot(path=DOCS / "census.png")
        with notebook("circles_notebook.py") as address:
            page = open_page(browser, address, "#study-results")
            page.screenshot(path=DOCS / "circles.png", clip={"x": 80, "y": 30, "width": 1206, "height": 640})


if __name__ == "__main__":
    main()
