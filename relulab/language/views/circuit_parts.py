"""One part of a circuit on the example, and what it does to cut one edge."""

from collections.abc import Callable, Sequence

import numpy as np

from relulab.kit import numbers, page
from relulab.language.behaviours import Texts
from relulab.language.circuits.evidence import share_of_gap
from relulab.language.circuits.graph import part_named
from relulab.language.circuits.record import Cut, Edge, PartSeen, Record
from relulab.language.views.circuit_words import arrow
from relulab.nets.views import token

STAYS = 0.05  # a lead that moves by less than this share of the gap stays
_READS = {
    "q": "query, and so helps to decide what that head looks for",
    "k": "key, and so helps to decide which places that head finds",
    "v": "value, and so is a part of what that head moves",
}


def pair(texts: Texts) -> str:
    right, wrong = (token(answer.replace(" ", "␣")) for answer in (texts.right, texts.wrong))
    rows = [
        ("clean", page.literal(texts.clean)),
        ("corrupted", page.literal(texts.corrupted)),
        ("answers", f"{right} is right after the clean text, and {wrong} is wrong"),
    ]
    return page.table([], rows, "rl-prose rl-example")


def edge_table(edges: Sequence[Edge], largest: float, name_of: Callable[[Edge], str] = arrow) -> str:
    low = -largest if any(edge.score < 0 for edge in edges) else 0
    rows = [(name_of(edge), page.signed(edge.score), page.bar(edge.score, low, largest)) for edge in edges]
    return page.bar_table(["edge", "score", ""], rows)


def _looks(tokens: Sequence[str], weights: Sequence[float], text: str) -> str:
    shaded = "".join(
        f'<span class="rl-looked-at{" rl-from-here" if at == len(weights) - 1 else ""}" '
        f'style="--share:{45 * weight:.0f}%" title="{weight:.2f}">{token(tokens[at] if at else "start")}</span>'
        for at, weight in enumerate(weights)
    )
    most = int(np.argmax(weights))
    where = token(tokens[most]) if most else "the start, where a head rests when it has nothing to do"
    repeated = f" at place {most}" if most and list(tokens).count(tokens[most]) > 1 else ""
    said = f"On the {text} text it looks most at {where}{repeated} ({page.percent(min(1, weights[most]), 0)})."
    return f'<p>{said}</p><div class="rl-tokens">{shaded}</div>'


def title_of(name: str) -> str:
    return page.heading(f"Head {name}" if part_named(name).kind == "head" else name.upper())


def part_seen(record: Record, seen: PartSeen) -> str:
    example = record.example
    where = "the last token" if seen.place == len(example.clean) - 1 else f"place {seen.place}"
    readers = [edge.target for edge in record.edges if edge.source == seen.name]
    named = numbers.joined(readers if len(readers) <= 4 else [*readers[:3], f"{len(readers) - 3} others"])
    among = (
        "" if "logits" in readers else " It does not write for the logits, so only the pair's own tokens are ranked."
    )
    lists = [
        (name, " &ensp;".join(map(token, each)) or "none")
        for name, each in (("raises", seen.raises), ("lowers", seen.lowers))
    ]
    return page.stack(
        f"On the example it matters most at {where}, {token(example.clean[seen.place])}.",
        _looks(example.clean, seen.looks, "clean") if seen.looks else "",
        _looks(example.corrupted, seen.looks_when_corrupted, "corrupted") if seen.looks_when_corrupted else "",
        f"<p>What it writes is read by {named.replace('logits', 'the logits')}.</p>"
        + page.table([], lists, "rl-prose rl-example")
        + page.small(f"This is its clean output minus its corrupted one, read as the logits would read it.{among}"),
    )


def what_it_carries(edge: Edge) -> str:
    source = {"input": "the embedding gives", "head": f"head {edge.source} writes"}.get(
        part_named(edge.source).kind, f"{edge.source} writes"
    )
    target = part_named(edge.target)
    into = f"head {target.node}'s {_READS[target.role]}" if target.role else edge.target.replace("logits", "the logits")
    return f"It carries what {source} into {into}. Cutting it gives that reader the corrupted text's output instead."


def outcome(record: Record, cut: Cut) -> str:
    """What happens to the whole model's lead: "falls", "stays" or "rises"."""
    if abs(cut.effect) < STAYS * (np.mean(record.search.clean) - np.mean(record.search.corrupted)):
        return "stays"
    return "falls" if cut.effect > 0 else "rises"


def cut_result(record: Record, edge: Edge, cut: Cut) -> str:
    side, moves = record.search, outcome(record, cut)
    before, reach = float(np.mean(side.clean)), max(abs(edge.score), abs(cut.effect), 0.01)
    low, high = (-reach if min(edge.score, cut.effect) < 0 else 0), (reach if max(edge.score, cut.effect) >= 0 else 0)
    rows = [
        (name, page.signed(value), page.bar(value, low, high))
        for name, value in (("its score, an estimate", edge.score), ("its true effect", cut.effect))
    ]
    return page.stack(
        f"With this edge cut, the whole model's logit difference <b>{moves}</b>"
        f"{f' within {STAYS:.0%} of the gap' if moves == 'stays' else ''}: "
        f"from {numbers.signed(before)} to {numbers.signed(before - cut.effect)}.",
        page.bar_table([], rows),
        f"Cut from the circuit alone, it takes the faithfulness from "
        f"{numbers.fixed(share_of_gap(side, side.circuit))} to {numbers.fixed(cut.faithfulness)}.",
        page.small(
            f"These are means over the search's {len(side.pairs):,} pairs. A score comes from gradients, so it can "
            "miss that other parts make up for a loss."
        ),
    )
