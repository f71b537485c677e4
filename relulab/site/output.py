"""The site's folder is replaced whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relulab.errors import RelulabError
from relulab.site import scratch

CONTENTS = ".relulab-site"  # lists the files that a build wrote, which the next build may delete
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}  # left by looking at a folder


def check_replaceable(folder: Path) -> None:
    if Path.cwd().is_relative_to(folder.resolve()):
        raise RelulabError(f"The site would replace {folder}, which you are in. Give --output a new folder.")
    if folder.exists() and not folder.is_dir():
        raise RelulabError(f"{folder} is a file. Give --output a new or empty folder.")
    listed = (folder / CONTENTS).read_text(encoding="utf-8").splitlines() if (folder / CONTENTS).is_file() else []
    if others := sorted(_files_in(folder) - {CONTENTS, *listed}):
        raise RelulabError(
            f"{folder} holds {others[0]}, which is no part of an earlier site. Move it, or give --output a new folder."
        )


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to write into. It takes the place of `folder` if all goes well."""
    place = folder.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    # Beside its place, because renaming works only within one disk.
    with scratch.folder(place.parent) as beside:
        new, earlier = beside / "new", beside / "earlier"
        new.mkdir()
        yield new
        (new / CONTENTS).write_text("\n".join(sorted(_files_in(new))), encoding="utf-8")
        check_replaceable(folder)  # a build takes a while, and a file may have been put there since
        try:
            if place.exists():
                place.rename(earlier)
            new.rename(place)
        finally:
            if earlier.exists() and not place.exists():
                earlier.rename(place)


def _files_in(folder: Path) -> set[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in files if path.name not in _LITTER}
