"""The superposition lab's pictures and sentences: plain functions from numbers to HTML."""
