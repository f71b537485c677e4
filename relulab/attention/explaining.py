"""Moved to relulab.nets."""

from relulab.nets.public import *  # noqa: F403
