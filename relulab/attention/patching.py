"""Moved to relulab.nets."""

from relulab.nets.pairs import *  # noqa: F403
from relulab.nets.patching import *  # noqa: F403
