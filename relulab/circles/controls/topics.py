"""Each topic's controls and views, laid out."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from relulab.circles import network
from relulab.circles.controls.scene import Scene
from relulab.circles.controls.state import CirclesState
from relulab.circles.network import without
from relulab.circles.points import Shape
from relulab.circles.study import Ending
from relulab.circles.survey import ready_survey, starts_of, studied_setups
from relulab.circles.views import neurons as neurons_view
from relulab.circles.views import plane
from relulab.circles.views import point as point_view
from relulab.circles.views import study as study_view
from relulab.circles.views import training as training_view
from relulab.kit import controls, edits, numbers, page


def settings(state: CirclesState) -> str:
    """What training depends on. It stands above the topics."""
    toolbar = page.toolbar(
        controls.select(state, "shape", {shape: shape for shape in get_args(Shape)}),
        *(controls.number(state, name) for name in ("noise", "seed", "neurons", "rate", "updates")),
        controls.checkbox(state, "biases"),
        controls.reset(state),
    )
    back = controls.setter(f"Go back to seed {state.seed}'s own start", {"start": None}, "link")
    loaded = page.note(f"The weights begin from <b>start {state.start}</b>. {back}", warning=True)
    return page.stack(toolbar, "" if state.start is None else loaded)


def _step_row(scene: Scene) -> str:
    return controls.replay(scene.state, "step", range(scene.history.last_step + 1), scene.is_playing)


def training(scene: Scene) -> str:
    history = scene.history
    return page.stack(_step_row(scene), training_view.at_step(history, scene.step), training_view.rate_note(history))


def neurons(scene: Scene) -> str:
    state, history, weights = scene.state, scene.history, scene.weights
    boxes = controls.checkboxes(state, "remove", {neuron: f"neuron {neuron}" for neuron in range(state.neurons)})
    return page.stack(
        _step_row(scene),
        page.columns(
            page.stack(
                page.row(page.caption("Remove"), boxes),
                neurons_view.removal(weights, state.remove, history.points),
                plane.half_planes(history, weights, state.remove, scene.narrow),
            ),
            plane.surface(history, without(weights, state.remove))
            + page.small("What the remaining neurons make together." if state.remove else "What they make together."),
            widths=(2, 1),
        ),
    )


def point(scene: Scene) -> str:
    state, history, weights = scene.state, scene.history, scene.weights
    picture = edits.saved(plane.point_map(history, weights, state.point), scene.edit)
    formulas = "The formulas in the headings are those of the saved network. The numbers under them are yours."
    return page.stack(
        _step_row(scene),
        page.columns(
            page.stack(page.toolbar(controls.number(state, "point")), picture),
            point_view.passes_of(weights, *scene.point, scene.passes, state.biases, scene.narrow)
            + page.small(formulas if scene.edit.is_in_use else ""),
            widths=(2, 5),
        ),
    )


def code(_scene: Scene) -> str:
    return page.source(Path(network.__file__), "forward", "backward", "update")


def patient(state: CirclesState) -> CirclesState:
    """Smaller steps, and many more of them."""
    return replace(state, rate=0.001, updates=1000)


def study(scene: Scene) -> str:
    state = scene.state
    survey = ready_survey(state.setup)
    if survey is None:
        return _study_offer(scene)

    def load_button(ending: Ending) -> str:
        words = f"start {ending.start} ({page.percent(ending.accuracy)})"
        return controls.setter(words, {"start": ending.start}, "link", pressed=ending.start == state.start)

    history, finding, slower = scene.history, survey[state.neurons], patient(state)
    be_patient = controls.action(f"Be patient: rate {slower.rate} for {slower.updates:,} updates", "patient")
    ending = plane.surface(history, history.weights[-1])
    results = page.columns(
        page.stack(
            study_view.by_width(survey, state.neurons), study_view.outcomes(finding, state.neurons, load_button)
        ),
        ending + page.small(f"{study_view.start_name(state.setup)} ends like this."),
        study_view.successes(finding.study, state.neurons),
        widths=(5, 3, 3.5),
    )
    return page.stack(
        page.row(study_view.verdict(history, finding.study), "" if state == slower else be_patient),
        page.named("study-results", results),
    )


def _study_offer(scene: Scene) -> str:
    setup = scene.state.setup
    widths = numbers.joined([str(each.width) for each in studied_setups(setup)])
    work = (
        f"This study trains {len(starts_of(setup))} starts for {setup.updates:,} updates, with {widths} neurons. "
        "That takes a while. You can look at the other topics meanwhile, or stop it."
    )
    button = controls.action("Run the study", "study", look="primary")
    return page.stack(page.note(work), "A study is running." if scene.is_studying else button)
