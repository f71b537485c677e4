"""The controls that several topics have."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path

import numpy as np

from relulab.attention import loading
from relulab.attention.controls.scene import Scene
from relulab.attention.transformer import Head, Layer
from relulab.attention.views import heads
from relulab.errors import ModelError, SettingsError
from relulab.kit import browser, controls, numbers, page
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import keys_of

View = Callable[[Scene], str]
_GIVES_AWAY = page.note("This would give the answer away. Make your guess under “The bench” first.")


def real_title(scene: Scene) -> str:
    name = "Pythia-14M" if scene.real_name == loading.PYTHIA else Path(scene.real_name).name
    return page.escape(numbers.shortened(name, 40))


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
        choices += [f"period {state.period}"] * bool(state.period)
        choices += ["no mask"] * (not state.mask) + [f"<b>at step {state.step}</b>"] * (state.step is not None)
        parts.append(page.small(", ".join(choices)))
    if state.off and state.topic not in ("", "census"):
        unused = " This topic uses all heads." * (state.topic in ("patching", "circuit"))
        all_on = controls.setter("Switch all on", {"off": None}, "link")
        parts += [f'<b class="rl-warn">Off: {heads.named(state.off)}.</b>{unused}', all_on]
    return f'<div style="padding-top:8px">{page.row(*parts)}</div>'


def _how_to_get_it(scene: Scene) -> str:
    title = real_title(scene)
    if IN_BROWSER and not browser.has_file("model/config"):
        return page.note(f"This site was built without {title}. The toy works, and so does an installed relulab.")
    about = "It is a small language model by EleutherAI, of 28 MB." * (scene.real_name == loading.PYTHIA)
    source = "this site, and runs in your browser" if IN_BROWSER else "the Hugging Face Hub, and is then kept"
    button = controls.action(f"Fetch {title}", "fetch", look="primary")
    return page.named("fetch", page.panel(f"{title} is not here yet. {about} It comes from {source}.", button))


def needs_the_model(view: View) -> View:
    @wraps(view)
    def drawn(scene: Scene) -> str:
        try:
            scene.model  # noqa: B018
        except loading.NotFetchedError:
            return _how_to_get_it(scene)
        except ModelError as error:
            return page.problem("This model cannot be opened.", str(error))
        return view(scene)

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
    label += " (the letters A to P)" * scene.is_toy
    examples = [
        controls.setter(name, example._asdict() | {"token": None}, "link", example.text == scene.texts.text)
        for name, example in scene.examples.items()
    ]
    return controls.text_area("text", label, scene.texts.text, 2) + page.row(page.small("or pick"), *examples)


def token_row(scene: Scene) -> str:
    tokens = enumerate(map(heads.token, scene.tokens))
    buttons = "".join(controls.setter(token, {"place": at}, pressed=at == scene.place) for at, token in tokens)
    row = f'<div class="rl-tokens" id="tokens" role="group" aria-label="Tokens">{buttons}</div>'
    return page.small("Its tokens. Pick one to follow.") + row


def head_grid(scene: Scene, layers: list[Layer], chosen: Head | None = None, **more_keys: str) -> str:
    """A button for each head, with its pattern. The one that is `chosen` is on the bench, where heads can be off."""
    cells = []
    for layer, index in np.ndindex(len(layers), across := layers[0].pattern.shape[1]):
        name = f"<s>{head}</s>" if (head := Head(layer, index)) in scene.state.off and chosen else str(head)
        pattern = heads.small_pattern(layers[layer].pattern[0, index], name)
        cells.append(controls.setter(pattern, {"head": head} | more_keys, pressed=chosen and head == chosen))
    return heads.grid(cells, across)


def switch(scene: Scene, head: Head, look: str = "") -> str:
    off = scene.state.off
    listed = keys_of(scene.state)["off"].write(sorted(set(off) ^ {head}))
    return controls.setter(f"Switch {head} {'on' if head in off else 'off'}", {"off": listed}, look)


def look_at(head: Head) -> str:
    return controls.setter(str(head), {"head": head, "topic": "bench"}, "link")
