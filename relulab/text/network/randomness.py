"""torch's random numbers, without torch and without its global generator. Saved runs depend on these.

torch's CPU generator is the Mersenne Twister, as is NumPy's `RandomState`, whose stream NumPy promises to keep.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from relulab.nets.sparse import Array
from relulab.text.network.weights import Network
from relulab.text.settings import parameter_count

_STATE, _LAG = 624, 397  # a number of the Twister's next state mixes two neighbours and the one this far on


def generator(seed: int) -> np.random.RandomState:
    return np.random.RandomState(seed % 2**32)  # torch ignores the higher bits too


def _draw(source: np.random.RandomState, count: int) -> Array:
    return source.randint(0, 2**32, count, dtype=np.uint32)


def _first_draws(seeds: Sequence[int], count: int) -> Array:
    """(seed, count). Seeding thousands of generators one by one is slow, so this seeds them side by side."""
    if count > _STATE - _LAG:
        return np.stack([_draw(generator(seed), count) for seed in seeds])
    word, near, far = np.array([seed % 2**32 for seed in seeds], dtype=np.uint32), [], []
    for at in range(_LAG + count):
        if at <= count:
            near.append(word)
        if at >= _LAG:
            far.append(word)
        word = 1812433253 * (word ^ word >> 30) + (at + 1)
    mixed = np.array(near[:-1]) & 0x80000000 | np.array(near[1:]) & 0x7FFFFFFF
    draws = np.array(far) ^ mixed >> 1 ^ (mixed & 1) * 0x9908B0DF
    draws ^= draws >> 11
    draws ^= draws << 7 & 0x9D2C5680
    draws ^= draws << 15 & 0xEFC60000
    return (draws ^ draws >> 18).T


def initial_networks(seeds: Sequence[int], word_count: int, hidden: int) -> Network:
    """What `torch.manual_seed(seed)` and then `ReadWriteClassifier(...)` gives, for each seed."""
    uniform = (_first_draws(seeds, parameter_count(word_count, hidden)) & 0xFFFFFF) / 2**24
    # nn.Linear draws its weight and then its bias, uniformly within ±1/sqrt(inputs).
    layers = np.split(2 * uniform - 1, [(word_count + 1) * hidden], axis=1)
    first, second = (
        (layer * np.float32(inputs**-0.5)).astype(np.float32)
        for layer, inputs in zip(layers, (word_count, hidden), strict=True)
    )
    read, hidden_bias = np.split(first, [word_count * hidden], axis=1)
    return Network(read.reshape(len(seeds), hidden, word_count), hidden_bias, second[:, :hidden], second[:, hidden])


def permutation(source: np.random.RandomState, count: int) -> Array:
    """`torch.randperm`: each place in turn swaps with itself or a later one."""
    places, order = np.arange(count - 1), list(range(count))
    for place, other in enumerate((places + _draw(source, count - 1) % (count - places)).tolist()):
        order[place], order[other] = order[other], order[place]
    return np.array(order)


def epoch_orders(message_count: int, seed: int) -> Iterator[Array]:
    """Epoch by epoch, the order of `DataLoader(..., shuffle=True, generator=torch.Generator().manual_seed(seed))`."""
    source = generator(seed)
    while True:
        _draw(source, 2)  # DataLoader first draws a 64-bit seed for its workers,
        yield permutation(source, message_count)
        _draw(source, message_count - 1)  # and last an order that it does not use
