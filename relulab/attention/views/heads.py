"""Moved to relulab.nets."""

from relulab.nets.views import *  # noqa: F403
