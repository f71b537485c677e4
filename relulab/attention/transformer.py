"""Moved to relulab.nets."""

from relulab.nets.transformer import *  # noqa: F403
