"""A circuit's evidence in plain text, for a page and for a terminal."""

from typing import NamedTuple

from relulab.kit.numbers import counted, fixed, joined, percent, signed
from relulab.language.circuits import evidence as rules
from relulab.language.circuits.evidence import Answer, Estimate, evidence_of
from relulab.language.circuits.record import Edge, Record

CAVEAT = (
    "A circuit explains this contrast between two texts, and not the whole behaviour. "
    "Whatever the model does alike on both texts is left out of it."
)


class Question(NamedTuple):
    title: str
    answer: Answer
    figures: str
    rule: str  # what a yes needs


def arrow(edge: Edge) -> str:
    return f"{edge.source} → {edge.target}"


def _with_interval(estimate: Estimate) -> str:
    return f"{fixed(estimate.value)} ({fixed(estimate.low)} to {fixed(estimate.high)})"


def gap(record: Record) -> str:
    side = record.held_out
    clean, corrupted = (sum(leads) / len(leads) for leads in (side.clean, side.corrupted))
    return (
        f"The logit difference is the right answer's logit minus the wrong one's. On the {len(side.pairs):,} "
        f"held-out pairs it averages {signed(clean)} on the clean texts and {signed(corrupted)} on the corrupted "
        "ones. The gap is the distance between the two."
    )


def questions(record: Record) -> list[Question]:
    found = evidence_of(record)
    answers, again = found.answers, found.found_again
    least, most = fixed(min(found.random)), fixed(max(found.random))
    by_chance = f"all give {most}" if least == most else f"give from {least} to {most}"
    return [
        Question(
            "Is it enough?",
            answers["enough"],
            f"With every other edge corrupted, the circuit gives {_with_interval(found.faithfulness)} of the gap. That "
            f"is its faithfulness. A single pair is off by {_with_interval(found.error)} of the gap on average.",
            f"a faithfulness from {rules.FAITHFUL[0]} to {rules.FAITHFUL[1]}, "
            f"and an error of at most {rules.SMALL_ERROR[1]}",
        ),
        Question(
            "Is it needed?",
            answers["needed"],
            f"With only the circuit corrupted, {_with_interval(found.remains)} of the gap remains.",
            f"at most {rules.LITTLE_REMAINS[1]} to remain",
        ),
        Question(
            "Is it better than chance?",
            answers["better than chance"],
            f"{len(found.random)} random circuits of the same size, which also reach the logits, {by_chance}. "
            f"The circuit is nearer to 1 than the best of them by {_with_interval(found.advantage)}.",
            f"it to be nearer by at least {rules.CLEAR_ADVANTAGE[0]}",
        ),
        Question(
            "Is it stable?",
            answers["stable"],
            f"A second search, on the held-out pairs, finds {percent(again.value, 0)} ({percent(again.low, 0)} to "
            f"{percent(again.high, 0)}) of the edges again.",
            f"at least {percent(rules.MOSTLY_FOUND_AGAIN[0], 0)}",
        ),
    ]


_OTHER_WAYS = {
    "needed": "the rest of the model keeps a good part of the gap without it",
    "better than chance": "a random circuit does about as well",
    "stable": "a search on other pairs mostly finds other edges",
}


def verdict(record: Record) -> tuple[str, str]:
    """Its headline, and its reason."""
    found, size = evidence_of(record), len(record.edges)
    answers, gives = found.answers, "gives" if size == 1 else "give"
    share = (
        f"Its {counted(size, 'edge')}, of the model's {record.model.edges:,}, {gives} "
        f"{fixed(found.faithfulness.value)} of the gap between the clean and the corrupted texts, "
        f"on {found.pairs:,} pairs that the search never saw."
    )
    if found.verdict == "holds":
        return "The circuit holds.", f"{share} It is enough, needed, better than chance and stable."
    if found.verdict == "one of several":
        reasons = [reason for question, reason in _OTHER_WAYS.items() if answers[question] == "no"]
        return "The circuit is one of several.", f"{share} It is enough, but {joined(reasons)}."
    if found.verdict == "fails":
        if found.faithfulness.within(rules.FAITHFUL) == "no":
            why = "That is too little." if found.faithfulness.value < 1 else "That overshoots the model."
        else:
            why = f"But single pairs are off by {fixed(found.error.value)} of the gap on average."
        return "The circuit fails.", f"{share} {why} Try more edges."
    if found.pairs < rules.FEWEST_PAIRS:
        why = f"A verdict needs at least {rules.FEWEST_PAIRS} held-out pairs."
    else:
        unsettled = [question for question, answer in answers.items() if answer == "unclear"]
        why = f"They do not settle whether it is {joined(unsettled, 'or')}."
    return "The evidence is unclear.", f"{share} {why}"


def summary(record: Record) -> list[str]:
    """Lines for a terminal."""
    found, strongest = evidence_of(record), record.edges[:8]
    width = max(len(arrow(edge)) for edge in strongest)
    return [
        f"{record.title}, in {record.model.name}",
        gap(record),
        *record.notes,
        "",
        "The strongest edges, and their scores",
        *(f"  {arrow(edge):<{width}}  {signed(edge.score):>6}" for edge in strongest),
        "",
        "On the held-out pairs, with 95% intervals",
        *(f"  {each.title} {each.answer.capitalize()}. {each.figures}" for each in questions(record)),
        "  Faithfulness by size: " + ", ".join(f"{size}: {fixed(each.value)}" for size, each in found.curve.items()),
        "",
        "Where it fails most: its logit difference, and the model's",
        *(f"  {signed(each.circuit)} for {signed(each.model)}  {each.pair.clean}" for each in found.failures[:3]),
        "",
        " ".join(verdict(record)),
        CAVEAT,
    ]
