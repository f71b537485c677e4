"""What a neuron fires on and what it writes, in the model's own writing."""

from relulab.kit import page
from relulab.language.controls.scene import Scene
from relulab.language.features import firing
from relulab.language.pushes import mlp_of
from relulab.language.views import feature_cards


def neuron_card(scene: Scene, layer: int, index: int) -> str:
    model = scene.model
    found = firing.examples(model, firing.writing(model), firing.Units(layer), index)
    writes = firing.tokens_written(model, mlp_of(model, layer).write.weights[:, index])
    return page.stack(
        feature_cards.strongest_texts(model, found, 5),
        feature_cards.written_tokens(model, writes),
        page.folded("Where these texts come from", page.small(feature_cards.OWN_WRITING)),
    )
