"""Moved to relulab.nets."""

from relulab.nets import fetching
from relulab.nets.loading import *  # noqa: F403
from relulab.nets.loading import StoredArrays


def files_of(name, may_download):  # type: ignore  # noqa
    files = fetching.files_of(name, may_download)
    return files.config, files.tokenizer, files.weights


def arrays_in(path):  # type: ignore  # noqa
    return StoredArrays([path])
