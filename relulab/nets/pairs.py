"""The one check of a pair of texts, for patching and for circuits, on a page and in Python.

A pair is a clean text, a corrupted one, and two answers. Its *lead* is the right answer's logit minus the wrong one's
at the last place, and its *gap* is the clean text's lead minus the corrupted one's.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.numbers import shortened, signed
from relulab.kit.store import stored
from relulab.kit.tasks import Steps
from relulab.nets.models import Model
from relulab.nets.transformer import embed, leads, run

SMALLEST_GAP = 0.1  # an effect is a share of the gap, so below this it is mostly noise
_FAR_LIKELIER = 3  # in logits, which is 20 times


class Pair(NamedTuple):
    clean: tuple[int, ...]  # with the start token, and as long as the next
    corrupted: tuple[int, ...]
    right: int
    wrong: int

    @property
    def differs(self) -> tuple[bool, ...]:
        """At each place. Only where pairs agree in this does a place mean the same in them all."""
        return tuple(one != other for one, other in zip(self.clean, self.corrupted, strict=True))

    @property
    def first_difference(self) -> int:
        """Under the causal mask, the two passes are the same before this place."""
        return int(np.argmax(np.not_equal(self.clean, self.corrupted)))


def _quoted(text: str) -> str:
    return f'"{shortened(text, 40)}"'


@stored
def _is_far_likelier(model: Model, texts: tuple[tuple[int, ...], ...], token: int, than: int) -> bool:
    last = run(model.transformer, embed(model.transformer, np.array(texts)))[:, -1]
    return bool(leads(model.transformer, last, token, than).min() > _FAR_LIKELIER)


def check_answer(model: Model, texts: tuple[tuple[int, ...], ...], answer: int, role: str) -> None:
    """A word's token begins with its space. Refuses an answer that has a space too many or too few for these texts."""
    if model.is_toy:
        return
    written = model.text([answer])
    for ids in texts:
        ending = model.text(ids[-1:])
        if ending[-1:].isspace() and (
            written.startswith(" ") or model.cut_within(ending + written) != [ids[-1], answer]
        ):
            raise SettingsError(
                f"The text ends in {'a line break' if ending.endswith(chr(10)) else 'a space'}, which is a token of "
                f"its own: {model.listed(ids[-4:])}. The model does not expect [{model.token(answer)}] after it. "
                f"Delete it, and give the {role} as {_quoted(' ' + written.lstrip())}."
            )
    if not written[:1].isalnum() or any(model.text(ids[-1:])[-1:].isspace() or len(ids) == 1 for ids in texts):
        return
    if len(spaced := model.cut_within(" " + written)) != 1:
        return
    in_texts = {token for ids in texts for token in ids}
    follows_a_word = all(model.text(ids[-1:]).lstrip().isalnum() for ids in texts)
    is_named = follows_a_word and spaced[0] in in_texts and answer not in in_texts
    if is_named or _is_far_likelier(model, texts, spaced[0], answer):
        raise SettingsError(
            f"The {role} [{model.token(answer)}] has no space before it, so it would be joined to "
            f"[{model.token(texts[0][-1])}]. The word is another token, [{model.token(spaced[0])}]. "
            f"Give it as {_quoted(' ' + written)}."
        )


def pair_of(model: Model, clean: str, corrupted: str, right: str, wrong: str, most_tokens: int | None = None) -> Pair:
    """Refuses what the tokens show to be a mistake. `check_gap` refuses the rest, once the leads are known."""
    one, other = (tuple(model.ids(text, most_tokens)[0].tolist()) for text in (clean, corrupted))
    if not model.is_toy and clean.startswith(" ") != corrupted.startswith(" "):
        raise SettingsError(
            f"Only one of the texts begins with a space, which changes its first token: {model.listed(one[1:2])} "
            f"against {model.listed(other[1:2])}. Delete that space."
        )
    if len(one) != len(other):
        raise SettingsError(
            f"The two texts need as many tokens each. The clean one has {len(one)}: {model.listed(one)}. "
            f"The corrupted one has {len(other)}: {model.listed(other)}."
        )
    if one == other:
        raise SettingsError(
            "The two texts are the same. Change the token in the corrupted one that decides the answer."
        )
    pair = Pair(one, other, model.one_token(right, "right answer"), model.one_token(wrong, "wrong answer"))
    if pair.right == pair.wrong:
        raise SettingsError("The right and the wrong answer are the same token. Give two different ones.")
    check_answer(model, (one, other), pair.right, "right answer")
    check_answer(model, (one, other), pair.wrong, "wrong answer")
    return pair


def pairs_of(model: Model, rows: Iterable[Any], most_tokens: int | None = None) -> Steps[list[Pair]]:
    """Each row is (clean, corrupted, right, wrong). A refusal says which it was."""
    listed, pairs = list(rows), []
    if not listed:
        raise SettingsError("There are no pairs. Give at least one (clean, corrupted, right, wrong).")
    for number, row in enumerate(listed, 1):
        four = list(row) if isinstance(row, Iterable) and not isinstance(row, str | dict | set) else []
        if len(four) != 4 or not all(isinstance(each, str) for each in four):
            raise SettingsError(
                "Give a list of pairs, each of four strings: [(clean, corrupted, right, wrong), …]. "
                f"Number {number} is {shortened(repr(row), 80)}."
            )
        try:
            pairs.append(pair_of(model, four[0], four[1], four[2], four[3], most_tokens))
        except SettingsError as error:
            raise SettingsError(f"Pair {number} of {len(listed)}: {error}" if len(listed) > 1 else error) from None
        yield number / len(listed)
    return pairs


def check_gap(clean_lead: float, corrupted_lead: float, smallest: float = SMALLEST_GAP) -> None:
    """Of one pair, or the means of many."""
    if not abs(clean_lead - corrupted_lead) >= smallest:
        raise SettingsError(
            f"The model hardly tells the texts apart: the right answer's logit minus the wrong one's is "
            f"{signed(clean_lead)} on the clean text, and {signed(corrupted_lead)} on the corrupted one. A share of so "
            "small a gap means nothing. Change the token that decides between the two answers."
        )
