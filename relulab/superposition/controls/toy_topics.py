"""The controls and views of the topics about the toy model, laid out."""

from dataclasses import replace

from relulab.kit import controls, edits, page
from relulab.kit.frame import when_ready
from relulab.superposition import geometry
from relulab.superposition.absorption import nearest_feature
from relulab.superposition.controls import results
from relulab.superposition.controls.scene import Scene
from relulab.superposition.controls.state import INPUT_KEYS, SuperpositionState, input_with
from relulab.superposition.packing import judge_packing
from relulab.superposition.settings import ToySetup
from relulab.superposition.steering import judge_input
from relulab.superposition.training import QUICK_SEEDS, Model
from relulab.superposition.views import census as census_view
from relulab.superposition.views import interference as interference_view
from relulab.superposition.views import larger as larger_view
from relulab.superposition.views import packing as packing_view
from relulab.superposition.views import phases as phases_view

PROBABILITIES = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.003, 0.001)
_VALUES = [step / 20 for step in range(21)]
_SECOND_IMPORTANCES = (0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10)
_SIZES = ((20, 5), (32, 8), (100, 20))
_VARIANTS = {
    "with both": (True, True),
    "without the bias": (False, True),
    "without the ReLU": (True, False),
    "with neither": (False, False),
}


def settings(state: SuperpositionState) -> str:
    """What the topic's model depends on. It stands above the topics."""
    if state.topic == "summary":
        return ""
    slider = controls.slider(
        state,
        "probability",
        PROBABILITIES,
        "Probability that a feature is present: from always (dense) to rarely (sparse)",
    )
    reset = controls.reset(state)
    if state.topic == "phases":
        return page.stack(page.toolbar(slider, controls.slider(state, "second", _SECOND_IMPORTANCES), reset), "")
    parts = [controls.number(state, "importance"), controls.checkbox(state, "bias"), controls.checkbox(state, "relu")]
    loaded = ""
    if state.seed is not None and state.topic not in ("larger", "census"):
        back = controls.setter(f"Go back to the best of {len(QUICK_SEEDS)} starts", {"seed": None}, "link")
        loaded = page.note(f"This model was trained from <b>seed {state.seed}</b>. {back}", warning=True)
    return page.stack(page.toolbar(slider, *parts, reset), loaded)


def packing(scene: Scene) -> str:
    state, bench = scene.state, scene.bench
    model = scene.model_at_step
    chosen = f"This is seed {model.seed}"
    if state.seed is None:
        chosen += f": the best of {len(QUICK_SEEDS)} random starts, or within {results.TIE:.0%} of it"
    return page.stack(
        packing_view.verdict(state.setup, model, state.step),
        page.columns(
            page.heading("Each feature is a direction")
            + packing_view.directions(model.W)
            + page.small("The two hidden units (neurons) make a plane. Each arrow is a column of the weights W."),
            page.heading("WᵀW: what reaches each output")
            + packing_view.overlaps(model.W, model.bias)
            + packing_view.overlaps_caption(state.setup),
            page.stack(
                page.heading("What does it cost?") + packing_view.costs(state.setup, model),
                page.small(
                    "The loss is the squared error of the outputs. Each feature's error counts "
                    f"{state.importance:g} times as much as the one before: that is its importance."
                ),
                packing_view.odds(state.setup),
                controls.replay(state, "step", bench.steps, scene.is_playing),
                page.small(f"{chosen}."),
            ),
        ),
    )


