"""Typing on Pythia-14M in the attention lab, against a bare slider."""

import tempfile
from pathlib import Path

from controls import BARE, TEXT, compare

import relulab

# isort: split
from browser import chromium, notebook, open_page, settled  # `controls` puts it on the path


def main() -> None:
    relulab.load_language_model()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        (slider := Path(folder, "slider.py")).write_text(BARE.format(library="math"))
        with notebook(slider) as bare, notebook("attention_notebook.py") as lab:
            compare(settled(open_page(browser, lab)), [TEXT], open_page(browser, bare, "#out"))


if __name__ == "__main__":
    main()
