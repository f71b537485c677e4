"""What every site shares: Pyodide and the packages. It is made once, and kept in the cache."""

import json
import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import platformdirs
from filelock import FileLock

from relulab.kit import assets
from relulab.site import fetching, licences, packing, scratch
from relulab.site.finders import bundle_of
from relulab.site.packing import Files

# What a start needs, by the names under which templates/worker.js asks for it. The worker's own script comes first.
DOWNLOADS = {
    "worker": "worker.bin",
    "pyodide.asm.wasm": "python.bin",
    "python_stdlib.zip": "library.bin",
    "packages": "numpy.bin",
}
# Fetched when the first of its packages is imported.
_ON_IMPORT = {"bs4": ("bs4", "soupsieve", "typing_extensions"), "autograd": ("autograd",)}
# By the names under which Python asks for them.
ON_DEMAND = {bundle_of(name): f"{name}.bin" for name in _ON_IMPORT} | {"products": "products.bin"}
_PRODUCTS = "@tensorflow/tfjs-backend-wasm"

# The lab's layout is made for these. Each is a family, a weight, and its package's name.
FONTS = (("PT Sans", 400, "pt-sans"), ("PT Sans", 700, "pt-sans"), ("Fira Mono", 400, "fira-mono"))


def cache_folder() -> Path:
    folder = Path(os.environ.get("RELULAB_CACHE") or platformdirs.user_cache_dir("relulab"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _worker() -> str:
    return assets.linked(packing.TEMPLATES / "worker.js")


def cached_runtime(say: Callable[[str], None]) -> Path:
    """A folder with `public/` for the site, `pyodide/` for compiling, and the packages' `licences/`."""
    recipe = [*sorted(fetching.PINS.iterdir()), Path(__file__), Path(packing.__file__)]
    contents = [path.read_bytes() for path in (*recipe, packing.TEMPLATES / "compile.mjs")]
    cache = cache_folder()
    folder = cache / f"runtime-{packing.fingerprint(b''.join([*contents, _worker().encode()]))}"
    with FileLock(cache / "runtime.lock"):
        if not folder.is_dir():
            with scratch.folder(cache) as downloads:
                _make(downloads, downloads / "runtime", say)
                (downloads / "runtime").rename(folder)
    return folder


def _make(downloads: Path, folder: Path, say: Callable[[str], None]) -> None:
    say("Fetching Python for the browser, and its packages. Later builds find them in the cache.")
    from_npm = {name: fetching.npm_package(name, downloads) for name in fetching.NPM}
    pyodide = from_npm.pop("pyodide")
    wheels = {path.name: packing.unzipped(path.read_bytes()) for path in fetching.wheels(downloads)}
    packing.write_folder(folder / "pyodide", pyodide)
    named = {" ".join(name.split("-")[:2]): files for name, files in wheels.items()}
    named |= {
        f"{name.lstrip('@').replace('/', ' ')} {fetching.NPM[name]['version']}": from_npm[name] for name in from_npm
    }
    texts = {name: licences.in_package(files) for name, files in named.items()}
    packing.write_folder(folder / "licences", {name: text for name, text in texts.items() if text})

    say("Compiling them.")
    library = packing.compiled(_used(packing.unzipped(pyodide["python_stdlib.zip"])), folder / "pyodide")
    packages = packing.compiled(
        _used({name: each[name] for each in wheels.values() for name in each}), folder / "pyodide"
    )
    public = {
        f"{first}.bin": packing.bundled({name: packages.pop(name) for name in list(packages) if name.startswith(group)})
        for first, group in _ON_IMPORT.items()
    }
    public[ON_DEMAND["products"]] = from_npm[_PRODUCTS]["wasm-out/tfjs-backend-wasm-simd.wasm"]
    tokenizers = from_npm["@huggingface/tokenizers"]["dist/tokenizers.min.cjs"].decode()
    script = f"function loadTokenizers(module) {{\n{tokenizers}\nreturn module.exports; }}\n{_worker()};"
    contents = pyodide | {
        "worker": worker_script(folder / "pyodide", script),
        "python_stdlib.zip": packing.zipped(library),
        "packages": packing.bundled(packages),
    }
    public |= {file: contents[name] for name, file in DOWNLOADS.items()}
    fonts = {
        f"{name}-{weight}.woff2": from_npm[f"@fontsource/{name}"][f"files/{name}-latin-{weight}-normal.woff2"]
        for _, weight, name in FONTS
    }
    compressed = {file: packing.compressed(content) for file, content in public.items()}
    packing.write_folder(
        folder / "public",
        compressed | fonts | {"worker.js": contents["worker"], "editor.js": _editor(from_npm["codemirror"])},
    )


def _editor(files: Files) -> bytes:
    """CodeMirror with Python's colouring, as one script that brings its style."""
    style = json.dumps(files["lib/codemirror.css"].decode())
    styling = f'document.head.append(Object.assign(document.createElement("style"), {{ textContent: {style} }}));'
    return b"\n".join([files["lib/codemirror.js"], files["mode/python/python.js"], styling.encode()])


def worker_script(pyodide: Path, script: str) -> bytes:
    """One module, which imports nothing."""
    info = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    own = f"const PYODIDE_INFO = {json.dumps(info)};\n{script}".encode()
    module, loader = ((pyodide / name).read_bytes() for name in ("pyodide.asm.mjs", "pyodide.js"))
    return b"\n".join([module, b"{", loader.partition(b"//# sourceMappingURL")[0], b"}", b"{", own, b"}"])


def _used(files: Files) -> Files:
    lines = (fetching.PINS / "unused.txt").read_text(encoding="utf-8").splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    return {name: files[name] for name in files if not any(fnmatchcase(name, pattern) for pattern in patterns)}
