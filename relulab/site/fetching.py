"""Pinned downloads, by `npm` and `pip` as the user has configured them."""

import hashlib
import importlib.util
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

from relulab.errors import RelulabError

PINS = Path(__file__).with_name("pins")
NPM = tomllib.loads((PINS / "npm.toml").read_text(encoding="utf-8"))
PYODIDE = NPM["pyodide"]


def node_program(name: str) -> str:
    """Where `node` or `npm` is."""
    path = shutil.which(name)
    if path is None:
        raise RelulabError(f"Building a site needs {name}, which was not found. Install Node.js 18 or later, with npm.")
    return path


def run(command: list[str | Path], failure: str, remedy: str) -> None:
    """Run a program quietly. If it fails, its first complaint goes between `failure` and `remedy`."""
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        complaints = (line.strip() for line in done.stderr.splitlines() if "error" in line.lower())
        raise RelulabError(f"{failure} ({next(complaints, f'exit code {done.returncode}')[:160]}). {remedy}")


def npm_package(name: str, folder: Path) -> dict[str, bytes]:
    """Its files, by their paths."""
    package = f"{name}@{NPM[name]['version']}"
    run(
        [node_program("npm"), "pack", package, "--ignore-scripts", "--pack-destination", folder],
        f"npm could not fetch {package}",
        "Check the connection and npm's registry, and try again.",
    )
    tarball = folder / f"{re.sub('[@/]', '-', package.lstrip('@'))}.tgz"
    if hashlib.sha256(tarball.read_bytes()).hexdigest() != NPM[name]["sha256"]:
        raise RelulabError(f"The {package} that npm fetched has the wrong hash. Check npm's registry, and try again.")
    with tarfile.open(tarball) as archive:
        return {each.name.partition("/")[2]: file.read() for each in archive if (file := archive.extractfile(each))}


def wheels(folder: Path) -> list[Path]:
    """The browser's builds of the pinned packages. pip checks their hashes."""
    if importlib.util.find_spec("pip") is None:
        raise RelulabError("Building a site needs pip, which this Python lacks. Run `python -m ensurepip` first.")
    pinned = ["--requirement", str(PINS / "wheels.txt"), "--require-hashes", "--no-deps"]
    for_browser = ["--only-binary", ":all:", "--python-version", PYODIDE["python"], "--platform", PYODIDE["platform"]]
    for_browser += ["--platform", "win32"]  # for MarkupSafe: see wheels.txt
    run(
        [sys.executable, "-P", "-m", "pip", "download", "--dest", folder, *pinned, *for_browser],
        "pip could not fetch the browser's packages",
        "Check the connection and pip's index, and try again.",
    )
    return sorted(folder.glob("*.whl"))
