"""What comes next, one place's way through one head, and who wrote the answer."""

from collections.abc import Sequence

import numpy as np

from relulab.attention.following import favoured_by
from relulab.attention.models import Model
from relulab.attention.shares import Shares
from relulab.kit import numbers, page
from relulab.kit.charts import Bar, bar_chart
from relulab.nets.parts import Array, likeliest, softmax
from relulab.nets.transformer import Head, Layer, logits
from relulab.nets.views import largest, strip, token


def next_table(model: Model, before: Array, after: Array | None) -> str:
    chosen = dict.fromkeys([*likeliest(before, 3), *(likeliest(before, 4) if after is None else likeliest(after, 1))])
    rows = []
    for each in chosen:
        chances = page.probability(before[each]), "–" if after is None else page.probability(after[each])
        rows.append([token(model.token(each)), *chances])
    return page.named("next", page.table([page.caption("next token"), "before", "after"], rows))


def one_place(model: Model, tokens: Sequence[str], layers: list[Layer], head: Head, place: int) -> str:
    layer = layers[head.layer]
    queries, pattern, moved = (part[0, head.index] for part in (layer.queries, layer.pattern, layer.moved))
    keys, values = (part[0, head.index // model.transformer.group] for part in (layer.keys, layer.values))
    keys = keys - keys[: place + 1].mean(axis=0)  # what all keys share moves every score alike, and hides the rest
    scores, weights = keys @ queries[place] / keys.shape[-1] ** 0.5, pattern[place]
    shown = sorted(at for at in likeliest(weights, 5) if weights[at] > 0)
    key_scale, value_scale = np.abs(keys[shown]).max(initial=0), np.abs(values[shown]).max(initial=0)
    rows = []
    for at in shown:
        name, weight = f'<span class="rl-muted">{at}</span> {token(tokens[at])}', f"<b>{numbers.fixed(weights[at])}</b>"
        key, value = strip(keys[at], key_scale), strip(values[at], value_scale)
        rows.append([name, key, numbers.signed(scores[at], 1), weight, value])
    favoured = [token(model.token(each)) for each in favoured_by(model, layers, head, place)]
    rest = weights.sum() - weights[shown].sum()
    return page.stack(
        f"<b>1.</b> At {token(tokens[place])}, head {head} makes a <i>query</i>, which says what it looks for. "
        + strip(queries[place], np.abs(queries[place]).max()),
        "<b>2.</b> Each place has a <i>key</i>. The better it matches the query, the higher its score and weight.",
        page.table(["place", "key", "score", "weight", "value"], rows, "rl-short"),
        page.small(f"The other places have a weight of {numbers.fixed(rest)} together." if rest >= 0.005 else ""),
        "<b>3.</b> The head adds up the places' <i>values</i> by those weights, and moves the sum to this place. "
        + strip(moved[place], value_scale),
        f"By itself, that sum most favours {numbers.joined(favoured)}." if favoured else "Here it moves nothing.",
        page.small("A strip is a list of numbers, orange above zero and blue below. Keys are shown less their mean."),
    )


def who_wrote(shares: Shares, name: str) -> str:
    heads = largest(shares.heads, 6)
    parts = [("the embedding", shares.embedding), *((f"head {head}", shares.heads[head]) for head in sorted(heads))]
    others = shares.heads.sum() - sum(shares.heads[head] for head in heads)
    parts += [("the other heads", others)] if shares.heads.size > len(heads) else []
    mlps = sorted(likeliest(np.abs(shares.mlps), 12)) if shares.mlps.size else []
    parts += [(f"MLP {layer}", shares.mlps[layer]) for layer in mlps]
    parts += [("the other MLPs", np.delete(shares.mlps, mlps).sum())] if shares.mlps.size > len(mlps) else []
    parts += [("biases", shares.biases)] if shares.biases else []
    lift = shares.total - shares.average
    bars = [Bar(title, share, numbers.signed(share)) for title, share in parts]
    bars.append(Bar("all together", lift, numbers.signed(lift), bold=True))
    span = min(0, *(bar.end for bar in bars)), max(0, *(bar.end for bar in bars))
    said = (
        f"The shares add up to {numbers.signed(lift)}. With the average token's logit of "
        f"{numbers.signed(shares.average)}, that makes the logit of {token(name)}: "
        f"<b>{numbers.signed(shares.total)}</b>. Each number is rounded, so a last digit can be off."
    )
    title = page.heading(f"Who lifts {token(name)} above the average token")
    return page.stack(title + bar_chart("shares", bars, span), page.named("sum", said))


def after_each_layer(model: Model, streams: Sequence[Array], wanted: int) -> str:
    """`streams` are one place's: the embedding, and then as each layer leaves it."""
    rows = []
    for at, chances in enumerate(softmax(logits(model.transformer, np.stack(streams)))):
        shown = map(page.probability, (chances.max(), chances[wanted]))
        rows.append([f"layer {at - 1}" if at else "the embedding", token(model.token(chances.argmax())), *shown])
    return page.table(["If it stopped after", "it would say", "with", token(model.token(wanted))], rows, "rl-short")
