"""A run as the bytes of its three files."""

import io
from typing import Any

import msgspec

from relulab.kit.records import sha256
from relulab.text.results import schema
from relulab.text.results.schema import ACTIVATIONS_FILE, INTERPRETATION_FILE, RESULTS_FILE
from relulab.text.settings import changed_fields

_A_ROW_A_LINE = {"records", "examples", "ablations", "history", "fixed_split_initialization_sweep"}


def encode(archives: schema.Archives) -> dict[str, bytes]:
    """Each file's bytes, by name."""
    results, activations = to_json(archives.results), to_json(archives.activations)
    interpretation = msgspec.structs.replace(
        archives.interpretation,
        results=schema.FileHash(sha256(results)),
        activation_archive=schema.FileHash(sha256(activations)),
    )
    return {RESULTS_FILE: results, ACTIVATIONS_FILE: activations, INTERPRETATION_FILE: to_json(interpretation)}


def fields_of(archive: msgspec.Struct) -> dict[str, Any]:
    fields = {name: value for name, value in msgspec.structs.asdict(archive).items() if value is not msgspec.UNSET}
    if "imported" in fields:  # the usual values of the other settings say nothing of how it was trained
        fields["settings"] = changed_fields(fields["settings"])
    elif "settings" in fields and fields["settings"].label_threshold is None:  # so that a run keeps its bytes and hash
        fields["settings"] = msgspec.structs.asdict(fields["settings"])
        del fields["settings"]["label_threshold"]
    return fields


def to_json(archive: msgspec.Struct) -> bytes:
    """A field a line, and a row a line in the long lists, so that grep and diff work on the file."""
    as_bytes = msgspec.json.Encoder(order="deterministic" if getattr(archive, "imported", None) else None).encode
    file = io.BytesIO()  # written piece by piece, since joining would hold a large sweep several times over
    for number, (name, value) in enumerate(fields_of(archive).items()):
        file.write(b"%b\n%b: " % (b"," if number else b"{", as_bytes(name)))
        if name in _A_ROW_A_LINE and value:
            file.writelines(b"%b\n%b" % (b"," if at else b"[", as_bytes(row)) for at, row in enumerate(value))
            file.write(b"\n]")
        else:
            file.write(as_bytes(value))
    file.write(b"\n}\n")
    content = file.getvalue()
    for line_break in "\x85\u2028\u2029":  # JSON allows these bare, but many tools end a line at them
        content = content.replace(line_break.encode(), b"\\u%04x" % ord(line_break))
    return content
