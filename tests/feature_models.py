"""A tiny random GPT-2 whose tokens are bytes, and features of it."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import relulab
from relulab import corpus
from relulab.nets.public import inner

FROZEN = Path(__file__).parent / "frozen" / "features"
# Beside the tests' own folders, since a record does not keep a way that leads into the user's home.
_COPY = tempfile.TemporaryDirectory()
MODEL = shutil.copytree(FROZEN / "model", Path(_COPY.name, "model"))
TEXTS = [text for text, _ in corpus.parse(corpus.bundled())[:30]]


@cache
def tiny():
    return relulab.load_language_model(MODEL)


@cache
def trained():
    return relulab.train_features(tiny(), 1, texts=TEXTS, latents=48, top_k=6)


def parts():
    """The model and the study, as the lab has them."""
    return inner(tiny()), trained()._study
