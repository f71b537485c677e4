"""Views of one message."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice

import numpy as np

from relulab.corpus.withheld import is_withheld
from relulab.kit import numbers, page
from relulab.text.analysis.census import Census
from relulab.text.analysis.examples import numbers_by_text
from relulab.text.analysis.subject import Subject
from relulab.text.data.words import Vocabulary
from relulab.text.views import names

Quote = Callable[[int], str]  # a message's number → its HTML. The lab makes it a button, and the report does not.
WITHHOLDING = (
    "Messages on a model-labelled list of sexual, abusive or private ones are withheld, and shown only by their "
    "counted words. They count in every number. The list may miss some."
)
_SCROLLS_BY_KEYBOARD = 'tabindex="0" role="region" aria-label="The message"'
_MOST_MARKS = 300  # a browser takes seconds over tens of thousands


def marked(vocabulary: Vocabulary, text: str, credit: Mapping[str, float]) -> str:
    """The message as written, with each counted word coloured by its part of the credit."""
    text, times = vocabulary.cutter.composed(text), Counter(vocabulary.cutter.words(text))
    strongest = max([abs(credit[word]) / (times[word] or 1) for word in credit], default=0) or 1
    parts, done = [], 0
    for word, start, end in islice((span for span in vocabulary.cutter.spans(text) if span[0] in credit), _MOST_MARKS):
        share, start = credit[word] / times[word], max(start, done)
        look = f'class="{page.sign_class(share)}" style="--strength:{6 + 36 * abs(share) / strongest:.0f}%"'
        title = f"{names.token(vocabulary, word)}: {numbers.signed(share)}"
        parts += [
            page.verbatim(text[done:start]),
            f'<mark {look} title="{title}">{page.verbatim(text[start:end])}</mark>',
        ]
        done = end
    content = (
        "".join(parts) + page.verbatim(text[done:]) if text else '<span class="rl-muted">(the empty message)</span>'
    )
    return f'<div class="rl-text rl-message" dir="auto" {_SCROLLS_BY_KEYBOARD}>{content}</div>'


def presentable_text(subject: Subject, number: int, is_revealed: bool = False) -> str:
    """A message of the data or, if it is withheld, its counted words, which the network scores the same."""
    text = subject.message(number).text
    return subject.vocabulary.stand_in(text) if is_withheld(text) and not is_revealed else text


def excerpt(subject: Subject, number: int, is_revealed: bool = False, length: int = 150) -> str:
    """A message of the data on one or two lines. Of one that is withheld, only its counted words."""
    text = subject.message(number).text
    if is_withheld(text) and not is_revealed:
        words = ", ".join(map(subject.vocabulary.name, dict.fromkeys(subject.vocabulary.bag(text)))) or "none"
        return f'<i class="rl-muted">Withheld. Counted words: {page.escape(numbers.shortened(words, length - 30))}</i>'
    return page.literal(numbers.shortened(" ".join(text[: 4 * length].split()), length))


def provenance(subject: Subject, number: int | None, text: str, score: float) -> str:
    """Whether the message is from the data, and if so whether the model has it right."""
    number = numbers_by_text(subject).get(text) if number is None else number
    if number is None:
        return ""
    label = subject.message(number).label
    origin = f"a {'training' if number < len(subject.train) else 'held-out'} message"
    true_class = names.coloured_class(subject.class_names, label)
    said = names.standing(names.classes(subject.class_names), subject.gives, score)
    ranks = f"ranks {said}" if subject.gives == "comparison" else ""
    if (score > 0) == label:
        return page.note(f"This is {origin}, labelled {true_class}. The model {ranks or 'has it right'}.")
    wrongly = ranks or f"says {said}"
    return page.note(f"<b>Misjudged:</b> this is {origin} labelled {true_class}, and the model {wrongly}.", True)


def familiarity(subject: Subject, text: str) -> str:
    """How often the message's count vector occurs in the data."""
    bag = subject.vocabulary.bag(text)
    train, test = subject.train.occurrences(bag), subject.test.occurrences(bag)
    if not np.any([train, test]):
        return page.note("<b>These counts never occur in the data</b>, so the model is extrapolating.", True)
    positive = names.classes(subject.class_names).positive
    return page.note(
        f"{'These counts occur in' if bag else 'No counted word, like'} {sum(train):,} training "
        f"({train[1]:,} {positive}) and {sum(test):,} held-out ({test[1]:,} {positive}) messages."
    )


def vote(census: Census, text: str) -> str:
    """How the whole census classes a message."""
    share = (census.scores([census.saved.vocabulary.bag(text)]) > 0).mean()
    positive = names.classes(census.saved.class_names).positive
    return f"{page.percent(share)} of the {len(census.seeds):,} models in the census call it {positive}."
