"""The public names for language models. None of them needs torch. docs/language-models.md describes them."""

import math
import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeVar, get_args

import numpy as np

from relulab.errors import SettingsError
from relulab.kit import checks, page
from relulab.kit.process import IN_BROWSER
from relulab.kit.tasks import Steps, finish
from relulab.nets import changes, generating, loading, patching, running
from relulab.nets.changes import Changes, checked_head, checked_layer, checked_point
from relulab.nets.models import Model
from relulab.nets.pairs import check_answer, pairs_of
from relulab.nets.parts import Array
from relulab.nets.results import Effects, HeadWeights, LogitLens, MlpWeights, Seen, read_only
from relulab.nets.transformer import AXES, Point

T = TypeVar("T")


def with_progress(title: str, steps: Steps[T]) -> T:
    """A bar appears after a second, in a terminal or a notebook."""
    if IN_BROWSER:
        return finish(steps)
    from tqdm import tqdm

    with tqdm(
        total=1, desc=title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", delay=1, mininterval=1, leave=False
    ) as bar:
        return finish(steps, lambda share: bar.update(min(share, 1) - bar.n))


def _check_memory(numbers: int, what: str, remedy: str) -> None:
    free = 1_000_000_000
    if not IN_BROWSER:
        import psutil

        free = psutil.virtual_memory().available
    if (needed := 4 * numbers) > free:
        raise SettingsError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and only {free / 1e9:,.1f} GB are free. {remedy}"
        )


class LanguageModel:
    """`load_language_model` makes one. Its start token is put before every text."""

    def __init__(self, model: Model) -> None:
        self._model, self._transformer = model, model.transformer
        self.name, self.revision, self.most_tokens = model.name, model.revision, model.most_tokens
        self.layers, self.heads = len(model.transformer.blocks), model.transformer.heads
        self.embedding = read_only(model.transformer.embedding)  # (token, stream), as is the next
        self.unembedding = read_only(model.transformer.unembedding.weights)

    def encode(self, text: str) -> list[int]:
        """The numbers of a text's tokens, without the start token."""
        return self._model.cut(text)

    def decode(self, ids: int | Iterable[int]) -> str:
        """The text of one token's number, or of several."""
        listed = np.ravel(np.asarray(ids if isinstance(ids, Integral | str) or hasattr(ids, "shape") else [*ids]))  # type: ignore[misc]
        last = len(self.embedding) - 1
        return self._model.text(checks.whole_number("A token", each, 0, last) for each in listed.tolist())

    def _size(self, point: Point, places: int) -> int:
        return math.prod(running.shape_at(self._transformer, point, places))

    def _room_for(self, places: int, layers_kept: int = 0, more: int = 0) -> None:
        """Refuses a text for which a layer's work, and so many layers' values, would not fit in memory."""
        layer = sum(self._size(point, places) for point in AXES)
        _check_memory((4 + layers_kept) * layer + more, f"A text of {places:,} tokens", "Shorten it.")

    def _ids(self, text: str, layers_kept: int = 0, more_for_a_place: int = 0) -> list[int]:
        ids = self._model.ids(text)[0].tolist()
        self._room_for(len(ids), layers_kept, len(ids) * more_for_a_place)
        return ids

    def trace(self, text: str, zero_heads: Iterable[tuple[int, int]] = (), *, change: Changes | None = None) -> Seen:
        """Run a text, and keep its values at every point.

        `change` maps (point, layer) to an array that takes the value's place, or to a function of the value.
        `zero_heads` lists (layer, head) pairs that move nothing.
        """
        ids = self._ids(text, self.layers, len(self.embedding))
        return Seen.of(self._model, ids, changes.callback(self._transformer, len(ids), change, zero_heads))

    def activations(self, texts: Iterable[str], point: str, layer: int) -> list[Array]:
        """For each text, its value at one point. The texts run in batches, and only as far as that point."""
        here = checked_point(point)
        layer, tokens = checked_layer(self._transformer, here, layer), []
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            raise TypeError(f"Pass a list of texts, such as [text], and not a {type(texts).__name__}.")
        for number, text in enumerate(texts, 1):
            try:
                tokens.append(self._model.ids(text)[0])
            except (SettingsError, TypeError) as error:
                raise type(error)(f"Text {number:,}: {error}") from None
        self._room_for(max(map(len, tokens), default=1))
        _check_memory(sum(self._size(here, len(each)) for each in tokens), "The result", "Pass fewer texts at a time.")
        return with_progress("Running the texts", running.activations(self._transformer, tokens, here, layer))

    def gradient(self, text: str, point: str, layer: int, right: str, wrong: str) -> Array:
        """How the last place's logit of `right` minus that of `wrong` changes with each number at one point."""
        here = checked_point(point)
        layer = checked_layer(self._transformer, here, layer)
        ids, answers = self._ids(text, 6 * (self.layers - layer)), []
        for role, answer in (("right answer", right), ("wrong answer", wrong)):
            answers.append(self._model.one_token(answer, role))
            check_answer(self._model, (tuple(ids),), answers[-1], role)
        return running.gradient(self._transformer, ids, here, layer, *answers)

    def generate(
        self,
        text: str,
        tokens: int = 20,
        *,
        temperature: float = 0,
        seed: int = 0,
        change: Changes | None = None,
        zero_heads: Iterable[tuple[int, int]] = (),
    ) -> str:
        """The text that the model writes next: so many tokens, or fewer if it ends the text.

        It takes the likeliest token each time, or with a `temperature` above 0 draws one. Each token is what `trace`
        would give on the text so far, with the same `change`. An array stands for the places of `text` alone.
        """
        ids, count = self._ids(text), checks.whole_number("tokens", tokens, 0, self.most_tokens)
        temperature = checks.number("temperature", temperature, 0, 100)
        seed = checks.whole_number("seed", seed, 0, checks.MAX_SEED)
        at = changes.callback(self._transformer, len(ids), change, zero_heads)

        def written(keeps: bool) -> str:
            choose = generating.sampler(temperature, seed)
            each = changes.on_the_whole_text(at, change) if change and keeps else at
            steps = generating.generate(self._model, [ids], count, choose, each, keeps=keeps)
            return self._model.text(with_progress("Writing", steps)[0])

        try:
            return written(keeps=True)
        except changes.ReachesBackError:
            return written(keeps=False)

    def logit_lens(self, text: str, *, change: Changes | None = None) -> LogitLens:
        """What the model would predict at each place, from the stream that enters each layer."""
        ids = self._ids(text, more_for_a_place=2 * (self.layers + 1) * self.embedding.shape[1])
        return LogitLens.of(self._model, ids, changes.callback(self._transformer, len(ids), change))

    def head_weights(self, layer: int, head: int) -> HeadWeights:
        """One head's four matrices, and its QK and OV."""
        chosen, channels = checked_head(self._transformer, (layer, head)), self._transformer.channels
        block, shared = self._transformer.blocks[chosen.layer], chosen.index // self._transformer.group
        own, keys = (slice(at * channels, (at + 1) * channels) for at in (chosen.index, shared))
        reads = block.query.weights[own], block.key.weights[keys], block.value.weights[keys]
        return HeadWeights(*map(read_only, (*reads, block.write.weights[:, own])))

    def mlp_weights(self, layer: int) -> MlpWeights:
        """What each of a layer's neurons reads from the stream, and what it writes."""
        if (mlp := self._transformer.blocks[checked_layer(self._transformer, "neurons", layer)].mlp) is None:
            raise SettingsError("This model has no MLPs.")
        gate = read_only(mlp.gate.weights) if mlp.gate else None
        return MlpWeights(read_only(mlp.read.weights), gate, read_only(mlp.write.weights))

    def __repr__(self) -> str:
        return f"LanguageModel({self.name}, {self.layers} layers of {self.heads} heads)"

    def _repr_html_(self) -> str:
        tokens, stream = self.embedding.shape
        rows = [("language model", page.escape(self.name)), ("layers × heads", f"{self.layers} × {self.heads}")]
        sizes = {"stream": stream, "neurons in a layer": self._size("neurons", 1), "tokens that it knows": tokens}
        return page.bare_table([*rows, *((name, f"{size:,}") for name, size in sizes.items())])


