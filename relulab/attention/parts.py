"""Moved to relulab.nets."""

from relulab.nets.parts import *  # noqa: F403
