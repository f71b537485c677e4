"""Warnings about a vocabulary that cannot work on these messages."""

from relulab.reader.labels import listing
from relulab.text.data.counts import Split
from relulab.text.data.tokens import is_unspaced
from relulab.text.data.words import Vocabulary
from relulab.text.settings import Settings

_HARDLY_ANY = 0.01  # of training messages. The three default words occur in about 0.04 of the corpus.


def vocabulary_warnings(settings: Settings, vocabulary: Vocabulary, split: Split) -> list[str]:
    warnings = []
    occurring = set(split.vectors.words.tolist())
    if absent := [repr(word) for at, word in enumerate(vocabulary.words) if at not in occurring]:
        warnings.append(f"no training message contains {listing(absent)}, so those weights stay random.")
    if len(vocabulary.words) < (settings.top_words or 0):
        warnings.append(f"the training messages hold only {len(vocabulary.words):,} different words. All are counted.")

    total = len(split.messages)
    with_words = total - sum(split.occurrences(()))
    sample = split.messages[:: 1 + total // 200]
    if settings.tokenizer == "words" and 2 * sum(is_unspaced(text) for text, _ in sample) > len(sample):
        warnings.append(
            "these messages have no spaces between words, so a whole phrase counts as one word. "
            "Try --tokenizer shapes --top-words 500, which counts their characters."
        )
    elif with_words < _HARDLY_ANY * total:
        warnings.append(
            f"the counted words hardly occur: in {with_words:,} of {total:,} training messages. "
            "Try --top-words 200 or --preset full, or choose your own with --words."
        )
    return warnings
