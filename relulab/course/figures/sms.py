from dataclasses import replace

from relulab.errors import RelulabError
from relulab.text.analysis import ceiling as ceilings
from relulab.text.analysis import homework
from relulab.text.analysis.flipping import fewest_words
from relulab.text.analysis.interventions import effect_on_split
from relulab.text.analysis.linearity import linearity
from relulab.text.controls.scene import Scene
from relulab.text.network.metrics import Metrics
from relulab.text.settings import Settings


def _word(scene: Scene, word: str) -> int:
    if word not in (position := scene.subject.vocabulary.position):
        raise RelulabError(f"This model does not count the word {word!r}.")
    return position[word]


def _metrics(scene: Scene) -> Metrics:
    return scene.subject.metrics(scene.split)


def is_shipped_run(scene: Scene) -> bool:
    return replace(scene, state=type(scene.state)()).run.settings == Settings(sweep=scene.run.settings.sweep)


def count(scene: Scene, word: str) -> int:
    return int(scene.counts[0, _word(scene, word)])


def weight(scene: Scene, neuron: int, word: str) -> float:
    return scene.subject.network.read[neuron, _word(scene, word)]


def bias(scene: Scene, neuron: int) -> float:
    return scene.subject.network.hidden_bias[neuron]


def writes(scene: Scene, neuron: int) -> float:
    return scene.subject.network.write[neuron]


def output_bias(scene: Scene) -> float:
    return scene.subject.network.output_bias.item()


def weighted_sum(scene: Scene, neuron: int) -> float:
    return scene.before.preactivations[0, neuron]


def activation(scene: Scene, neuron: int) -> float:
    return scene.before.activations[0, neuron]


def score(scene: Scene) -> float:
    return scene.before.logit.item()


def called(scene: Scene) -> str:
    return scene.subject.class_names[score(scene) > 0]


def score_after(scene: Scene) -> float:
    return scene.subject.run(scene.counts, scene.intervention.on(scene.subject, [scene.text])).logit.item()


def right(scene: Scene) -> int:
    return _metrics(scene).correct


def caught(scene: Scene) -> int:
    return _metrics(scene).true_positives


def missed(scene: Scene) -> int:
    return _metrics(scene).false_negatives


def false_alarms(scene: Scene) -> int:
    return _metrics(scene).false_positives


def messages(scene: Scene) -> int:
    return _metrics(scene).count


def loss(scene: Scene) -> float:
    return _metrics(scene).cross_entropy


def loss_after(scene: Scene) -> float:
    return effect_on_split(scene.subject, scene.split, scene.intervention).after.cross_entropy


def changed(scene: Scene) -> int:
    return len(effect_on_split(scene.subject, scene.split, scene.intervention).changed)


def ceiling(scene: Scene) -> int:
    return ceilings.ceiling(scene.split).correct


def seen_in_training(scene: Scene) -> int:
    return sum(scene.subject.train.occurrences(scene.subject.vocabulary.bag(scene.text)))


def holding(scene: Scene, word: str, label: int) -> int:
    return int(scene.subject.train.holding[label, _word(scene, word)])


def credit(scene: Scene, word: str) -> float:
    return scene.credit[_word(scene, word)]


def all_credit(scene: Scene) -> float:
    return float(scene.credit.sum())


def top_word(scene: Scene) -> str:
    return scene.subject.vocabulary.words[scene.credit.argmax()]


def fewest_to_remove(scene: Scene) -> int:
    """Zero if no way was found."""
    change = fewest_words(scene.subject.network, scene.subject.vocabulary, scene.text, removing=True)
    return len(change.words) if change else 0


def right_without_neurons(scene: Scene) -> int:
    return linearity(scene.subject).regression.correct


def census_size(scene: Scene) -> int:
    homework.for_paper(scene.census)
    return scene.run.settings.sweep or 0


def _assignment(scene: Scene) -> homework.Assignment | None:
    return None if scene.state.seed is None else homework.assignment(homework.for_paper(scene.census), scene.seed)


def gives_clear_answers(scene: Scene) -> bool:
    return _assignment(scene) is not None


def _suiting(scene: Scene) -> homework.Assignment:
    if (found := _assignment(scene)) is None:
        raise RelulabError(f"Seed {scene.seed} of this run gives no clear answers.")
    return found


def clear_message(scene: Scene) -> str:
    return _suiting(scene).message


def leading_neuron(scene: Scene) -> int:
    return _suiting(scene).neuron


def disputed_message(scene: Scene) -> str:
    return _suiting(scene).disputed
