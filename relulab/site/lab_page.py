"""A lab's page: its first screen as a preview, and the plan by which templates/loader.js starts Python."""

import gzip
import hashlib
import json
import re
from pathlib import Path
from string import Template
from urllib.parse import quote

from pyodide_lock import PackageSpec, PyodideLockSpec
from pyodide_lock.spec import InfoSpec

from relulab.kit import page
from relulab.site import fetching, packing
from relulab.site.first_screen import FirstScreen
from relulab.site.runtime import DOWNLOADS

# The browser itself refuses any request to another host.
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'"
_TYPES = {".mjs": "text/javascript", ".wasm": "application/wasm"}
_PREVIEW_STYLE = page.STYLE + '.rl[data-theme="system"] { color-scheme: inherit; }'


def lab_page(title: str, code: str, screen: FirstScreen, runtime: Path, packages: packing.Files) -> str:
    """`packages` are the site's own downloads that this notebook needs, by their files' names."""
    wide, narrow = (f"<style>{_PREVIEW_STYLE}</style>{html}" for html in screen)
    body = Template(packing.template("lab.html")).substitute(
        title=page.escape(title),
        wide=wide,
        narrow=narrow,
        code=quote(code),
        plan=json.dumps(_plan(title, runtime, packages)).replace("<", "\\u003c"),
        loader=packing.template("loader.js"),
    )
    policy = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    return page.document(title, body, packing.template("site.css"), policy)


def _plan(title: str, runtime: Path, packages: packing.Files) -> dict[str, object]:
    def shared(file: str) -> dict[str, object]:
        return {"address": f"../{runtime.name}/{file}", "size": (runtime / "public" / file).stat().st_size}

    downloads = [
        {"name": name, "type": _TYPES.get(Path(name).suffix, "")} | shared(file) for name, file in DOWNLOADS.items()
    ]
    downloads += [
        {"name": f"{Path(file).stem}.zip", "address": f"../{file}", "size": len(content)}
        for file, content in packages.items()
    ]
    # marimo's own page would block the preview on these, so the loader adds them.
    marimo_page = (runtime / "index.html").read_text(encoding="utf-8")
    (script,) = re.findall(r'<script type="module" crossorigin src="\./(.*?)"', marimo_page)
    links = re.findall(r'<link rel="(modulepreload|stylesheet)" crossorigin href="\./(.*?)"', marimo_page)
    (worker,) = (runtime / "public").glob("assets/worker-*.js")
    return {
        "downloads": downloads,
        "assets": [{"rel": rel} | shared(file) for rel, file in [("modulepreload", script), *links]],
        "script": shared(script)["address"],
        "worker": shared(f"assets/{worker.name}")["address"],
        "lock": _lock(runtime, packages).model_dump_json(),
        "marimo": {
            "mode": "read",
            "filename": "notebook.py",
            "appConfig": {"width": "full", "app_title": title},
            "view": {"showAppCode": False},
        },
    }


def _lock(runtime: Path, packages: packing.Files) -> PyodideLockSpec:
    """marimo loads the package "marimo-base", and with it all that this depends on."""
    own = {Path(file).stem: content for file, content in packages.items()}
    base = (runtime / "public" / DOWNLOADS["marimo-base.zip"]).read_bytes()
    entries = {
        name: PackageSpec(
            name=name,
            version="0",
            file_name=f"{name}.zip",
            install_dir="site",
            sha256=hashlib.sha256(gzip.decompress(content)).hexdigest(),
        )
        for name, content in (own | {"marimo-base": base}).items()
    }
    entries["marimo-base"].depends = list(own)
    info = json.loads((runtime / "pyodide" / "pyodide-lock.json").read_bytes())["info"]
    return PyodideLockSpec(info=InfoSpec(version=fetching.PYODIDE["version"], **info), packages=entries)
