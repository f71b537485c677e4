"""The lab's three questions, answered from a few of its own experiments."""

from relulab.kit import numbers, page
from relulab.nets.arrays import Array
from relulab.superposition import geometry
from relulab.superposition.autoencoder_training import AutoencoderTraining
from relulab.superposition.network import forward
from relulab.superposition.packing import loss_without_sharing
from relulab.superposition.settings import ToySetup
from relulab.superposition.training import Model


def why(dense: Model, sparse: Model, setup: ToySetup) -> str:
    """`setup` is that of the sparse model."""
    gain = page.percent(1 - sparse.loss / loss_without_sharing(setup), 0)
    return (
        "<b>Because rare features seldom meet.</b> A dropped feature is an error whenever it is present. A shared "
        "dimension goes wrong mostly when two are present at once. With features always present, the model keeps "
        f"{geometry.kept(dense.W).sum()}. At probability {setup.data.probability:g} it keeps "
        f"{geometry.kept(sparse.W).sum()}, and loses {gain} less than if it kept {setup.hidden}."
    )


def cost(model: Model, alone: Array, together: Array) -> str:
    """`alone` and `together` are inputs with one and with two features."""
    feature = int(alone.argmax())
    clean, corrupted = (numbers.fixed(forward(model.W, model.bias, x).output[feature]) for x in (alone, together))
    others = numbers.named("feature", (together != alone).nonzero()[0])
    return (
        f"<b>Interference, and units that are hard to read.</b> Alone, feature {feature} at {alone[feature]:g} comes "
        f"back as {clean}. With {others} present too, it comes back as {corrupted}. And with more features than "
        "units, some unit must carry several, so you cannot read the model one unit at a time."
    )


def trust(lax: AutoencoderTraining, strict: AutoencoderTraining) -> str:
    def result(trained: AutoencoderTraining) -> str:
        recovery = trained.recovery
        explained, successes = trained.usage.explained.mean(), (recovery.found == recovery.to_find).sum()
        return (
            f"With a penalty of {trained.setup.penalty:g}, it rebuilds {page.percent(explained)} on average, and "
            f"{successes} of {len(trained.seeds)} starts find every feature."
        )

    return (
        f"<b>Not on that evidence alone.</b> {result(lax)} {result(strict)} In a real network nobody knows the true "
        "features. So compare starts, compare with random directions, and test a latent by steering it."
    )
