"""A run's folder: its three files, one of which holds the hashes of the other two."""

from collections.abc import Callable

import msgspec

from relulab.kit.records import sha256
from relulab.kit.swapping import Layout
from relulab.text.results.schema import ACTIVATIONS_FILE, FILES, INTERPRETATION_FILE, RESULTS_FILE, FileHash


class _Hashes(msgspec.Struct):
    results: FileHash
    activation_archive: FileHash


def _hashes_hold(content: Callable[[str], bytes]) -> bool:
    try:
        hashes = msgspec.json.decode(content(INTERPRETATION_FILE), type=_Hashes)
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return False
    found = sha256(content(RESULTS_FILE)), sha256(content(ACTIVATIONS_FILE))
    return found == (hashes.results.sha256, hashes.activation_archive.sha256)


RUNS = Layout(".saving-", tuple(FILES), _hashes_hold)
