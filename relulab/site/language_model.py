"""Pythia-14M as files that a browser's NumPy can read."""

import io
import json
from collections.abc import Callable

import numpy as np

from relulab.attention import loading
from relulab.errors import ModelError
from relulab.site.packing import Files

_PIECE = 2_000_000  # bytes. A browser's Python waits for each, so they are small.


def packed(say: Callable[[str], None]) -> Files:
    """By the names under which the lab asks for them. If the model cannot be fetched, the site does without."""
    try:
        config, (tokenizer,), (weights,) = loading.files_of(loading.PYTHIA, may_download=True)
    except ModelError as error:
        say(f"Warning: the site will have the toy transformer, but no real one. {error}")
        return {}
    np.savez(archive := io.BytesIO(), **loading.arrays_in(weights))
    content = archive.getvalue()
    starts = range(0, len(content), _PIECE)
    files = {f"model/{number}": content[start : start + _PIECE] for number, start in enumerate(starts)}
    files["model/config"] = json.dumps({**config, "pieces": len(starts)}).encode()
    return files | {"model/tokenizer": tokenizer.read_bytes()}