def interference(scene: Scene) -> str:
    state, model = scene.state, scene.model
    W, bias, x = model.W, model.bias, state.x
    passed, is_edited = scene.passed(model), scene.edit.is_in_use

    def example(words: str, *features: int) -> str:
        return controls.choice(state, words, **dict(zip(INPUT_KEYS, input_with(*features).tolist(), strict=True)))

    examples = page.row(
        page.caption("Try"),
        example("One feature", 0),
        example("Two neighbours", 0, nearest_feature(W, 0)),
        example("Two far apart", 0, geometry.furthest_feature(W, 0)),
        example("All five", *range(len(x))),
    )
    variants = [
        (
            controls.choice(state, words, "link", bias=use_bias, relu=use_relu),
            results.bench(replace(state, bias=use_bias, relu=use_relu).setup, state.seed).model,
        )
        for words, (use_bias, use_relu) in _VARIANTS.items()
    ]
    formula = "ReLU(Wᵀh + bias)" if state.relu else "Wᵀh + bias"
    return page.stack(
        examples,
        page.columns(
            page.stack(page.heading("1. Input x"), *(controls.slider(state, name, _VALUES) for name in INPUT_KEYS)),
            page.heading("2. Hidden" if is_edited else "2. Hidden: h = W x")
            + interference_view.hidden_point(W, x, passed.hidden),
            page.heading("3. Output" if is_edited else f"3. Output: {formula}")
            + interference_view.outputs(x, passed.output)
            + page.small("Each output measures how far h reaches along its own feature's arrow."),
            widths=(3, 4, 4),
        ),
        interference_view.verdict(judge_input(W, x, passed.output), x, passed.output, names_cause=not is_edited),
        page.columns(
            edits.saved(interference_view.stages(state.setup, W, bias, x), scene.edit),
            edits.saved(
                page.stack(
                    interference_view.without_parts(variants),
                    packing_view.meaning(state.setup, judge_packing(state.setup, model)),
                ),
                scene.edit,
            ),
        ),
    )


def larger(scene: Scene) -> str:
    state, setup = scene.state, scene.state.larger_setup
    sizes = [
        controls.action(f"{features} in {hidden}", "larger", f"{features},{hidden}") for features, hidden in _SIZES
    ]
    toolbar = page.toolbar(controls.number(state, "features"), controls.number(state, "hidden"), *sizes)
    if state.features > 32 and results.larger.on(setup).so_far is None:
        wait = page.note("A model of this size takes some seconds to train.")
        return page.stack(toolbar, wait, scene.train_button("Train this model", "larger"))
    return page.stack(toolbar, when_ready("trained", lambda: _larger(state, setup, results.larger(setup))))


def _larger(state: SuperpositionState, setup: ToySetup, model: Model) -> str:
    turned, found = geometry.rotated(model.W, state.rotation), judge_packing(setup, model)
    return page.stack(
        larger_view.verdict(setup, model, found),
        page.columns(larger_view.lengths(model.W, found), larger_view.shares(model.W, found)),
        page.heading("What does a hidden unit mean?"),
        page.toolbar(controls.slider(state, "rotation", list(range(0, 185, 5)))) if state.hidden > 1 else "",
        larger_view.units_verdict(model.W * found.is_kept, turned * found.is_kept, state.rotation),
        page.columns(larger_view.weight_map(turned), larger_view.carried(turned * found.is_kept), widths=(2, 3)),
    )


def census(scene: Scene) -> str:
    state = scene.state
    taken, sweep = results.census(state.setup), results.sweep(state.setup).so_far

    def load_button(seed: int) -> str:
        return controls.setter(f"Load seed {seed}", {"seed": seed, "topic": None}, pressed=seed == state.seed)

    tries = [controls.choice(state, f"{probability}", probability=probability) for probability in (0.6, 0.2, 0.15, 0.1)]
    every_probability = f"Take a census at {len(results.SWEPT_PROBABILITIES)} probabilities"
    return page.stack(
        page.row(page.caption("Try probability"), *tries),
        census_view.verdict(taken),
        page.columns(
            census_view.cards(taken, load_button),
            page.stack(
                page.heading("How good is each start?") + census_view.losses(taken),
                page.heading("From always to rarely"),
                census_view.across_sparsity(sweep) if sweep else scene.train_button(every_probability, "sweep"),
            ),
            widths=(6, 5),
        ),
    )


def phases(scene: Scene) -> str:
    probability, second = scene.state.probability, scene.state.second
    grid = results.phase_grid(tuple(phases_view.PROBABILITIES), tuple(phases_view.IMPORTANCES))
    column = results.phase_grid((*phases_view.PROBABILITIES, probability), (second,))
    return page.stack(
        phases_view.verdict(column, probability),
        page.columns(
            phases_view.diagram(grid, probability, second),
            page.stack(phases_view.curves(column, probability), phases_view.comparison(column, probability)),
        ),
    )
