"""The part of relulab that a browser gets: the modules that the labs import, and the files that those read.

Nothing else is packed, so a stray file in the package's folder is never published.
"""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

import relulab
from relulab.kit import assets
from relulab.labs import LABS
from relulab.site.packing import Files

_HOME = Path(relulab.__file__).parent.parent
_READ_BY_MODULES = ("relulab/corpus/SMSSpamCollection.gz", "relulab/corpus/withheld.tsv")
SHOWN_AS_SOURCE = (
    *("relulab/circles/network.py", "relulab/text/network/module.py", "relulab/text/network/loop.py"),
    *(f"relulab/course/exercises/{lab.name}.py" for lab in LABS),
)


def files_for(scripts: Iterable[str]) -> Files:
    files = {name: (_HOME / name).read_bytes() for name in _READ_BY_MODULES}
    files |= {path.relative_to(assets.KIT.parents[1]).as_posix(): path.read_bytes() for path in assets.style_files()}
    unread: list[str | bytes] = ["import relulab.site.in_browser", *scripts]
    while unread:
        for name in _imported_files(unread.pop()):
            if name not in files and (_HOME / name).is_file():
                files[name] = (_HOME / name).read_bytes()
                unread.append(files[name])
    return files


def _imported_files(code: str | bytes) -> Iterator[str]:
    """Every file of relulab that these imports could mean, also those inside functions."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                for end in range(1, len(parts) + 1) if parts[0] == "relulab" else ():
                    yield from ("/".join(parts[:end]) + ending for ending in (".py", "/__init__.py"))
