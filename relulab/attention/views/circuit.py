"""The heads' scores, the effects of patching, and the circuit."""

from collections.abc import Mapping

import numpy as np

from relulab.attention.circuit import PREVIOUS, Circuit, Measured
from relulab.attention.repeats import Performance
from relulab.attention.toy import PERIODS
from relulab.attention.toy_checks import INDUCTION
from relulab.kit import numbers, page
from relulab.kit.svg import BOLD, LEFT, box, drawing, label, stroke
from relulab.nets.patching import Patched
from relulab.nets.transformer import Head
from relulab.nets.views import head_map, largest, named, token


def score_maps(measured: Measured) -> list[str]:
    titles = {"previous-token": "Previous-token score", "induction": "Induction score"}
    return [head_map(*names, scores, 1) for names, scores in zip(titles.items(), measured.scores, strict=False)]


def loss_map(before: Measured, losses: Mapping[Head, float]) -> str:
    rises = np.full(before.scores.previous.shape, np.nan)
    for head, loss in losses.items():
        rises[head] = loss - before.performance.loss
    return head_map("loss-without", "Rise in loss without the head", rises, max(1, np.abs(np.nan_to_num(rises)).max()))


def patching_verdict(patched: Patched, right: str, wrong: str) -> str:
    said = (
        f"The <i>lead</i> is the logit of {token(right)} minus that of {token(wrong)}. It is "
        f"<b>{numbers.signed(patched.clean_lead)}</b> on the clean text, and "
        f"<b>{numbers.signed(patched.corrupted_lead)}</b> on the corrupted one. "
    )
    (head,) = largest(patched.effects, 1)
    way = "towards the clean lead" if patched.effects[head] > 0 else "further from the clean lead"
    share = page.percent(abs(patched.effects[head]), 0)
    said += f"Head {head} has the largest effect: it moves the lead {way}, by {share} of the gap."
    caveat = " The model does not favour the right answer on the clean text, so this is not how it gets it right."
    return page.named("patching-verdict", said + (caveat if patched.clean_lead <= 0 else ""))


def other_data(period: int, own: Performance, mixed: Performance) -> str:
    """For a toy that was trained on one period, and is measured on them all."""
    return page.named(
        "other-data",
        page.note(
            f"<b>These are not the sequences that the toy was trained on.</b> It met only period {period}, where its "
            f"loss is {numbers.fixed(own.loss)}. This topic mixes periods {PERIODS[0]} to {PERIODS[-1]}, where its "
            f"loss is {numbers.fixed(mixed.loss)}. On one period alone, a head that only counts places would pass for "
            "an induction head."
        ),
    )


def no_circuit(measured: Measured) -> str:
    previous, induction = (numbers.fixed(scores.max()) for scores in measured.scores[:2])
    return page.note(
        f"<b>No induction circuit was found.</b> It takes a head with a previous-token score of at least {PREVIOUS}, "
        f"in a layer before the first head with an induction score of at least {INDUCTION}. The best scores here are "
        f"{previous} and {induction}."
    )


def diagram(circuit: Circuit) -> str:
    scores, (with_them, without) = circuit.before.scores, circuit.induction_scores

    def listed(heads: tuple[Head, ...], values: np.ndarray) -> str:
        best = sorted(heads, key=lambda head: -values[head])
        shown = ",  ".join(f"{head} ({numbers.fixed(values[head])})" for head in best[:3])
        return shown + (f" and {len(best) - 3} more" if len(best) > 3 else "")

    right, without_them = (
        page.percent(each.performance.accuracy, 0) for each in (circuit.before, circuit.induction.after)
    )
    previous, induction = (
        listed(circuit.previous.heads, scores.previous),
        listed(circuit.induction.heads, scores.induction),
    )
    boxes = [
        ("… A B … A", "the text so far", ""),
        ("Previous-token heads", previous, "at B, they note that A came before"),
        ("Induction heads", induction, "at the second A, they find that note and copy B"),
        ("B", f"right {right} of the time", ""),
    ]
    arrows = ["", f"cut: score {numbers.fixed(with_them)} → {numbers.fixed(without)}", f"cut: right {without_them}"]
    parts, top = [], 2
    for number, (title, figures, role) in enumerate(boxes):
        bottom = top + (68 if role else 48)
        parts.append(stroke(box(30, top, 370, bottom), width=1.5, extra='opacity=".6"'))
        parts.append(label(200, top + 15, title, extra=BOLD))
        parts += [label(200, top + 34, figures), label(200, top + 53, role, "rl-muted")]
        if number < len(arrows):
            parts.append(stroke(f"M200 {bottom}v32m-6 -8l6 8l6 -8", width=2))
            parts.append(label(214, bottom + 16, arrows[number], "rl-warn", LEFT))
        top = bottom + 34
    description = f"Previous-token {named(circuit.previous.heads)}, and induction {named(circuit.induction.heads)}."
    return drawing("circuit", (400, top - 18), description, parts, zoom=1.15)


def experiment(circuit: Circuit) -> str:
    before = circuit.before.performance
    rows = [["nothing", numbers.fixed(before.loss), page.percent(before.accuracy, 0), "–"]]
    for title, cut in zip(("the previous-token heads", "the induction heads", "both"), circuit[1:], strict=True):
        loss, accuracy = cut.after.performance
        ends = dict.fromkeys(numbers.fixed(pick(cut.controls)) for pick in (min, max) if cut.controls)
        figures = f"<b>{numbers.fixed(loss)}</b>", page.percent(accuracy, 0), " to ".join(ends) or "too few others"
        rows.append([f"{title} ({len(cut.heads)})", *figures])
    return page.table(["Set to zero", "loss", "right", "loss with as many other heads cut instead"], rows, "rl-short")


def verdict(circuit: Circuit) -> str:
    with_them, without = map(numbers.fixed, circuit.induction_scores)
    link = f"Without the previous-token heads, the induction heads' mean score goes from {with_them} to {without}."
    if circuit.verdict == "unclear":
        return (
            f"<b>The experiment does not confirm this circuit.</b> {link} To confirm it, that score must halve, and "
            "each cut must hurt clearly more than cutting other heads. Other heads may be doing the same job."
        )
    has_controls = any(cut.controls for cut in (circuit.previous, circuit.induction))
    compared = (
        ", and more than each control that was possible"
        if has_controls
        else ". No other heads are left to compare with"
    )
    return f"<b>The experiment confirms the circuit.</b> Each cut raises the loss{compared}. {link}"
