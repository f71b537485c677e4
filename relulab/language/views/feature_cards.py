"""The texts on which a neuron or a feature fires, and the tokens that it writes."""

import codecs
from collections.abc import Sequence

import numpy as np

from relulab.kit import numbers, page
from relulab.language.features import clean, firing
from relulab.language.features.firing import Examples, Snippet, Units
from relulab.language.features.samples import Sample
from relulab.language.features.study import Study
from relulab.language.features.trust import SAME
from relulab.nets import views
from relulab.nets.models import Model
from relulab.nets.parts import Array

OWN_WRITING = f"The model wrote these texts itself, so what they say is invented. {clean.RULE}"
_STRONGEST_TINT = 45  # per cent, which leaves the letters readable


def _spellings(model: Model, ids: Sequence[int]) -> list[str]:
    """A character whose bytes lie in several tokens stands at the last of them."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    texts = (decoder.decode(model.tokenizer.content(token) or b"") for token in ids)
    return ["".join(each if each.isprintable() else "↵" if each == "\n" else " " for each in text) for text in texts]


def tinted(model: Model, ids: Sequence[int], values: Array, peak: float) -> str:
    """A text in which each token is coloured by its value, as a share of `peak`."""
    parts = []
    for text, value in zip(_spellings(model, ids), values, strict=True):
        strength = round(_STRONGEST_TINT * min(float(value) / (peak or 1), 1))
        space = " " if text.startswith(" ") and text.strip() else ""  # or a colour would touch the word before
        shown = page.verbatim(text.removeprefix(space))
        look = "rl-positive rl-peak" if value == np.max(values) else "rl-positive"
        parts += [
            space,
            f'<mark class="{look}" style="--strength:{strength}%">{shown}</mark>' if strength > 0 else shown,
        ]
    return f'<span class="rl-snippet" dir="auto">{"".join(parts)}</span>'


def _table(model: Model, title: str, snippets: Sequence[Snippet], peak: float) -> str:
    def row(snippet: Snippet) -> tuple[str, str]:
        before, after = ("…" if is_cut else "" for is_cut in snippet.is_cut)
        return f"{before}{tinted(model, snippet.ids, snippet.values, peak)}{after}", numbers.fixed(snippet.peak)

    return page.table([title, "value"], map(row, snippets), "rl-snippets")


def strongest_texts(model: Model, found: Examples, count: int | None = None) -> str:
    if not found.strong:
        return page.note(f"It fires at none of {found.tokens:,} tokens.")
    return _table(model, "Where it fires most", found.strong[:count], found.peak)


def weak_texts(model: Model, found: Examples) -> str:
    if not found.weak:
        return page.small("In no other text does it fire at less than half of its peak." if found.strong else "")
    return _table(model, "Where it fires weakly", found.weak, found.peak)


def _tokens(model: Model, words: str, tokens: Sequence[int]) -> str:
    shown = "".join(views.token(model.token(token)) for token in tokens)
    return f'{page.small(words)}<div class="rl-written-tokens">{shown}</div>' if tokens else ""


def written_tokens(model: Model, tokens: Sequence[int]) -> str:
    return _tokens(model, "What it writes: the common tokens whose logits it raises directly", tokens)


def card(model: Model, sample: Sample, units: Units, unit: int, name: str, title: str, about: str) -> str:
    found, direction = firing.examples(model, sample, units, unit), units.direction(model, unit)
    often = f"It is above zero at <b>{page.percent(found.frequency)}</b> of {found.tokens:,} tokens."
    helped = firing.tokens_helped(model, sample, units, unit)
    parts = (
        f"{page.heading(title)}{often} {about}",
        strongest_texts(model, found),
        weak_texts(model, found),
        written_tokens(model, firing.tokens_written(model, sample, direction)),
        _tokens(
            model, "What it makes likelier in its strongest texts, once the later layers have worked on it", helped
        ),
    )
    return page.named(name, page.panel(*parts))


def another_seed(study: Study, feature: int) -> str:
    cosine = float(study.cosines[feature])
    verb = "finds it again" if cosine >= SAME else "does not find it again"
    return f"Another seed {verb}: its nearest direction has a cosine of {numbers.fixed(cosine)}."


def source(study: Study) -> str:
    return (
        OWN_WRITING if study.is_own_writing else "These texts are those that the features were trained on, unfiltered."
    )
