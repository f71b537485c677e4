"""From the points, layers and changes that a user's program names to the pass's one callback."""

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from relulab.errors import SettingsError
from relulab.kit.numbers import joined
from relulab.nets.parts import Array
from relulab.nets.running import shape_at
from relulab.nets.transformer import AXES, At, Head, Point, Transformer, replacing, unchanged

Changes = Mapping[tuple[str, int], Array | Callable[[Array], Array]]


def checked_point(point: Any, known: Collection[Any] = AXES.keys()) -> Any:
    if not isinstance(point, str) or point not in known:
        raise SettingsError(f"{reprlib.repr(point)} is not among the points here: {joined(list(map(repr, known)))}.")
    return point


def checked_layer(model: Transformer, point: Point, layer: Any) -> int:
    last = len(model.blocks) - (point != "residual")
    if isinstance(layer, bool) or not isinstance(layer, Integral) or not 0 <= int(layer) <= last:
        more = f", where {last} is the stream before the final norm" if point == "residual" else ""
        raise SettingsError(f"There is no layer {reprlib.repr(layer)}. This model's go from 0 to {last}{more}.")
    return int(layer)


def checked_head(model: Transformer, pair: Any) -> Head:
    parts = list(pair) if isinstance(pair, Iterable) else []
    if len(parts) != 2 or not all(isinstance(part, Integral) for part in parts):
        raise TypeError(f"Heads are given as (layer, head) pairs, as in zero_heads=[(2, 2)], and not as {pair!r}.")
    if (head := Head(*map(int, parts))) not in (known := model.all_heads):
        raise SettingsError(f"There is no head {head}. This model's go from {known[0]} to {known[-1]}.")
    return head


def _fitted(given: Any, point: Point, layer: int, shape: tuple[int, ...]) -> Array:
    """One number stands for all. Nothing else is stretched, since a vector that was meant to be added would be."""
    wanted = f"The change at ({point!r}, {layer}) must give numbers of the shape {shape}: ({', '.join(AXES[point])})."
    if given is None:
        raise SettingsError(f"{wanted} It gave None. Does the function return its array?")
    try:
        values = np.asarray(given.detach() if hasattr(given, "detach") else given, np.float32)
    except (TypeError, ValueError):
        raise SettingsError(f"{wanted} It gave {reprlib.repr(given)}.") from None
    if values.shape not in (shape, ()):
        raise SettingsError(f"{wanted} It gave the shape {values.shape}.")
    if not np.isfinite(values).all():
        raise SettingsError(f"{wanted} It gave NaN or infinity.")
    return values


def _as_function(model: Transformer, point: Point, layer: int, change: Any, places: int) -> Callable[[Array], Array]:
    if not callable(change):
        change = _fitted(change, point, layer, shape_at(model, point, places))

    def changed(value: Array) -> Array:
        result = value.copy()  # which a function may edit in place
        if callable(change):
            result[...] = _fitted(change(result), point, layer, value.shape)
        else:  # while the model writes, its text grows past the array
            result[tuple(map(slice, change.shape))] = change
        return result

    return changed


def callback(model: Transformer, places: int, change: Changes | None, zero_heads: Iterable[Any] = ()) -> At:
    """For one text of so many places. Where both name a layer's heads, the zeroing comes last."""
    form = 'change= takes a dictionary such as {("neurons", 2): lambda neurons: neurons / 2}'
    if not isinstance(change, Mapping | None):
        raise TypeError(f"{form}, and not a {type(change).__name__}.")
    functions = {}
    for key, given in (change or {}).items():
        if not isinstance(key, tuple) or len(key) != 2:
            raise SettingsError(f"{form}. The key {reprlib.repr(key)} is not a point and a layer.")
        point = checked_point(key[0])
        layer = checked_layer(model, point, key[1])
        functions[point, layer] = _as_function(model, point, layer, given, places)
    heads = [checked_head(model, pair) for pair in zero_heads]
    zeroing = replacing(heads)

    def at(point: Point, layer: int, value: Array) -> Array:
        if function := functions.get((point, layer)):
            value = function(value[0])[None]
        return zeroing(point, layer, value)

    return at if functions or heads else unchanged


class ReachesBackError(Exception):
    """A change to a longer text alters its earlier places too, so their kept keys and values no longer hold."""


def on_the_whole_text(at: At, keys: Collection[Any]) -> At:
    """While a model writes, the pass has only the newest place. This shows `at` every place, at these points."""
    met: dict[tuple[Point, int], tuple[Array, Array]] = {}  # the earlier places, before the change and after it

    def whole(point: Point, layer: int, value: Array) -> Array:
        if (point, layer) not in keys:
            return at(point, layer, value)
        if point == "attention":  # whose earlier rows grow longer too
            raise ReachesBackError
        before, after = met.get((point, layer), (value[..., :0, :],) * 2)
        before, old = np.concatenate([before, value], axis=-2), after.shape[-2]
        changed = at(point, layer, before)
        if not np.allclose(changed[..., :old, :], after, rtol=1e-5, atol=1e-5):
            raise ReachesBackError
        met[point, layer] = before, changed
        return changed[..., old:, :]

    return whole
