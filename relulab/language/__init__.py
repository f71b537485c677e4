"""The language lab: a real language model, its neurons, its circuits and its features."""
