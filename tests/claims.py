"""Checks of the kind "if the page says this, then that holds", which also prove that the page did say it."""

import re


class Claims:
    """`with Claims() as claim:` fails at its end if one of the phrases occurred in none of the texts."""

    def __init__(self):
        self.tried, self.made = set(), set()

    def __call__(self, phrase, text, is_true):
        """Where `text` matches `phrase`, which is a pattern, the claim must be true."""
        self.tried.add(phrase)
        if re.search(phrase, text):
            self.made.add(phrase)
            assert is_true, f"“{phrase}” is not true here: {text}"

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        assert failure or (self.tried and self.tried == self.made), f"never said: {self.tried - self.made}"


def every_claim_is_made(test):
    """For a property test of `(labs, claim, ...)`. Give it an `example` for each phrase."""

    def run(labs):
        with Claims() as claim:
            test(labs, claim)

    return run
