"""The plain training loop. It trains the model that is saved."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from relulab.errors import RelulabError, SettingsError


def train(
    model: nn.Module,
    train_loader: Iterable[tuple[Tensor, Tensor]],
    epochs: int = 40,
    learning_rate: float = 0.01,
    *,
    after_epoch: Callable[[int], object] | None = None,
) -> list[float]:
    """Train with Adam on binary cross-entropy, and return each epoch's mean loss."""
    _check_schedule(epochs, learning_rate)
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate)
    epoch_losses = []
    for epoch in range(1, epochs + 1):
        loss_sum, message_count = 0.0, 0
        for counts, labels in train_loader:  # (message, word) and (message,)
            # 1. Forget the last batch's gradients.
            optimizer.zero_grad()
            # 2. Forward: one score a message.
            scores = model(counts)
            # 3. Measure how wrong the scores are.
            loss = nn.functional.binary_cross_entropy_with_logits(scores, _checked_labels(labels))
            # 4. Backward: how the loss changes with each weight.
            loss.backward()
            # 5. Move each weight a little, downhill.
            optimizer.step()

            loss_sum += loss.item() * len(labels)
            message_count += len(labels)
        if not message_count:
            raise RelulabError(
                f"The loader gave no batch in epoch {epoch}. A generator runs dry after one pass: "
                "give a DataLoader or a list that is not empty."
            )
        epoch_losses.append(loss_sum / message_count)
        if not math.isfinite(epoch_losses[-1]):
            raise RelulabError(f"Training diverged in epoch {epoch}. Lower the learning rate.")
        if after_epoch:
            after_epoch(epoch)
    return epoch_losses


def _check_schedule(epochs: int, learning_rate: float) -> None:
    if isinstance(epochs, bool) or epochs < 0:
        raise SettingsError(f"`epochs` must be a whole number, 0 or more, not {epochs!r}. Try 40.")
    if isinstance(learning_rate, bool) or not 0 <= learning_rate < math.inf:
        raise SettingsError(f"`learning_rate` must be a finite number, 0 or more, not {learning_rate!r}. Try 0.01.")


def _checked_labels(labels: Tensor) -> Tensor:
    """The labels as floats. Outside 0 to 1 cross-entropy has no lowest value, and torch does not object."""
    labels = labels.float()
    inside = labels.clamp(0, 1)
    if not inside.equal(labels):
        raise RelulabError(
            f"Labels must lie from 0 to 1, but one is {labels[inside != labels][0].item():g}. "
            "Use 1 for the positive class and 0 for the other: for labels of -1 and 1, pass `labels > 0`."
        )
    return labels
