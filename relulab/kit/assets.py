"""The styles and scripts of a page: the kit's own, and all that a package keeps in its `web/` folder."""

import re
from functools import cache
from pathlib import Path

KIT = Path(__file__).resolve().parent
_IMPORT = re.compile(r'(?m)^import (\{[^}]*\}) from "(\.[^"]+)";')
_EXPORT = re.compile(r"(?m)^export (?=(?:async function|function|class|const) (\w+))|^export \{ (\w+) \};")


def brought(ending: str) -> list[Path]:
    """The files that the course and the labs bring."""
    return sorted(KIT.parent.glob(f"*/web/*{ending}"))


def style_files() -> list[Path]:
    return [KIT / "style.css", *brought(".css")]


@cache
def style() -> str:
    return compact("\n".join(path.read_text(encoding="utf-8") for path in style_files()))


def compact(css: str) -> str:
    """Without comments and line breaks, since a page holds its style several times and few hosts compress it."""
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?s)/\*.*?\*/", "", css)).strip()


def script(host: Path) -> str:
    """A page's script, as an expression whose value is what the host's module exports."""
    return linked(*brought(".js"), host)


def linked(*modules: Path) -> str:
    """ES modules and all that they import, as one expression whose value is the exports of the last.

    marimo takes a widget as one text, and some web hosts serve no file as a module. Each module keeps its own scope.
    """
    names: dict[Path, str] = {}
    blocks: list[str] = []

    def add(path: Path) -> str:
        if path not in names:
            source = path.read_text(encoding="utf-8")
            exported = ", ".join(declared or listed for declared, listed in _EXPORT.findall(source))
            body = _IMPORT.sub(lambda found: f"const {found[1]} = {add((path.parent / found[2]).resolve())};", source)
            body = _EXPORT.sub("", body)
            if other := re.search(r"(?m)^(import|export)\b.*", body):
                raise SyntaxError(f"{path.name} may use only named imports and exports, and not: {other[0]}")
            names[path] = f"module{len(names)}"
            blocks.append(f"const {names[path]} = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();\n")
        return names[path]

    *_, last = (add(path.resolve()) for path in modules)
    return f'(() => {{\n"use strict";\n{"".join(blocks)}return {last};\n}})()'
