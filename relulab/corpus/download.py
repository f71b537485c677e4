"""Getting the corpus: from the cache, from UCI, or from the copy in this package."""

import contextlib
import hashlib
import http.client
import io
import lzma
import os
import time
import urllib.request
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import platformdirs

from relulab.corpus import MEMBER, SHA256, bundled
from relulab.errors import DataError

TIMEOUT_SECONDS = 10.0
MAX_BYTES = 5_000_000  # ten times the corpus

_DOWNLOAD_FAILURES = (
    DataError,
    OSError,  # HTTP status, certificate, timeout
    ValueError,  # not an address
    http.client.HTTPException,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,  # an encrypted zip, or an unknown compression
)


def fetch(url: str, offline: bool, say: Callable[[str], None]) -> bytes:
    """The corpus's bytes. Every source has the same hash, so the source cannot change a result."""
    cache = Path(os.environ.get("RELULAB_CACHE") or platformdirs.user_cache_dir("relulab")) / MEMBER
    with contextlib.suppress(OSError):
        if _is_corpus(cached := cache.read_bytes()):
            return cached
    if offline or os.environ.get("RELULAB_OFFLINE", "") not in ("", "0"):
        return bundled()
    try:
        corpus = _unzip(_download(url))
    except _DOWNLOAD_FAILURES as error:
        say(f"The download failed ({error}). Using the bundled copy, which has the same hash.")
        return bundled()
    # The cache only saves time, and a half-written one fails the hash check above.
    with contextlib.suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_bytes(corpus)
    return corpus


def _is_corpus(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


def _download(url: str) -> bytes:
    # urlopen's timeout is for each read. The deadline also stops a server that drips bytes.
    deadline = time.monotonic() + 3 * TIMEOUT_SECONDS
    body = bytearray()
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        while chunk := response.read1(65_536):
            body += chunk
            if len(body) > MAX_BYTES:
                raise DataError(f"the file is larger than {MAX_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise DataError("timed out")
        if len(body) < int(response.headers.get("Content-Length", 0)):
            raise DataError("the file was cut off")
    return bytes(body)


def _unzip(body: bytes) -> bytes:
    if body.lstrip().startswith(b"<"):
        raise DataError("the server sent a web page in place of the file")
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        member = next((name for name in archive.namelist() if Path(name).name == MEMBER), None)
        if member is None:
            raise DataError(f"the zip holds no {MEMBER}")
        with archive.open(member) as unpacked:
            corpus = unpacked.read(MAX_BYTES)
    if not _is_corpus(corpus):
        raise DataError(f"its {MEMBER} has the wrong SHA-256")
    return corpus
