"""Files as the browser gets them: compiled, zipped and compressed."""

import gzip
import hashlib
import io
import json
import zipfile
from pathlib import Path

from relulab.site import fetching, scratch

Files = dict[str, bytes]  # by path, with forward slashes

TEMPLATES = Path(__file__).with_name("templates")


def template(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def read_folder(folder: Path) -> Files:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_folder(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def unzipped(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}


def zipped(files: Files) -> bytes:
    """Not compressed, because the browser inflates a whole download much faster than its Python can."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])  # with no date, so equal files give equal bytes
    return content.getvalue()


def bundled(files: Files) -> bytes:
    """A line of JSON with the sizes, and then the bytes. The worker unpacks this far faster than Python could a zip."""
    names = sorted(files)
    return b"".join(
        [json.dumps({name: len(files[name]) for name in names}).encode(), b"\n", *(files[name] for name in names)]
    )


def compressed(content: bytes, quickly: bool = False) -> bytes:
    """Many hosts compress nothing, so the site does."""
    return gzip.compress(content, 1 if quickly else 9, mtime=0)


def fingerprint(content: bytes) -> str:
    """For a file's name, so that a browser never mixes what it kept of an earlier site with a newer one."""
    return hashlib.sha256(content).hexdigest()[:10]


def compiled(files: Files, pyodide: Path) -> Files:
    """Bytecode suits only the Python that made it, so Pyodide itself compiles, under node."""
    with scratch.folder() as folder:
        archive = folder / "files.zip"
        archive.write_bytes(zipped({name: files[name] for name in files if name.endswith(".py")}))
        fetching.run(
            [fetching.node_program("node"), TEMPLATES / "compile.mjs", pyodide, archive],
            "node could not run Pyodide",
            f"Install Node.js 18 or later, or else delete {pyodide.parent}, and try again.",
        )
        bytecode = unzipped(archive.read_bytes())
    return {name: files[name] for name in files if not name.endswith(".py")} | bytecode
