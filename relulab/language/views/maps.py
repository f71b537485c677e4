"""A pair of texts, and the words that go with its patching maps."""

from collections.abc import Sequence

from relulab.kit import numbers, page
from relulab.language.maps import holding
from relulab.nets.models import Model
from relulab.nets.pairs import Pair
from relulab.nets.patching import Patched
from relulab.nets.views import head_map, largest, place_map, token


def pair_table(model: Model, pairs: Sequence[Pair], found: Patched) -> str:
    first = pairs[0]

    def marked(ids: tuple[int, ...], others: tuple[int, ...]) -> str:
        names = (token(model.token(each)) for each in ids[1:])
        return " ".join(
            name if one == other else f"<mark>{name}</mark>"
            for name, one, other in zip(names, ids[1:], others[1:], strict=True)
        )

    answers = f"{token(model.token(first.right))} over {token(model.token(first.wrong))}"
    lead = f"logit difference: {answers}" if len(pairs) == 1 else f"mean logit difference, here {answers}"
    rows = [
        ["clean", marked(first.clean, first.corrupted), page.signed(found.clean_lead)],
        ["corrupted", marked(first.corrupted, first.clean), page.signed(found.corrupted_lead)],
    ]
    title = "the pair" if len(pairs) == 1 else f"the first of {len(pairs)} pairs"
    return page.named("pair", page.table(["", title, lead], rows, "rl-prose rl-short"))


def of_stream(tokens: Sequence[str], found: Patched) -> str:
    is_done, arrives = holding(found)
    if not is_done:
        said = page.note(
            "<b>The model does not do this task.</b> The clean text should favour the right answer, and more than the "
            "corrupted one does. The maps show only where the difference between the texts travels.",
            warning=True,
        )
    elif arrives is None:
        said = "Entering the last layer, the last place still holds less than half of the difference."
    else:
        said = f"From <b>layer {arrives}</b> on, the last place holds at least half of the difference."
    return place_map("stream-map", "The stream entering a layer", found.effects, tokens) + page.named("held", said)


def of_heads(found: Patched) -> str:
    (head,) = largest(found.effects, 1)
    said = f"Head <b>{head}</b> has the largest effect, {numbers.signed(found.effects[head])}."
    scale = max(0.1, abs(found.effects[head]))
    return head_map("head-map", "A head's output, at all places", found.effects, scale) + page.named("top-head", said)


def of_mlps(tokens: Sequence[str], found: Patched) -> str:
    ((layer, place),) = largest(found.effects, 1)
    effect = numbers.signed(found.effects[layer, place])
    said = f"<b>MLP {layer}</b> at {token(tokens[place])} has the largest effect, {effect}."
    return place_map("mlp-map", "An MLP's neurons", found.effects, tokens) + page.named("top-mlp", said)
