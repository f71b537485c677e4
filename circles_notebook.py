import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the circles lab")


@app.cell(hide_code=True)
def header(controls, get_setup, page, reset, set_setup, show):
    setup_controls = controls.setup_controls(get_setup(), set_setup)
    show(
        page.title(
            "The circles lab",
            "Backpropagation written by hand. Each neuron draws one straight line, and together they fence in a class.",
        ),
        page.named("setup", page.toolbar(*setup_controls, reset)),
    )


@app.cell(hide_code=True)
def first_screen(
    controls,
    history,
    page,
    pass_on_step,
    play,
    setup,
    show,
    step_slider,
    ticker,
    training_view,
):
    pass_on_step(step_slider.value)
    _start = (
        ""
        if setup.weight_seed is None
        else page.note(f"Showing <b>start {setup.weight_seed}</b> from the study below.", warning=True)
    )
    show(
        _start,
        controls.step_row(step_slider, play, ticker),
        training_view.at_step(history, step_slider.value),
        training_view.rate_note(history),
    )


@app.cell(hide_code=True)
def step_control(get_step, last_step, mo, set_step):
    step_slider = mo.ui.slider(
        0, max(1, last_step), 1, get_step(), label="Step", full_width=True, on_change=set_step, disabled=not last_step
    )
    return (step_slider,)


@app.cell(hide_code=True)
def training(after_a_pause, controls, get_setup, mo, train):
    setup = get_setup()
    history = train(setup)
    last_step = len(history.weights) - 1
    get_step, set_step = mo.state(last_step)
    settled_step, _settle = mo.state(last_step)  # the sections follow the slider once it pauses
    pass_on_step = after_a_pause(_settle, last_step)
    play = mo.ui.switch(label="Play")
    ticker = controls.ticker(history, set_step)
    removed = mo.ui.array([mo.ui.checkbox(label=f"neuron {_neuron}") for _neuron in range(setup.width)])
    return (
        get_step,
        history,
        last_step,
        pass_on_step,
        play,
        removed,
        set_step,
        settled_step,
        setup,
        ticker,
    )


@app.cell(hide_code=True)
def neurons(history, page, removed, settled_step, show, training_view):
    _removed = [_neuron for _neuron, _ticked in enumerate(removed.value) if _ticked]
    show(
        page.section(
            "neurons",
            "What does each neuron add?",
            "A neuron is off on one side of its line. On the other it adds to the score, "
            f"more with distance. This is step {settled_step()}.",
            training_view.ablation(
                history, settled_step(), _removed, page.row(page.caption("Remove"), *removed.elements)
            ),
        )
    )


@app.cell
def both_passes(Points, get_point, history, network, settled_step):
    weights = history.weights[settled_step()]
    point = Points(history.points.coordinates[[get_point()]], history.points.labels[[get_point()]])

    passed = network.forward(weights, point.coordinates)
    slopes = network.backward(weights, point.coordinates, point.labels, passed)
    return passed, point, slopes, weights


@app.cell(hide_code=True)
def one_point(
    get_point,
    page,
    passed,
    point,
    point_box,
    point_map,
    settled_step,
    setup,
    show,
    slopes,
    training_view,
    weights,
):
    _map = f'<div role="img" aria-label="The training points, with point {get_point()} ringed.">{point_map}</div>'
    show(
        page.section(
            "point",
            "What does one point teach the network?",
            f"Click a point, or enter its number. These are its two passes at step {settled_step()}.",
            page.columns(
                page.stack(_map, point_box),
                training_view.one_point(weights, point, passed, slopes, setup.hidden_biases),
                widths=(2, 5),
            ),
        )
    )


@app.cell(hide_code=True)
def the_code(network, page, show, source_of):
    _code = source_of(network.forward, network.backward, network.update)
    show(
        page.section(
            "code", "What is the whole algorithm?", "This is the code that runs, with no autograd.", _code.text
        )
    )


@app.cell(hide_code=True)
def luck(
    controls,
    history,
    page,
    plane,
    run_study,
    setup,
    show,
    start_picker,
    studies,
    study_view,
    train_longer,
):
    _question = (
        f"Was seed {setup.seed} lucky?" if setup.weight_seed is None else f"Was start {setup.weight_seed} lucky?"
    )
    if studies is None:
        _parts = ["Training hundreds of starts for this many updates takes a little while.", run_study]
    else:
        _ending = plane.surface(history.weights[-1], history.points) + page.small("Where the loaded start ends.")
        _parts = [
            study_view.lead(history, studies[setup.width]),
            study_view.results(studies, setup.width),
            page.columns(
                page.stack(start_picker, train_longer if setup != controls.patient(setup) else ""),
                _ending,
                "",
                widths=(2, 1, 3),
            ),
        ]
    show(page.section("study", _question, *_parts))


@app.cell(hide_code=True)
def study_training(asked_study, controls, set_setup, setup):
    studies = (
        controls.studies(setup) if controls.is_quick(setup) or asked_study() == controls.study_key(setup) else None
    )
    start_picker = studies and controls.start_picker(studies[setup.width], setup, set_setup)
    return start_picker, studies


@app.cell(hide_code=True)
def study_buttons(ask_for_study, controls, mo, set_setup, setup):
    def _study(wanted):
        ask_for_study(controls.study_key(wanted))
        if wanted != setup:
            set_setup(wanted)

    run_study = mo.ui.button(label="Run the study", on_change=lambda _: _study(setup))
    train_longer = mo.ui.button(
        label="Be patient: rate 0.001 for 1,000 updates", on_change=lambda _: _study(controls.patient(setup))
    )
    return run_study, train_longer


@app.cell(hide_code=True)
def point_controls(controls, get_point, set_point):
    point_box = controls.point_box(get_point(), set_point)
    return (point_box,)


@app.cell(hide_code=True)
def point_figure(get_point, history, mo, plane):
    point_map = mo.ui.matplotlib(plane.point_map(history.points, get_point()).axes[0], debounce=True)
    return (point_map,)


@app.cell(hide_code=True)
def point_click(clicked_at, controls, history, point_map, set_point):
    if _at := clicked_at(point_map):
        set_point(controls.nearest_point(history.points, *_at))


@app.cell(hide_code=True)
def choices(Setup, mo, page):
    get_setup, set_setup = mo.state(Setup())
    get_point, set_point = mo.state(0)
    asked_study, ask_for_study = mo.state(None)
    reset = mo.ui.button(label="Reset", on_change=lambda _: set_setup(Setup()))
    mo.Html(page.stylesheet())
    return (
        ask_for_study,
        asked_study,
        get_point,
        get_setup,
        reset,
        set_point,
        set_setup,
    )


@app.cell(hide_code=True)
def imports():
    import marimo as mo

    from relulab.circles import controls, network
    from relulab.circles.experiment import Points, Setup, train
    from relulab.circles.views import plane
    from relulab.circles.views import study as study_view
    from relulab.circles.views import training as training_view
    from relulab.kit import page
    from relulab.text.controls.display import after_a_pause, clicked_at, show, source_of

    return (
        Points,
        Setup,
        after_a_pause,
        clicked_at,
        controls,
        mo,
        network,
        page,
        plane,
        show,
        source_of,
        study_view,
        train,
        training_view,
    )


if __name__ == "__main__":
    app.run()
