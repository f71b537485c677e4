"""The evidence about a set of features, in words and as a picture. The lab, the report and the terminal share it."""

import numpy as np

from relulab.kit import charts, numbers, page
from relulab.language.features import trust
from relulab.language.features.study import Study
from relulab.language.features.trust import Losses, Trust


def _whole(share: float) -> str:
    return numbers.percent(share, 0)


def description(study: Study) -> str:
    """Plain text."""
    layer, latents, top_k, _ = study.settings
    where = "that leaves the last layer" if study.is_after_last_layer else f"that enters layer {layer}"
    texts = "the model's own writing" if study.is_own_writing else "the texts that were given"
    return (
        f"{numbers.counted(latents, 'latent')}, of which at most {top_k} fire at a token, on the stream {where} of "
        f"{study.model}. They were trained on {study.texts.training.tokens:,} tokens of {texts}."
    )


def _doubt(found: Trust, name: str) -> str:
    if name == "dead":
        return f"{numbers.percent(found.dead_share)} of the latents are dead"
    if name == "seed":
        return f"another seed finds only {numbers.percent(found.found_again_share)} of the features again"
    if found.prose.recovered is None:
        return "on prose of another kind there is too little loss to recover"
    return f"on prose of another kind they recover only {numbers.percent(found.prose.recovered)}"


def verdict(found: Trust) -> str:
    """Plain text."""
    if (share := found.held_out.recovered) is None:
        return (
            "Unclear. With this stream replaced by its mean, the model's loss rises by less than "
            f"{trust.LEAST_GAP}, so there is too little to recover."
        )
    recovered = f"On held-out text the features recover {numbers.percent(share)} of the loss"
    if found.verdict == "poor":
        return f"No. {recovered}, which is under {_whole(trust.ENOUGH)}. Much of what the model uses is not in them."
    if found.verdict == "partial":
        return f"In part. {recovered}. But {numbers.joined([_doubt(found, name) for name in found.doubts])}."
    return (
        f"Yes, as far as these tests go. {recovered}, and they also hold up on other prose. Few latents are dead, and "
        "another seed finds at least half of the features again."
    )


def _recovered(losses: Losses) -> str:
    return "too little to tell" if losses.recovered is None else numbers.percent(losses.recovered)


def summary(study: Study) -> list[str]:
    """For a terminal."""
    found = study.trust
    lines = [description(study), "", f"{'The loss':<24}{'own':>8}{'rebuilt':>10}{'mean':>8}   recovered"]
    for name, each in (("on held-out text", found.held_out), ("on other prose", found.prose)):
        lines.append(f"{name:<24}{each.own:>8.2f}{each.rebuilt:>10.2f}{each.mean:>8.2f}   {_recovered(each)}")
    return [
        *lines,
        "",
        f"Dead latents: {found.dead:,} ({numbers.percent(found.dead_share)})",
        f"Found again by another seed: {found.found_again:,} ({numbers.percent(found.found_again_share)})",
        "",
        f"Can you trust them? {verdict(found)}",
    ]


def _losses(name: str, title: str, losses: Losses, highest: float, enough: float) -> str:
    named = (
        ("the model's own stream", losses.own),
        ("the rebuilt stream", losses.rebuilt),
        ("the mean stream", losses.mean),
    )
    bars = [
        charts.Bar(words, loss, numbers.fixed(loss), classes="rl-positive" if at == 1 else "rl-muted", bold=at == 1)
        for at, (words, loss) in enumerate(named)
    ]
    return page.stack(
        page.heading(title),
        charts.bar_chart(name, bars, (0, highest), f"The loss on {losses.tokens:,} tokens, with"),
        f"Recovered: <b>{page.escape(_recovered(losses))}</b>. The verdict asks for {_whole(enough)}.",
    )


def evidence(study: Study) -> str:
    found = study.trust
    highest = max(*found.held_out[:3], *found.prose[:3])
    edges = np.linspace(0, 1, 21)
    counts = np.histogram(np.clip(study.cosines, 0, 1), edges)[0]
    is_same = edges[:-1] >= trust.SAME - 1e-9
    series = [
        charts.Series((counts * ~is_same).tolist(), "rl-muted", "not found"),
        charts.Series((counts * is_same).tolist(), "rl-positive", "found again"),
    ]
    again = (
        f"A second autoencoder learned from the same texts with another seed. For <b>{found.found_again:,}</b> of the "
        f"{found.latents - found.dead:,} live latents ({page.percent(found.found_again_share)}), it has a direction "
        f"with a cosine of {trust.SAME} or more, where 1 is the same direction. The others may be accidents of "
        f"training. The verdict asks for {_whole(trust.MOST_FOUND_AGAIN)}."
    )
    dead = (
        f"<b>{found.dead:,}</b> of {found.latents:,} ({page.percent(found.dead_share)}) fire at no token of the "
        f"training texts. Such latents are called dead. The verdict asks for under {_whole(trust.FEW_DEAD)}."
    )
    titles = "cosine with the other seed's nearest direction", "latents"
    return page.stack(
        page.finding("trust-verdict", page.escape(verdict(found))),
        page.columns(
            _losses("held-out-loss", "On held-out text", found.held_out, highest, trust.ENOUGH),
            _losses("prose-loss", "On stories, letters and recipes", found.prose, highest, trust.ENOUGH_ON_PROSE),
        ),
        page.columns(
            page.stack(page.heading("Does another seed agree?") + again, page.heading("Are latents wasted?") + dead),
            charts.histogram(
                "cosines", series, edges.tolist(), titles, f"{found.found_again} latents are found again."
            ),
        ),
        page.small(
            "The loss is the model's mean surprise at the next token, in nats. The share recovered is (mean − rebuilt) "
            "/ (mean − own). Explained variance is not shown, because one direction can hold most of a stream's "
            "variance. None of these tests shows that a feature means what you read into it."
        ),
    )
