"""Pythia-14M and its features, as files that a browser's NumPy can read."""

import io
import json
from collections.abc import Callable

import numpy as np

from relulab.errors import ModelError
from relulab.language.features import supply
from relulab.language.features.study import Study
from relulab.nets import loading
from relulab.site.packing import Files

_PIECE = 2_000_000  # bytes. A browser's Python waits for each, so they are small.


def packed(say: Callable[[str], None], features: Study | None = None) -> Files:
    """By the names under which the lab asks for them. If the model cannot be fetched, the site does without.

    `features` take the place of the usual ones.
    """
    try:
        found = loading.files_of(loading.PYTHIA, may_download=True)
    except ModelError as error:
        if features:
            raise
        say(f"Warning: the site will have the toy transformer, but no real one. {error}")
        return {}
    np.savez(archive := io.BytesIO(), **loading.StoredArrays(found.weights))
    content = archive.getvalue()
    starts = range(0, len(content), _PIECE)
    files = {f"model/{number}": content[start : start + _PIECE] for number, start in enumerate(starts)}
    files["model/config"] = json.dumps({**found.config, "pieces": len(starts)}).encode()
    files["model/tokenizer"] = found.tokenizer[0].read_bytes()
    return files | supply.site_files(loading.load(loading.PYTHIA, may_download=False), say, features)
