"""What each part of a circuit does on one pair: where a head looks, and which tokens a part's output favours."""

import numpy as np

from relulab.kit.tasks import Steps, part
from relulab.language.circuits.batches import Batch
from relulab.language.circuits.derivatives import times
from relulab.language.circuits.graph import INPUT, Edges
from relulab.language.circuits.inputs import Checked
from relulab.language.circuits.record import Example, PartSeen
from relulab.language.circuits.running import Run
from relulab.language.circuits.scoring import channels_of
from relulab.nets.models import Model
from relulab.nets.parts import Array, likeliest

_TOKENS, _OWN_TOKENS = 4, 2
_PARTS_AT_A_TIME = 32  # each gets a score for every token


def example_of(model: Model, shown: Checked, edges: Edges) -> Steps[Example]:
    transformer = model.transformer
    batch = yield from part(Batch.of(transformer, [shown.pair]), 0, 0.3)
    clean = yield from part(batch.clean(), 0.3, 0.5)
    run = Run(batch, edges, goes_back=True)
    yield from part(run.forward(), 0.5, 0.6)
    yield from part(run.backward(), 0.6, 0.7)
    length, nodes = len(shown.pair.clean), sorted(run.slopes.keys() - {INPUT})

    def seen(node: int) -> tuple[int, list[tuple[float, ...]], Array]:
        """Its place, its attention on the two texts, and its clean output less its corrupted one."""
        layer, head = run.graph.place_of(node)
        credit = np.abs(np.vecdot(run.slopes[node], run.changes[node])[0])  # (place,)
        from_end, corrupted = int(credit.argmax()) - len(credit), batch.corrupted.layers[layer]
        place = length + from_end
        if run.graph.is_mlp(node):
            return place, [(), ()], (clean.from_mlp[layer] - corrupted.from_mlp)[0, from_end]
        patterns = clean.patterns[layer], corrupted.attention.pattern
        looks = [tuple(round(weight, 3) for weight in each[0, head, from_end, -length:].tolist()) for each in patterns]
        moved = (clean.moved[layer] - corrupted.moved)[0, head, from_end]
        written = batch.blocks[layer].write.weights[:, channels_of(transformer, head)] @ moved
        return place, [each[: place + 1] for each in looks], written

    parts, direct = [], run.graph.sources(edges[run.graph.targets(edges) == run.graph.logits])
    own_tokens = np.unique([*shown.pair.clean[1:], *shown.pair.corrupted[1:], shown.pair.right, shown.pair.wrong])
    for first in range(0, len(nodes), _PARTS_AT_A_TIME):
        some = nodes[first : first + _PARTS_AT_A_TIME]
        places, looks, written = zip(*map(seen, some), strict=True)
        # The final norm's spread would scale all tokens alike, and so leave their order as it is.
        read = batch.final_norm.centred(np.array(written)) * batch.final_norm.scale
        for at, lifts in enumerate(times(read, transformer.unembedding.weights.T)):
            lifts -= lifts.mean()  # what it adds to all tokens alike changes no probability
            # What a part writes only for later parts need not mean a token, and the whole vocabulary then gives noise.
            among, count = (np.arange(len(lifts)), _TOKENS) if some[at] in direct else (own_tokens, _OWN_TOKENS)
            raises, lowers = (
                tuple(model.token(among[best]) for best in likeliest(each[among], count) if each[among[best]] > 0)
                for each in (lifts, -lifts)
            )
            parts.append(
                PartSeen(run.graph.node_names[some[at]], places[at], looks[at][0], looks[at][1], raises, lowers)
            )
        yield 0.7 + 0.3 * len(parts) / len(nodes)
    clean_tokens, corrupted_tokens = (tuple(map(model.token, ids)) for ids in (shown.pair.clean, shown.pair.corrupted))
    return Example(shown.texts, clean_tokens, corrupted_tokens, tuple(parts))
