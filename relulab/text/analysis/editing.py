"""Weights changed by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from relulab.text.analysis.subject import Subject
from relulab.text.network.model import HAND_CHOSEN, frozen_model

Grid = list[list[float]]


def fits_hand_chosen(subject: Subject) -> bool:
    return subject.model.W.weight.shape == torch.tensor(HAND_CHOSEN["W.weight"]).shape


def with_hand_chosen(subject: Subject) -> Subject:
    return subject.with_model(frozen_model(subject.vocabulary, HAND_CHOSEN))


@dataclass(frozen=True)
class WeightSheet:
    """Some of a model's weights, rounded for editing."""

    start: Subject
    neurons: Sequence[int]
    words: Sequence[int]

    @property
    def grid(self) -> Grid:
        """A row a neuron: its weight for each word, its bias, and its outgoing weight."""
        model = self.start.model
        columns = [model.W.weight[:, list(self.words)], model.W.bias[:, None], model.V.weight.T]
        return (torch.cat(columns, dim=1)[list(self.neurons)].round(decimals=2) + 0.0).tolist()

    @property
    def output_bias(self) -> float:
        return round(self.start.model.V.bias.item(), 2) + 0.0

    def edited(self, grid: Grid, output_bias: float) -> Subject:
        """The model with these values. A weight that was not touched keeps all of its digits."""
        model = frozen_model(self.start.vocabulary, self.start.model.state_dict())
        for neuron, shown, typed in zip(self.neurons, self.grid, grid, strict=True):
            weights = [
                *(model.W.weight[neuron, word] for word in self.words),
                model.W.bias[neuron],
                model.V.weight[0, neuron],
            ]
            for weight, old, new in zip(weights, shown, typed, strict=True):
                if new != old:
                    weight.fill_(new)
        if output_bias != self.output_bias:
            model.V.bias.fill_(output_bias)
        return self.start.with_model(model)
