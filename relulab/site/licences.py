"""The page with the licences of all that the site hands on."""

import re
from importlib.metadata import distribution
from pathlib import Path

from relulab.kit import assets, page
from relulab.site import fetching, packing
from relulab.site.packing import Files

_TEXTS = Path(__file__).with_name("licences")  # for what comes without its own
_IS_A_LICENCE = re.compile(r"(?i)(^|/|_)(licen[cs]e|copying|notice)[^/]*$")


def in_package(files: Files) -> bytes:
    """The licences inside a wheel or an npm package, without repeats."""
    texts = {
        content: name
        for name, content in sorted(files.items(), key=lambda file: len(file[0]))
        if _IS_A_LICENCE.search(name)
    }
    return b"\n\n".join(b"--- %b\n\n%b" % (name.encode(), content) for content, name in texts.items())


def text(name: str) -> str:
    return (_TEXTS / f"{name}.txt").read_text(encoding="utf-8")


def licences_page(runtime: Path, credit: str, has_model: bool) -> str:
    installed = distribution("relulab")
    texts = {
        "relulab": installed.read_text("licenses/LICENSE") or "",
        "The SMS Spam Collection, which the SMS lab can train on": installed.read_text("licenses/LICENSE-CORPUS.md")
        or "",
        f"Pyodide {fetching.PYODIDE['version']}, whose source is at github.com/pyodide/pyodide": text("MPL-2.0"),
        f"Python {fetching.PYODIDE['python']}, compiled and with unused modules left out": text("Python"),
        "TensorFlow.js, by Google: the WebAssembly of tfjs-backend-wasm, unchanged": text("Apache-2.0"),
        "Emscripten, and the libraries that are built into Pyodide and TensorFlow.js": text("built-in"),
        "idiomorph": (assets.KIT / "scripts" / "idiomorph" / "LICENSE").read_text(encoding="utf-8"),
        **{name: content.decode() for name, content in packing.read_folder(runtime / "licences").items()},
    }
    if has_model:
        texts["Pythia-14M, by EleutherAI: its weights and tokenizer, unchanged but for their packing"] = text(
            "Apache-2.0"
        )
    folded = (page.folded(page.escape(name), f"<pre>{page.verbatim(words)}</pre>") for name, words in texts.items())
    opening = "<h1>Licences</h1><p>This site hands on the works below. Open one to read its licence.</p>"
    body = page.stack(opening, credit, *folded, '<a href="index.html">Back to the labs</a>')
    return page.document(
        "relulab: licences", f'<main id="index" class="rl">{body}</main>', packing.template("site.css")
    )
