"""The controls that several topics have."""

from collections.abc import Callable
from functools import wraps

from relulab.errors import DataError, SettingsError
from relulab.kit import controls, page
from relulab.language.behaviours import SHIPPED
from relulab.language.controls.scene import EXAMPLES, Scene
from relulab.nets import views

View = Callable[[Scene], str]

UNFILTERED = "What the model writes here is not filtered. It learned from the web, and can be false or offensive."


def needs_the_model(view: View) -> View:
    @wraps(view)
    def drawn(scene: Scene) -> str:
        return views.with_model(scene.name, lambda: view(scene))

    return drawn


def why_not(error: Exception) -> str:
    return page.note(page.literal(str(error)), warning=True)


def or_why_not(draw: Callable[[], str]) -> str:
    """For a part that needs a text which the model can read. The box for that text stays, so it can be mended."""
    try:
        return draw()
    except (SettingsError, DataError) as error:
        return why_not(error)


def text_box(scene: Scene, label: str = "Type a text") -> str:
    examples = [controls.setter(name, {"text": text}, "link", text == scene.text) for name, text in EXAMPLES.items()]
    return controls.text_area("text", label, scene.text, 2) + page.row(page.small("or pick"), *examples)


def token_row(scene: Scene) -> str:
    return views.token_buttons(scene.tokens, scene.place)


def behaviour_picker(scene: Scene, *settings: str) -> str:
    """With a topic's own settings beside it."""
    chosen, titles = scene.state.behaviour, {name: each.title for name, each in SHIPPED.items()} | {"own": "Your own"}
    menu = controls.select(scene.state, "behaviour", titles)
    if chosen != "own":
        return page.toolbar(menu, *settings, page.wide(page.small(page.escape(SHIPPED[chosen].about))))
    how = page.small("Each {gap} is filled from the list of that name under [words]. Without gaps, it is one pair.")
    box = controls.text_area("own", "Your behaviour", scene.own_source, 8)
    return page.columns(page.stack(page.toolbar(menu, *settings), how), box, widths=(2, 5))
