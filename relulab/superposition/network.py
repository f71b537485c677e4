"""The toy model of Elhage et al., "Toy Models of Superposition" (2022), with its backward pass written by hand.

    output = ReLU(WᵀW x + bias)

`W` is (hidden, feature). Each column is the direction in which one feature is written into the hidden space, and the
same direction reads it out again. With more features than dimensions, the directions cannot all be at right angles,
so each feature leaks into the others' outputs. A negative bias and the ReLU cut small leaks off.
"""

from typing import NamedTuple

from relulab.nets.arrays import Array, relu, sum_over_inputs


class Forward(NamedTuple):
    hidden: Array
    preactivations: Array
    output: Array


def forward(W: Array, bias: Array, x: Array, use_relu: bool = True) -> Forward:
    """`x` is one input, (feature,), or many, (feature, input). With many, `W` and `bias` may have a leading seed axis.

    Inputs are the last axis because NumPy is quick along a long last axis. Each seed has its own matrix products,
    so its numbers are the same to the last bit whichever seeds stand beside it.
    """
    return read(W, bias, W @ x, use_relu)


def read(W: Array, bias: Array, hidden: Array, use_relu: bool) -> Forward:
    """The second half of the pass, which steering enters with another hidden point."""
    preactivations = W.mT @ hidden
    preactivations += bias[..., None] if hidden.ndim > 1 else bias
    return Forward(hidden, preactivations, relu(preactivations) if use_relu else preactivations)


def gradients(W: Array, bias: Array, x: Array, costs: Array, use_relu: bool = True) -> tuple[Array, Array]:
    """The slopes at `W` and `bias` of each model's loss, Σ costs · (output − x)².

    `costs` is (feature, input), or has a seed axis too: a feature's importance times an input's weight.
    """
    hidden, preactivations, _ = forward(W, bias, x, use_relu=False)  # (seed, hidden or feature, input)

    # loss = Σ costs · (ReLU(preactivations) − x)². Where the ReLU is on it changes nothing, and where it is off it
    # passes nothing back, so the output itself is never needed.
    d_preactivations = preactivations - x
    d_preactivations *= 2 * costs
    if use_relu:
        d_preactivations *= preactivations > 0
    # preactivations = Wᵀ hidden + bias
    d_bias = sum_over_inputs(d_preactivations)
    d_W_reading = hidden @ d_preactivations.mT
    d_hidden = W @ d_preactivations
    # hidden = W x
    d_W_writing = d_hidden @ x.T
    return d_W_reading + d_W_writing, d_bias
