"""Take the manual's pictures from the running labs."""

import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))
from browser import SCREEN, chromium, notebook, open_page, settled  # noqa: E402

TALL = SCREEN | {"height": 1200}  # a picture ends where the window does
PICTURES = {
    "notebook.py": {
        "workbench": "lesson=neuron&lesson_step=2",
        "explaining": "run=full&topic=words&message=WIN+a+free+prize,+call+09061701461+now",
    },
    "circles_notebook.py": {"circles": ""},
    "superposition_notebook.py": {"superposition": ""},
    "language_notebook.py": {"circuit": "topic=circuit&part=9.9"},
    "attention_notebook.py": {"attention": "model=real&topic=bench&head=3.1"},
}


def main() -> None:
    with chromium() as browser:
        for path, links in PICTURES.items():
            with notebook(path) as address:
                for name, link in links.items():
                    page = settled(open_page(browser, f"{address}/?{link}", viewport=TALL))
                    box = page.locator(".rl-live").bounding_box()
                    page.screenshot(
                        path=DOCS / f"{name}.png", clip=box | {"x": box["x"] - 10, "width": box["width"] + 20}
                    )


if __name__ == "__main__":
    main()
