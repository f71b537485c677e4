"""Who wrote an answer. The stream is a sum, and once its spread is known, so is a logit."""

from typing import NamedTuple

import numpy as np

from relulab.kit.store import stored
from relulab.nets.parts import Array, normed
from relulab.nets.transformer import Layer, Transformer, embed


class Shares(NamedTuple):
    """How far each part directly lifts one token's logit above the average token's.

    What a part does through later parts is counted as theirs.
    """

    embedding: float  # of the token and its place
    heads: Array  # (layer, head)
    mlps: Array  # (layer,), or empty
    biases: float  # what is added whatever the text
    average: float  # the average token's logit. Adding the same to every logit changes no probability.

    @property
    def total(self) -> float:
        return float(self.embedding + self.heads.sum() + self.mlps.sum() + self.biases + self.average)


@stored
def _average_row(model: Transformer) -> Array:
    return model.unembedding.weights.mean(axis=0, dtype=np.float64)


def shares_of(model: Transformer, ids: Array, layers: list[Layer], place: int, token: int) -> Shares:
    common = _average_row(model)  # (stream,)
    direction, constant = model.unembedding.weights[token] - common, 0.0
    average = normed(model.final_norm, layers[-1].stream[0, place]) @ common
    if norm := model.final_norm:
        constant = 0.0 if norm.shift is None else direction @ norm.shift
        direction = direction * norm.scale / norm.spread(layers[-1].stream[0, place])
        direction = norm.centred(direction)  # the same as taking each part's own mean away
    heads = [
        ((direction @ block.write.weights).reshape(model.heads, -1) * layer.moved[0, :, place]).sum(axis=-1)
        for block, layer in zip(model.blocks, layers, strict=True)
    ]
    mlps = [layer.from_mlp[0, place] @ direction for layer in layers if layer.from_mlp is not None]
    constant += sum(block.write.bias @ direction for block in model.blocks if block.write.bias is not None)
    embedding = embed(model, ids)[0, place] @ direction
    return Shares(float(embedding), np.array(heads), np.array(mlps), float(constant), float(average))
