"""A linear probe beside its two controls."""

from relulab.errors import RelulabError
from relulab.kit import numbers, page
from relulab.text.analysis.probes import SHUFFLES, Property, probe
from relulab.text.analysis.subject import Subject

_NEAR = 0.03  # balanced accuracies this close are not worth telling apart


def result(subject: Subject, has_property: Property) -> str:
    try:
        scores = probe(subject, has_property)
    except RelulabError as error:
        return page.note(page.escape(str(error)), warning=True)
    named = {
        "<b>on the hidden activations</b>": scores.hidden,
        "on the raw word counts": scores.counts,
        f"on shuffled labels (mean of {SHUFFLES})": scores.shuffled,
    }
    rows = [
        [name, numbers.fixed(value, 3), page.bar(value, 0, 1, origin=0.5, classes="rl-muted")]
        for name, value in named.items()
    ]
    chance = max(0.5, scores.shuffled) + _NEAR
    if max(scores.hidden, scores.counts) <= chance:
        finding = "Both probes are near guessing: the counts hardly hold this, so the neurons cannot."
    elif scores.hidden < scores.counts - _NEAR:
        finding = "The counts hold more of this than a line can read from the neurons."
    elif scores.hidden > scores.counts + _NEAR:
        finding = "The hidden layer makes this easier to read with a line than the counts do."
    else:
        finding = "The neurons keep what the counts hold about this, and add little."
    return page.panel(
        page.bar_table(["held-out balanced accuracy", "", "0.5 is guessing, 1 is perfect"], rows),
        page.note(f"{finding} Held-out messages with the property: {scores.held_out_with_property:,}."),
    )
