"""Views of one message."""

from torch import Tensor

from relulab.kit import numbers, page
from relulab.text.analysis.subject import Subject
from relulab.text.data.words import Vocabulary
from relulab.text.views.diagram import nodes

_MOST_MARKS = 300  # a browser takes seconds over tens of thousands


def marked(vocabulary: Vocabulary, text: str, fixed_height: bool = False) -> str:
    """The message exactly as written, with its counted words marked."""
    parts, done = [], 0
    for _, (start, end) in zip(range(_MOST_MARKS), vocabulary.find(text), strict=False):
        start = max(start, done)
        parts += [page.escape(text[done:start]), f"<mark>{page.escape(text[start:end])}</mark>"]
        done = end
    content = "".join(parts) + page.escape(text[done:]) if text else '<span class="rl-muted">(the empty message)</span>'
    classes = "rl-text rl-message" + (" rl-fixed-height" if fixed_height else "")  # the page must not jump while typing
    return f'<div class="{classes}" tabindex="0" role="region" aria-label="The message">{content}</div>'


def familiarity(subject: Subject, text: str) -> str:
    """How often the message's count vector occurs in the data."""
    bag = subject.vocabulary.bag(text)
    train, test = subject.train.occurrences(bag), subject.test.occurrences(bag)
    if not sum(train) + sum(test):
        return page.note(
            "<b>These counts never occur in the data</b>, in either split, so the model is extrapolating.", True
        )
    positive = page.escaped_names(subject.class_names).positive
    return page.note(
        f"{'These counts occur in' if bag else 'No counted word, like'} {sum(train):,} training "
        f"({train[1]:,} {positive}) and {sum(test):,} held-out ({test[1]:,} {positive}) messages."
    )


def arithmetic(subject: Subject, text: str) -> str:
    """The whole calculation, as a table that can be checked on paper."""
    counts, model = subject.counts(text), subject.model
    traced = model.trace(counts)
    rows = []
    for node in nodes(traced.contributions[0].abs(), range(subject.hidden), 6):
        steps = ["", "", ""]
        if len(node) == 1:
            preactivation, activation = traced.preactivations[0, node].item(), traced.activations[0, node].item()
            steps = [
                numbers.signed(preactivation),
                numbers.fixed(activation),
                numbers.signed(model.V.weight[0, node].item()),
            ]
        name = f"neuron {node[0]}" if len(node) == 1 else f"{len(node)} others"
        rows.append([name, *steps, page.signed(traced.contributions[0, node].sum().item())])
    logit = traced.logit.item()
    rows += [
        ["bias", "", "", "", page.signed(model.V.bias.item())],
        ["<b>score</b>", "", "", "", f"<b>{page.score(logit)}</b>"],
    ]
    positive = page.escaped_names(subject.class_names).positive
    return page.stack(
        marked(subject.vocabulary, text),
        f"Counts: {_counts_in_words(subject.vocabulary, counts[0])}",
        page.table(["", "before ReLU", "after ReLU", "× weight", "adds"], rows),
        f"Probability of {positive} {numbers.probability(traced.probability.item())}, "
        f"so it says {page.verdict(subject.class_names, logit)}",
    )


def _counts_in_words(vocabulary: Vocabulary, counts: Tensor, most: int = 12) -> str:
    listed = range(len(counts)) if len(counts) <= 6 else counts.nonzero()[:, 0].tolist()
    parts = [
        f"{page.escape(numbers.shortened(vocabulary.words[at], 20))} <b>{counts[at]:.0f}</b>" for at in listed[:most]
    ]
    return (", ".join(parts) or "no counted word") + (f" and {len(listed) - most} more" if len(listed) > most else "")
