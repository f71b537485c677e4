"""The code that trains, read from the file that runs."""

import inspect

from relulab.circles import network
from relulab.kit import page

# Read once, on import: `inspect` can fail when two tabs call it together.
_SOURCE = "\n\n".join(
    [inspect.getsource(network.forward), inspect.getsource(network.backward), inspect.getsource(network.update)]
)


def source() -> str:
    return page.code(_SOURCE)
