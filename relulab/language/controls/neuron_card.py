"""What a neuron fires on and what it writes, in the model's own writing."""

from relulab.kit import page
from relulab.language.controls.scene import Scene
from relulab.language.features import firing
from relulab.language.views import feature_cards


def neuron_card(scene: Scene, layer: int, index: int) -> str:
    model, sample, neurons = scene.model, firing.writing(scene.model), firing.Units(layer)
    found = firing.examples(model, sample, neurons, index)
    writes = firing.tokens_written(model, sample, neurons.direction(model, index))
    return page.stack(
        feature_cards.strongest_texts(model, found, 5),
        feature_cards.written_tokens(model, writes),
        page.folded("Where these texts come from", page.small(feature_cards.OWN_WRITING)),
    )
