"""A run as one zip file, which is what the lab's “Download this run” gives."""

import io
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from relulab.errors import ArchiveError
from relulab.text.results.schema import FILES

MOST_BYTES = 1_000_000_000  # unpacked


def is_zip(place: Path) -> bool:
    return place.is_file() and (place.suffix.lower() == ".zip" or zipfile.is_zipfile(place))


def zipped(files: Mapping[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()


def unzipped(source: Path | io.BytesIO, name: str, wanted: Collection[str] = FILES) -> dict[str, bytes]:
    """The run's files, also from inside a folder, as when it was unpacked and zipped again."""
    try:
        with zipfile.ZipFile(source) as archive:
            paths = {member: PurePosixPath(member.filename.replace("\\", "/")) for member in archive.infolist()}
            paths = {member: path for member, path in paths.items() if path.name in wanted}
            # A run's folder may hold earlier runs, further down.
            depth = min((len(path.parts) for path in paths.values()), default=0)
            members = [member for member, path in paths.items() if len(path.parts) == depth]
            if len(members) > len(wanted):
                raise ArchiveError(f"{name} holds several runs. Unpack it, and give the folder of one.")
            if missing := sorted(set(wanted) - {paths[member].name for member in members}):
                raise ArchiveError(f"{name} holds no whole run: {missing[0]} is missing. Download the run again.")
            if sum(member.file_size for member in members) > MOST_BYTES:
                raise ArchiveError(
                    f"{name} unpacks to more than {MOST_BYTES / 1e9:g} GB. Unpack it, and give the folder."
                )
            return {paths[member].name: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise ArchiveError(f"{name} cannot be read as a zip ({error}). Download the run again.") from None
