"""The part of relulab that a browser gets: the modules that the labs import, and the files that those read.

Nothing else is packed, so a stray file in the package's folder is never published.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import relulab
from relulab.kit import assets
from relulab.labs import LABS
from relulab.site import packing
from relulab.site.finders import bundle_of
from relulab.site.in_browser import NOTEBOOKS
from relulab.site.packing import Files

FIRST = "first"  # the bundle that every visit fetches. It holds what the SMS lab's first screen needs.

_HOME = Path(relulab.__file__).parent.parent
_HOST = "import relulab.site.finders, relulab.site.in_browser"
# The course finds these by listing their folders, so no import names them.
_LISTED = ("relulab/course/figures/*.py", "relulab/course/exercises/*.py")
_READ_BY_MODULES = ("relulab/corpus/*.gz", "relulab/corpus/withheld.tsv", "relulab/*/**/shipped/*")
# Pages show some code, so a bundle has its modules' source too. The first, which must be small, has only these.
_SHOWN_AT_FIRST = ("relulab/text/network/module.py", "relulab/text/network/loop.py")


def sources(scripts: Iterable[str]) -> Files:
    """All that these notebooks' scripts can come to need."""
    listed = _matching(_LISTED)
    return _matching(_READ_BY_MODULES) | listed | _imported([_HOST, *scripts, *listed.values()], at_once=False)


def bundles(run: Files, course: Files, pyodide: Path) -> dict[str, Files]:
    """FIRST, and the others by the names under which finders.py asks for them."""
    scripts = {f"{NOTEBOOKS}/{lab.name}.py": lab.script().encode() for lab in LABS}
    code = sources(script.decode() for script in scripts.values())
    needed = _imported([_HOST, scripts[f"{NOTEBOOKS}/{LABS[0].name}.py"]], at_once=True)

    def home_of(name: str) -> str:
        _, package, *rest = Path(name).with_suffix("").parts
        is_first = name in needed or name in scripts or not rest or package in ("kit", "text", "corpus")
        return FIRST if is_first else bundle_of(f"relulab.{package}")

    found: dict[str, Files] = {FIRST: {"relulab/kit/style.css": assets.style().encode()}}
    for name, content in packing.compiled(code | scripts, pyodide).items():
        source = name.removesuffix("c") if name.endswith(".pyc") else name
        bundle = found.setdefault(home := home_of(source), {})
        bundle[name] = content
        if home != FIRST or source in _SHOWN_AT_FIRST:
            bundle[source] = code[source]
    # The run and the lessons lie where an installation has its own. Only the lessons' own file is large.
    found[FIRST] |= _shipped(run | {name: course[name] for name in course if not name.endswith(".json")})
    found[bundle_of("relulab.course")] |= _shipped({name: course[name] for name in course if name.endswith(".json")})
    return found


def _shipped(files: Mapping[str, bytes]) -> Files:
    return {f"relulab/shipped/{name}": content for name, content in files.items()}


def _matching(patterns: Iterable[str]) -> Files:
    paths = (path for pattern in patterns for path in sorted(_HOME.glob(pattern)))
    return {
        path.relative_to(_HOME).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not path.name.startswith(".")
    }


def _imported(codes: Iterable[str | bytes], at_once: bool) -> Files:
    """The files of relulab that this code imports, directly or not. `at_once` leaves out imports inside functions."""
    files: Files = {}
    unread = list(codes)
    while unread:
        tree = ast.parse(unread.pop())
        for name in _named_files(tree.body if at_once else ast.walk(tree)):
            if name not in files and (_HOME / name).is_file():
                files[name] = (_HOME / name).read_bytes()
                unread.append(files[name])
    return files


def _named_files(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Every file of relulab that the imports among these could mean."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                for end in range(1, len(parts) + 1) if parts[0] == "relulab" else ():
                    yield from ("/".join(parts[:end]) + ending for ending in (".py", "/__init__.py"))
