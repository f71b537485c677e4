"""What every lab shares: Pyodide, the packages, and marimo's page. It is made once, and kept in the cache."""

import os
import re
import tempfile
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import platformdirs
from filelock import FileLock

from relulab.site import fetching, packing
from relulab.site.packing import Files

# The runtime's downloads, by the names under which Pyodide asks for them.
DOWNLOADS = {
    "pyodide.asm.mjs": "pyodide.bin",
    "pyodide.asm.wasm": "python.bin",
    "python_stdlib.zip": "library.bin",
    "marimo-base.zip": "numpy.bin",
}

# marimo imports these at the start, but only its editor uses them.
_STAND_INS = {"jedi.py": b"", "yaml.py": b""}

# Changes to the script of marimo's worker, which is pinned. The new names are from templates/worker.js.
_WORKER_CHANGES = {
    # Load only what the lock file asks for.
    "`micropip`,`msgspec`,el(),`Markdown`,`pymdown-extensions`,`narwhals`,`packaging`": "`marimo-base`",
    # Take the page's copy, as many hosts do not know the type .mjs.
    "`${e.indexURL}pyodide.asm.mjs`": "relulabFiles[`pyodide.asm.mjs`]",
    # Start Python at once, and greet marimo's page when that is up.
    "Q.addMessageListener(`bootstrap`,e=>cl.resolve(e)),Q.send(`ready`,{})": (
        "cl.resolve(relulabStart),Q.addMessageListener(`bootstrap`,()=>Q.send(`ready`,{}))"
    ),
}


def cached_runtime(say: Callable[[str], None]) -> Path:
    """A folder with `public/` for the site, `pyodide/` for compiling, and marimo's `index.html` and icon."""
    recipe = [*sorted(fetching.PINS.iterdir()), Path(__file__), Path(packing.__file__)]
    recipe += [packing.TEMPLATES / "compile.mjs", packing.TEMPLATES / "worker.js"]
    cache = Path(os.environ.get("RELULAB_CACHE") or platformdirs.user_cache_dir("relulab"))
    folder = cache / f"runtime-{packing.fingerprint(b''.join(path.read_bytes() for path in recipe))}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "runtime.lock"):
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _make(Path(scratch), Path(scratch) / "runtime", say)
                (Path(scratch) / "runtime").rename(folder)
    return folder


def _make(downloads: Path, folder: Path, say: Callable[[str], None]) -> None:
    say("Fetching Python for the browser, and its packages. Later builds find them in the cache.")
    pyodide = fetching.pyodide(downloads)
    wheels = [packing.unzipped(path.read_bytes()) for path in fetching.wheels(downloads)]
    packing.write_folder(folder / "pyodide", pyodide)

    say("Compiling them.")
    # Python imports straight from the standard library's zip file, so only packages with native code are unpacked.
    library = packing.unzipped(pyodide["python_stdlib.zip"]) | _STAND_INS
    native: Files = {}
    for wheel in wheels:
        (native if any(name.endswith(".so") for name in wheel) else library).update(wheel)
    contents = pyodide | {
        "python_stdlib.zip": packing.zipped(packing.compiled(_used(library), folder / "pyodide")),
        "marimo-base.zip": packing.zipped(packing.compiled(_used(native), folder / "pyodide")),
    }
    public = {file: packing.compressed(contents[name]) for name, file in DOWNLOADS.items()}
    packing.write_folder(folder / "public", public | _marimo_assets(library))
    packing.write_folder(folder, {name: library[f"marimo/_static/{name}"] for name in ("index.html", "favicon.ico")})


def _used(files: Files) -> Files:
    lines = (fetching.PINS / "unused.txt").read_text(encoding="utf-8").splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    return {name: files[name] for name in files if not any(fnmatchcase(name, pattern) for pattern in patterns)}


def _marimo_assets(files: Files) -> Files:
    assets = {name.removeprefix("marimo/_static/"): files[name] for name in files if "/_static/assets/" in name}
    (worker,) = (name for name in assets if re.fullmatch(r"assets/worker-.*\.js", name))
    script = assets[worker].decode()
    for old, new in _WORKER_CHANGES.items():
        assert script.count(old) == 1, f"marimo's worker no longer holds {old}"
        script = script.replace(old, new)
    return assets | {worker: (packing.template("worker.js") + script).encode()}
