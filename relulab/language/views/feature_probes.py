"""The probes' scores by layer, and what removing one's direction does."""

from relulab.kit import charts, numbers, page
from relulab.language.features import probes
from relulab.language.features.probes import Labelled, Probes, Removal


def stream_name(layer: int, layers: int) -> str:
    return "after the last layer" if layer == layers else f"entering layer {layer}"


def scores(found: Probes, layer: int) -> str:
    last = len(found.layers) - 1

    def bar(name: str, score: float, classes: str, bold: bool = False) -> charts.Bar:
        return charts.Bar(name, score, page.percent(score), classes=classes, bold=bold)

    bars = [bar(stream_name(at, last), each.score, "rl-positive", at == layer) for at, each in enumerate(found.layers)]
    bars.append(bar("word counts", found.counts, "rl-muted"))
    bars.append(bar("shuffled labels", float(found.layers[layer].shuffled.mean()), "rl-muted"))
    return charts.bar_chart("probe-scores", bars, (0, 1), "Balanced accuracy on held-out texts")


def verdict(found: Probes, layer: int) -> str:
    probe = found.layers[layer]
    low, high = map(page.percent, probe.luck)
    stream = stream_name(layer, len(found.layers) - 1)
    figures = (
        f"On the stream {stream}, the probe scores <b>{page.percent(probe.score)}</b>. "
        f"Word counts score {page.percent(found.counts)}, and {probes.SHUFFLES} shuffles of the labels {low} to {high}."
    )
    judged = {
        "nothing": "The probe does little or no better than guessing.",
        "unclear": "Luck reaches that score, so it is unclear whether the class is there.",
        "worse": "The class can be read from the stream, but less well than from the words.",
        "same": "The class can be read from the stream, but about as well from the words alone.",
        "better": "The class can be read from the stream, and better than from the words.",
    }
    return f"{figures} <b>{judged[found.verdict(layer)]}</b>"


def removal(found: Removal, data: Labelled) -> str:
    def row(name: str, label: int | None) -> list[str]:
        own, without, *controls = found.losses(label).tolist()
        spread = f"{numbers.signed(min(controls) - own, 3)} to {numbers.signed(max(controls) - own, 3)}"
        return [name, numbers.fixed(own, 3), f"<b>{numbers.signed(without - own, 3)}</b>", spread]

    rows = [row(page.escape(name), label) for label, name in enumerate(data.class_names)]
    header = ["Texts", "The model's loss", "Change without the direction", f"With {probes.CONTROLS} random directions"]
    judged = {
        "used": "<b>The model uses this direction.</b> Without it, the model predicts these texts clearly worse than "
        "before, and worse than after any equal push in a random direction. That does not show that it uses it for "
        "the class.",
        "not shown": "<b>This does not show that the model uses the direction.</b> Over both classes, its loss rises "
        "not clearly more than with the worst random push, or not at all. What a probe can read need not be "
        "what the model reads.",
    }
    return page.stack(
        page.table(header, [*rows, row("both", None)], "rl-short"), page.named("use", judged[found.verdict])
    )