def inner(model: Any) -> Model:
    """For a public function that takes a model."""
    if not isinstance(model, LanguageModel):
        raise TypeError(f"Pass a model from load_language_model first, not a {type(model).__name__}.")
    return model._model


def load_language_model(name: str | os.PathLike[str] = loading.PYTHIA) -> LanguageModel:
    """A GPT-2, GPT-NeoX, Llama, Mistral or Qwen2, from a folder or by its name on the Hugging Face Hub."""
    return LanguageModel(loading.load(os.fspath(name)))


def patch(model: LanguageModel, pairs: Iterable[tuple[str, str, str, str]], point: str = "residual") -> Effects:
    """How much of the clean texts' answer comes back, when the corrupted texts get one value from the clean ones.

    A pair is (clean, corrupted, right, wrong). "residual" and "neurons" give (layer, place), and "heads" gives
    (layer, head). An effect is (D patched − D corrupted) / (D clean − D corrupted), where D is the right token's logit
    minus the wrong one's, as a mean over the pairs.
    """
    own, here = inner(model), checked_point(point, get_args(patching.PatchedPoint))
    if here == "neurons":
        model.mlp_weights(0)  # refuses a model without any
    checked = finish(pairs_of(own, pairs))
    longest = max((pair.clean for pair in checked), key=len)
    model._room_for(len(longest), 2 * model.layers + 8)
    effects = with_progress("Patching", patching.patch(own.transformer, checked, here)).effects.view(Effects)
    are_alike = len({pair.differs for pair in checked}) == 1
    columns = list(map(own.token, longest) if are_alike else map(str, range(-len(longest), 0)))
    effects.tokens = None if here == "heads" else columns
    return effects


def patch_heads(model: LanguageModel, clean: str, corrupted: str, right: str, wrong: str) -> Effects:
    """`patch` of every head, for one pair."""
    return patch(model, [(clean, corrupted, right, wrong)], "heads")
