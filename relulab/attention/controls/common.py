"""The controls that several topics have."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from relulab.attention.controls.scene import Scene
from relulab.errors import SettingsError
from relulab.kit import controls, numbers, page
from relulab.kit.state import keys_of
from relulab.nets import views
from relulab.nets.transformer import Head, Layer
from relulab.nets.views import token_buttons

View = Callable[[Scene], str]
_GIVES_AWAY = page.note("This would give the answer away. Make your guess under “The bench” first.")


def real_title(scene: Scene) -> str:
    return views.model_title(scene.real_name)


def banner(scene: Scene) -> str:
    state = scene.state
    to_real = {"model": "real"} | ({"topic": "bench"} if state.topic in ("", "census") else {})
    parts = [
        "Model",
        controls.setter("The toy", {"model": "toy"}, "chip", scene.is_toy),
        controls.setter(real_title(scene), to_real, "chip", not scene.is_toy),
    ]
    if scene.is_toy and state.topic not in ("", "census"):
        choices = [f"seed {state.seed}", numbers.counted(state.layers, "layer")]
        choices += [f"period {state.period}"] if state.period else []
        choices += [] if state.mask else ["no mask"]
        choices += [] if state.step is None else [f"<b>at step {state.step}</b>"]
        parts.append(page.small(", ".join(choices)))
    if state.off and state.topic not in ("", "census"):
        unused = " This topic uses all heads." if state.topic in ("patching", "circuit") else ""
        all_on = controls.setter("Switch all on", {"off": None}, "link")
        parts += [f'<b class="rl-warn">Off: {views.named(state.off)}.</b>{unused}', all_on]
    return f'<div style="padding-top:8px">{page.row(*parts)}</div>'


def needs_the_model(view: View) -> View:
    @wraps(view)
    def drawn(scene: Scene) -> str:
        return view(scene) if scene.is_toy else views.with_model(scene.real_name, lambda: view(scene))

    return drawn


def gives_effects_away(view: View) -> View:
    @wraps(view)
    def drawn(scene: Scene) -> str:
        stop = controls.setter("Stop predicting", {"predict": None})
        return page.stack(_GIVES_AWAY, stop) if scene.is_guessing else view(scene)

    return drawn


def or_why_not(draw: Callable[[], str]) -> str:
    """For a part that needs a text which the model can read. The box for that text stays, so it can be mended."""
    try:
        return draw()
    except SettingsError as error:
        return page.named("unreadable", page.note(page.literal(str(error)), warning=True))


def text_box(scene: Scene, label: str = "Type a text") -> str:
    label += " (the letters A to P)" if scene.is_toy else ""
    examples = [
        controls.setter(name, example._asdict() | {"token": None}, "link", example.text == scene.texts.text)
        for name, example in scene.examples.items()
    ]
    return controls.text_area("text", label, scene.texts.text, 2) + page.row(page.small("or pick"), *examples)


def token_row(scene: Scene) -> str:
    return token_buttons(scene.tokens, scene.place)


def head_grid(scene: Scene, layers: list[Layer], chosen: Head | None = None, **more_keys: str) -> str:
    """A button for each head, with its pattern. The one that is `chosen` is on the bench, where heads can be off."""
    cells = []
    for layer, index in np.ndindex(len(layers), across := layers[0].pattern.shape[1]):
        name = f"<s>{head}</s>" if (head := Head(layer, index)) in scene.state.off and chosen else str(head)
        pattern = views.small_pattern(layers[layer].pattern[0, index], name)
        cells.append(controls.setter(pattern, {"head": head} | more_keys, pressed=chosen and head == chosen))
    return views.grid(cells, across)


def switch(scene: Scene, head: Head, look: str = "") -> str:
    off = scene.state.off
    listed = keys_of(scene.state)["off"].write(sorted(set(off) ^ {head}))
    return controls.setter(f"Switch {head} {'on' if head in off else 'off'}", {"off": listed}, look)


def look_at(head: Head) -> str:
    return controls.setter(str(head), {"head": head, "topic": "bench"}, "link")
