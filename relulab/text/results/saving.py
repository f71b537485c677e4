"""Writing a run so that no failure can damage the one that was there."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from relulab.errors import ArchiveError
from relulab.text.results import schema
from relulab.text.results.reading import holds_run, read_archives, sha256
from relulab.text.results.schema import ACTIVATIONS_FILE, FILES, INTERPRETATION_FILE, RESULTS_FILE
from relulab.text.settings import changed_fields

if TYPE_CHECKING:
    from relulab.text.results.run import Run

RUNS_FOLDER = "runs"
_A_ROW_A_LINE = {"records", "examples", "ablations", "history", "fixed_split_initialization_sweep"}


def encode(archives: schema.Archives) -> dict[str, bytes]:
    """Each file's bytes, by name."""
    results, activations = _to_json(archives.results), _to_json(archives.activations)
    interpretation = msgspec.structs.replace(
        archives.interpretation,
        results=schema.FileHash(sha256(results)),
        activation_archive=schema.FileHash(sha256(activations)),
    )
    return {
        RESULTS_FILE: results,
        ACTIVATIONS_FILE: activations,
        INTERPRETATION_FILE: _to_json(interpretation),
    }


def _to_json(archive: msgspec.Struct) -> bytes:
    """A field a line, and a row a line in the long lists, so that grep and diff work on the file."""
    to_json = msgspec.json.Encoder().encode
    fields = []
    for name, value in msgspec.structs.asdict(archive).items():
        body = b"[\n%b\n]" % b",\n".join(map(to_json, value)) if name in _A_ROW_A_LINE and value else to_json(value)
        fields.append(b"%b: %b" % (to_json(name), body))
    content = b"{\n%b\n}\n" % b",\n".join(fields)
    for line_break in "\x85\u2028\u2029":  # JSON allows these bare, but many tools end a line at them
        content = content.replace(line_break.encode(), b"\\u%04x" % ord(line_break))
    return content


def run_name(results: schema.Results) -> str:
    """Such as `epochs40-seed42-hidden4-1a2b3c4d`. The id at the end covers all settings and the data."""
    settings = results.settings
    parts = [Path(settings.data).stem] if settings.data else []
    parts += [f"epochs{settings.epochs}", f"seed{settings.seed}"]
    if changed_fields(settings).keys() & {"words", "top_words"}:
        parts.append(f"words{len(results.vocabulary)}")
    if "hidden" in changed_fields(settings):
        parts.append(f"hidden{settings.hidden}")
    return "-".join(re.sub(r"\W+", "_", part)[:30] for part in [*parts, results.run_id[:8]])


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written, without leaving anything behind."""
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ArchiveError(f"{folder} cannot be written ({error.strerror}). Choose another folder.") from None


def save_run(run: "Run", folder: str | os.PathLike[str] = ".") -> Path | None:
    """Write the run's three files. A different run in the folder first moves under `runs/`: returns where."""
    folder, contents = Path(folder), encode(run.archives)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as staging_name:
            # All that can fill the disk happens here, before anything in the folder is touched.
            new, earlier = Path(staging_name, "new"), Path(staging_name, "earlier")
            new.mkdir()
            earlier.mkdir()
            for name in FILES:
                _write_to_disk(new / name, contents[name])
                if (folder / name).exists():
                    _write_to_disk(earlier / name, (folder / name).read_bytes())
                    for copy in (earlier, new):  # a run that was made private stays private
                        shutil.copymode(folder / name, copy / name)
            kept_as = _place_for_earlier(folder, run.archives.results.run_id)
            if kept_as:
                kept_as.parent.mkdir(exist_ok=True)
                earlier = earlier.rename(kept_as)
            _swap(folder, new, earlier)
    except OSError as error:
        raise ArchiveError(
            f"The run could not be saved in {folder} ({error.strerror}). Any earlier run is untouched. "
            "Free some space or choose another folder."
        ) from None
    return kept_as


def write_whole(path: Path, content: bytes) -> None:
    """Replace one file completely or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(content)
            return
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=path.parent) as staging:
            _write_to_disk(Path(staging, "new"), content)
            Path(staging, "new").replace(path)
    except OSError as error:
        raise ArchiveError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None


def _write_to_disk(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems report a full disk only now


def _place_for_earlier(folder: Path, new_run_id: str) -> Path | None:
    if not holds_run(folder):
        return None
    try:
        earlier = read_archives(folder).results
    except ArchiveError:
        name = "unreadable"  # it may be another version's run, so it is kept too
    else:
        if earlier.run_id == new_run_id:
            return None
        name = run_name(earlier)
    return next(place for place in _places(folder, name) if not place.exists())


def _places(workspace: Path, name: str) -> Iterator[Path]:
    return (workspace / RUNS_FOLDER / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))


def save_under_runs(run: "Run", workspace: Path) -> Path:
    """Save under `runs/` without changing anything there. A whole copy of this run is used as it is."""
    places = _places(workspace, run_name(run.archives.results))
    while (place := next(places)).exists():
        with suppress(ArchiveError):
            if read_archives(place).results == run.archives.results:
                return place
    save_run(run, place)
    return place


def _swap(folder: Path, new: Path, earlier: Path) -> None:
    """Three renames. If anything interrupts them, the earlier files go back."""
    try:
        for name in FILES:
            (new / name).replace(folder / name)
    except BaseException:
        for name in FILES:
            if (new / name).exists():
                continue  # never swapped
            if (earlier / name).exists():
                (earlier / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
        shutil.rmtree(earlier)
        raise
