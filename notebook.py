import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the SMS lab")


@app.cell(hide_code=True)
def header(page, run, run_picker, runs, runs_view, seed_notice, show):
    show(
        page.title("relulab", runs_view.what_this_is(run)),
        page.row(runs_view.headline(run), runs.shown_picker(run_picker), spread=True),
        seed_notice,
    )


@app.cell(hide_code=True)
def first_screen(
    census,
    donor,
    draw,
    example_picker,
    factor,
    forward,
    message_box,
    method,
    neuron_choice,
    predict_first,
    prediction,
    question,
    split_picker,
    workbench,
):
    workbench.layout(
        question,
        forward(question.counts),
        census,
        prediction,
        workbench.control_panel(message_box, example_picker, neuron_choice, method, factor, draw, donor, predict_first),
        split_picker,
    )


@app.cell(hide_code=True)
def contents(run, runs_view, show):
    _links = {
        "ceiling": "What it misses",
        "neurons": "The neurons",
        "words": "Credit to words",
        "messages": "Every message",
        "editor": "Edit the weights",
        "replay": "Replay training",
        "probes": "Linear probes",
        "census": "The census",
        "train": "Your own run",
        "how": "How it works",
    }
    show(runs_view.contents(_links)) if run else None


@app.cell
def forward_pass(Trace, subject, torch):
    def forward(counts):  # (message, word)
        W, V = subject.model.W, subject.model.V
        preactivations = counts @ W.weight.T + W.bias  # (message, neuron): each neuron reads the counts,
        activations = torch.relu(preactivations)  # keeps what is above zero (interventions replace these),
        contributions = activations * V.weight[0]  # and writes to the score
        score = contributions.sum(dim=-1) + V.bias  # (message,)
        return Trace(preactivations, activations, contributions, score)

    return (forward,)


@app.cell(hide_code=True)
def workbench_question(
    Intervention,
    donor,
    draw,
    factor,
    message_box,
    method,
    neuron_choice,
    pass_on_text,
    predict_first,
    split_picker,
    subject,
    workbench,
):
    # Every cell that a key press reruns slows the answer, so only this one and the workbench follow the controls.
    _intervention = Intervention(
        workbench.ticked(neuron_choice.value), method.value, factor.value, int(draw.value or 0), donor.value
    )
    question = workbench.Question(subject, message_box.value, _intervention, split_picker.value)
    prediction = workbench.prediction_form() if predict_first.value and _intervention.neurons else None
    pass_on_text(message_box.value)
    return prediction, question


@app.cell(hide_code=True)
def why_missed(ceiling_view, next_words, show, subject):
    show(ceiling_view.section(subject, next_words))


@app.cell(hide_code=True)
def neuron_cards(card_neurons, messages, neurons_view, show, subject):
    show(neurons_view.section(subject, sorted(card_neurons.value), messages.if_partial(card_neurons, 2)))


@app.cell(hide_code=True)
def word_credit(
    attribution_view,
    counts,
    integrated_gradients,
    message_box_html,
    page,
    show,
    subject,
):
    _credit = integrated_gradients(subject.model, counts)
    show(
        page.section(
            "words",
            "Which words made this score?",
            "Fade the message in from the empty one, and credit each word with the score that it adds on the way. "
            "These <i>integrated gradients</i> are exact here, so the bars add up.",
            page.columns(message_box_html, attribution_view.word_bars(subject, counts, _credit), widths=(1, 2)),
        )
    )


@app.cell(hide_code=True)
def every_message(
    message_table,
    message_view,
    messages,
    page,
    picked_text,
    records_download,
    show,
    subject,
    table_neurons,
    table_split,
):
    show(
        page.section(
            "messages",
            "What happens to each real message?",
            "Search, or sort by a neuron. Tick a message to trace it here and load it into the workbench.",
            page.row(table_split, messages.if_partial(table_neurons, 2), records_download),
            page.columns(
                message_table,
                page.named("traced", page.panel(message_view.arithmetic(subject, picked_text()))),
                widths=(2, 1),
            ),
        )
    )


@app.cell(hide_code=True)
def weight_editor(
    counts,
    diagram,
    edit_neurons,
    edit_reset,
    edit_start,
    edit_words,
    editor,
    intervention_view,
    message_view,
    messages,
    page,
    sheet,
    show,
    subject,
    text,
    weight_grids,
):
    _edited = editor.edited(sheet, weight_grids)
    _metrics = {"trained": subject.metrics(subject.test), "yours": _edited.metrics(subject.test)}
    show(
        page.section(
            "editor",
            "Can you choose better weights by hand?",
            "Drag a number sideways, use the arrow keys, or double-click to type. "
            "The diagram shows the workbench's message.",
            page.columns(
                page.stack(
                    page.row(edit_start, edit_reset),
                    page.row(messages.if_partial(edit_neurons, 3), messages.if_partial(edit_words, 4)),
                    page.row(*weight_grids.elements.values()),
                    intervention_view.metrics_table(subject.class_names, page.caption("Held out"), _metrics),
                ),
                page.panel(message_view.marked(subject.vocabulary, text), diagram.network(_edited, counts)),
            ),
        )
    )


@app.cell(hide_code=True)
def training_replay(
    counts,
    diagram,
    epoch_slider,
    history,
    intervention_view,
    model_from,
    page,
    show,
    subject,
    training_view,
):
    _epoch = epoch_slider.value
    _then = subject.with_model(model_from(subject.vocabulary, history[_epoch].parameters))
    _curves = training_view.loss_curves(list(history.values()), _epoch)
    _metrics = {f"epoch {_epoch}": _then.metrics(subject.test), "final": subject.metrics(subject.test)}
    show(
        page.section(
            "replay",
            "How did training get here?",
            "Epoch 0 is the random start. Each epoch is one pass over the training messages.",
            page.columns(
                page.stack(
                    epoch_slider,
                    _curves,
                    intervention_view.metrics_table(subject.class_names, page.caption("Held out"), _metrics),
                ),
                page.panel(diagram.network(_then, counts), training_view.weights_table(_then)),
                widths=(1, 1),
            ),
        )
    )


@app.cell(hide_code=True)
def replay_history(mo, page, replay, retrain, run, seed, show):
    mo.stop(
        not (seed == run.settings.seed or replay.is_quick_to_retrain(run) or retrain.value),
        show(
            page.section("replay", "How did training get here?", "Only the saved model's epochs are on disk.", retrain)
        ),
    )
    history = {row.epoch: row for row in replay.history_of(run, seed)}
    epoch_slider = mo.ui.slider(
        steps=list(history), value=max(history), show_value=True, full_width=True, label="Epoch"
    )
    return epoch_slider, history


@app.cell(hide_code=True)
def linear_probes(page, probe_controls, probes, show, subject):
    show(
        page.section(
            "probes",
            "What can be read from the neurons?",
            "A <i>linear probe</i> is a logistic regression, fitted on training messages and scored on held-out ones. "
            "Finding a property does not show that the network uses it.",
            page.columns(probes.panel(probe_controls), probes.result(subject, probe_controls.value), widths=(1, 2)),
        )
    )


@app.cell(hide_code=True)
def census_section(
    asked_seed,
    atlas,
    census,
    census_button,
    census_map,
    census_view,
    page,
    seed,
    seed_box,
    seed_map,
    show,
    subject,
    sweep_download,
):
    if atlas is None:
        _parts = ["This run was saved without a sweep.", census_button]
    else:
        _unknown = (
            "" if asked_seed() == seed else page.note(census_view.not_in_census(census, asked_seed()), warning=True)
        )
        _map = f'<div role="img" aria-label="{census_map.description(atlas)}">{seed_map}</div>'
        _beside = page.stack(
            census_view.tally(atlas),
            census_view.selected(census, subject, seed),
            _unknown,
            page.row(seed_box, census_button, sweep_download),
        )
        _parts = [
            census_view.lead(atlas),
            page.columns(page.named("map", _map) + page.small(f"{census_map.description(atlas)} Click one."), _beside),
        ]
    show(page.section("census", census_view.QUESTION, *_parts))


@app.cell(hide_code=True)
def census_training(
    RelulabError,
    census_button,
    census_controls,
    mo,
    page,
    progress,
    run,
    set_census,
    show,
    take_census,
):
    if census_button.value:
        try:
            set_census(take_census(run, census_controls.large_census_size(run), progress))
        except RelulabError as _error:
            mo.output.replace(show(page.problem("The census was not trained.", str(_error))))


@app.cell(hide_code=True)
def census_findings(atlas, census, census_view, page, show):
    show(page.columns(census_view.failures(census), census_view.disputes(atlas))) if atlas else None


@app.cell(hide_code=True)
def two_models(
    census,
    census_view,
    message_box_html,
    page,
    pair_boxes,
    show,
    text,
):
    show(
        page.section(
            "pair",
            "Do equal predictions mean equal mechanisms?",
            "Two models on one message. Try a message from the table of disagreements above.",
            page.columns(message_box_html, *pair_boxes.elements, widths=(4, 1, 1)),
            census_view.side_by_side(census, tuple(int(_seed or 0) for _seed in pair_boxes.value), text),
        )
    ) if census else None


@app.cell(hide_code=True)
def your_own_run(page, preset_picker, show, training_form):
    show(
        page.section(
            "train",
            "What if it knew more words, or your messages?",
            "Train a new run. It is saved under <code>runs/</code>, and the whole page switches to it.",
            preset_picker,
            training_form,
        )
    )


@app.cell(hide_code=True)
def form_training(form, mo, page, set_folder, show, training_form, workspace):
    mo.stop(training_form.value is None)
    _folder, _outcome = form.train(training_form.value, workspace)
    if _folder:
        set_folder(_folder)
    show(page.named("trained", _outcome))


@app.cell(hide_code=True)
def two_runs(other_run, page, run, runs, show):
    show(
        page.section(
            "compare",
            "How do two runs compare?",
            "",
            page.columns(
                runs.comparison(run, other_run),
                other_run if other_run.options else page.small("Train another run to compare it with this one."),
                widths=(3, 2),
            ),
        )
    )


@app.cell(hide_code=True)
def how_it_works(
    ReadWriteClassifier,
    mo,
    page,
    run,
    runs_view,
    show,
    source_of,
    train,
):
    _words, _hidden, _batch = len(run.subject.vocabulary.words), run.settings.hidden, run.settings.batch_size
    _negative, _positive = page.escaped_names(run.subject.class_names)
    _data = mo.md(f"""
    1. Texts that differ only in case or spacing are one message, unless the run keeps duplicates.
       Otherwise a held-out message could be a copy of a training one.
    2. Some messages of each class are held out. They never move a weight.
    3. Each message is lower-cased and cut into words, and each listed word is counted. Word order is lost.
    4. Each epoch shuffles the {len(run.subject.train.messages):,} training messages and deals them
       out {_batch} at a time.

    | tensor | axes | shape |
    |:--|:--|:--|
    | counts | message, word | {_batch} × {_words} |
    | `W.weight`: a row is what a neuron reads | neuron, word | {_hidden} × {_words} |
    | preactivations, activations, contributions | message, neuron | {_batch} × {_hidden} |
    | `V.weight`: a column is what a neuron writes | output, neuron | 1 × {_hidden} |
    | scores, labels | message | {_batch} |
    """)
    _tie_rule = mo.Html(f"<p>A score above zero means {_positive}. A tie, at exactly zero, means {_negative}.</p>")
    _gradients = mo.md(r"""
    Neuron $j$ reads $z_j = w_j \cdot x + b_j$ and holds $h_j = \max(0, z_j)$. The score is $s = \sum_j v_j h_j + c$.
    With cross-entropy, the loss's slope at the score is just the error, $\delta = \sigma(s) - y$.

    **One output, and no ReLU yet** ($h_j = z_j$). An outgoing weight learns from what its neuron read, and the
    incoming weights learn from what it writes. So if $v_j$ is zero, $w_j$ stands still.

    $$\frac{\partial L}{\partial v_j} = \delta \, h_j \qquad \frac{\partial L}{\partial w_j} = \delta \, v_j \, x$$

    **Many outputs.** Now $v_j$ and $\delta$ are vectors. The neuron hears only the part of the error that lies
    along the direction in which it writes.

    $$\frac{\partial L}{\partial v_j} = h_j \, \delta \qquad
    \frac{\partial L}{\partial w_j} = (v_j \cdot \delta) \, x$$

    **With ReLU.** A neuron learns only from messages that turn it on: where $z_j \le 0$, both gradients are zero.
    The bias is a weight whose input is always 1, and a batch takes the mean over its messages.

    $$\frac{\partial L}{\partial v_j} = h_j \, \delta \qquad
    \frac{\partial L}{\partial w_j} = [z_j > 0] \, (v_j \cdot \delta) \, x$$
    """)
    _limits = mo.md("""
    **Superposition.** That is a network storing more features than it has neurons, in overlapping directions from
    which each can still be recovered. Having more words than neurons does not show it: this task needs only one
    number, so the network can add words together and never separate them again.

    **A need for depth.** Nothing here shows that a plain weighted sum of the counts would do worse. The hidden
    layer is here to be looked at. The circles lab (`relulab open --circles`) has a task that needs one.

    **Other data.** The census varies only the starting weights. Its intervals say nothing about another split.
    """)
    _topics = {
        "From text to a batch": _data,
        "The model, and its tie rule": mo.vstack([_tie_rule, source_of(ReadWriteClassifier)]),
        "The training loop": source_of(train),
        "The gradients": _gradients,
        "What this experiment does not show": _limits,
    }
    show(page.section("how", "How does it work?", "", mo.accordion(_topics).text, runs_view.credit(run)))


@app.cell(hide_code=True)
def loading(after_a_pause, mo, page, run_picker, runs, show, varied_examples):
    run, _problem = runs.open_run(run_picker.value)
    mo.stop(run is None, show(page.title("relulab", ""), _problem, runs.shown_picker(run_picker)))

    # What the reader has chosen. It starts afresh with each run.
    picked_text, pick_text = mo.state(varied_examples(run.subject)[0].text)
    settled_text, _settle = mo.state(picked_text())
    pass_on_text = after_a_pause(_settle, picked_text())
    asked_seed, set_seed = mo.state(run.settings.seed)
    get_census, set_census = mo.state(run.census)
    return (
        asked_seed,
        get_census,
        pass_on_text,
        pick_text,
        picked_text,
        run,
        set_census,
        set_seed,
        settled_text,
    )


@app.cell(hide_code=True)
def run_folders(mo, page, runs):
    first_folder, workspace = runs.folders(mo.notebook_dir())
    get_folder, set_folder = mo.state(first_folder)
    mo.Html(page.stylesheet())
    return first_folder, get_folder, set_folder, workspace


@app.cell(hide_code=True)
def run_choice(first_folder, get_folder, runs, set_folder, workspace):
    run_picker = runs.picker(first_folder, workspace, get_folder(), set_folder)
    return (run_picker,)


@app.cell(hide_code=True)
def workbench_controls(mo, pick_text, run, workbench):
    example_picker = workbench.example_picker(run.subject, pick_text)
    neuron_choice = workbench.neuron_choice(run.subject)
    method, factor, draw, donor = workbench.method_controls(run.subject)
    split_picker = workbench.split_picker(run.subject)
    predict_first = mo.ui.switch(label="Predict first")
    return (
        donor,
        draw,
        example_picker,
        factor,
        method,
        neuron_choice,
        predict_first,
        split_picker,
    )


@app.cell(hide_code=True)
def message_control(picked_text, workbench):
    message_box = workbench.message_box(picked_text())
    message_box_html = message_box.text  # shows the box again, without rerunning on each key
    return message_box, message_box_html


@app.cell(hide_code=True)
def model_choice(asked_seed, get_census, run):
    census = get_census()
    _known = census is not None and asked_seed() in census.row_of
    seed = asked_seed() if _known else run.settings.seed
    subject = run.subject if seed == run.settings.seed else census.subject(seed)
    return census, seed, subject


@app.cell(hide_code=True)
def seed_controls(
    census,
    census_controls,
    census_view,
    mo,
    page,
    run,
    seed,
    set_seed,
):
    # Apart from the cell above, because a widget never reruns the cell that made it.
    seed_box = census_controls.seed_box(seed, "Seed", set_seed)
    back_to_saved = mo.ui.button(
        label=f"Back to the saved model, seed {run.settings.seed}", on_change=lambda _: set_seed(run.settings.seed)
    )
    seed_notice = "" if seed == run.settings.seed else page.row(census_view.in_workbench(census, seed), back_to_saved)
    return seed_box, seed_notice


@app.cell(hide_code=True)
def settled_message(run, settled_text):
    text = settled_text()  # the sections follow the workbench's message once typing pauses
    counts = run.subject.counts(text)
    return counts, text


@app.cell(hide_code=True)
def section_controls(
    best_next_words,
    census_controls,
    first_folder,
    messages,
    mo,
    probes,
    run,
    run_picker,
    runs,
    workbench,
    workspace,
):
    next_words = best_next_words(run.subject.train, run.subject.vocabulary)
    records_download = messages.download(run.archives)
    table_split = workbench.split_picker(run.subject)
    probe_controls = probes.property_controls(run.subject)
    other_run = runs.other_picker(first_folder, workspace, run_picker.value)
    census_button = mo.ui.run_button(label=f"Train {census_controls.large_census_size(run):,} seeds")
    return (
        census_button,
        next_words,
        other_run,
        probe_controls,
        records_download,
        table_split,
    )


@app.cell(hide_code=True)
def model_controls(editor, messages, mo, seed, subject):
    card_neurons = messages.neuron_picker(subject, 2)
    table_neurons = messages.neuron_picker(subject, 2, "Columns")
    edit_neurons = messages.neuron_picker(subject, 3)
    edit_words = editor.word_picker(subject)
    edit_start = editor.start_picker(subject)
    edit_reset = mo.ui.button(label="Reset")
    retrain = mo.ui.run_button(label=f"Train seed {seed} again to replay it")
    return (
        card_neurons,
        edit_neurons,
        edit_reset,
        edit_start,
        edit_words,
        retrain,
        table_neurons,
    )


@app.cell(hide_code=True)
def table_control(messages, pick_text, subject, table_neurons, table_split):
    message_table = messages.table(subject, table_split.value, table_neurons.value, pick_text)
    return (message_table,)


@app.cell(hide_code=True)
def editor_controls(
    WeightSheet,
    edit_neurons,
    edit_reset,
    edit_start,
    edit_words,
    editor,
    subject,
    with_hand_chosen,
):
    edit_reset  # naming the button makes a press rebuild the grids
    _start = subject if edit_start.value == "trained" else with_hand_chosen(subject)
    sheet = WeightSheet(_start, sorted(edit_neurons.value) or [0], sorted(edit_words.value))
    weight_grids = editor.weight_grids(sheet)
    return sheet, weight_grids


@app.cell(hide_code=True)
def census_atlas(Atlas, census_controls, get_census, run):
    _census = get_census()
    atlas = _census and Atlas.of(_census)
    pair_boxes = _census and census_controls.pair_boxes(_census, run.settings.seed)
    sweep_download = _census and census_controls.download(_census)
    return atlas, pair_boxes, sweep_download


@app.cell(hide_code=True)
def map_control(atlas, census_controls, seed):
    seed_map = atlas and census_controls.clickable_map(atlas, seed)
    return (seed_map,)


@app.cell(hide_code=True)
def map_click(atlas, census_controls, seed_map, set_seed):
    if atlas and (_clicked := census_controls.clicked_seed(atlas, seed_map)) is not None:
        set_seed(_clicked)


@app.cell(hide_code=True)
def preset_control(form):
    preset_picker = form.preset_picker()
    return (preset_picker,)


@app.cell(hide_code=True)
def form_control(form, preset_picker):
    training_form = form.training_form(preset_picker.value)
    return (training_form,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import torch

    from relulab import RelulabError, Trace
    from relulab.kit import page
    from relulab.text.analysis.atlas import Atlas
    from relulab.text.analysis.attribution import integrated_gradients
    from relulab.text.analysis.ceiling import best_next_words
    from relulab.text.analysis.editing import WeightSheet, with_hand_chosen
    from relulab.text.analysis.examples import varied_examples
    from relulab.text.analysis.interventions import Intervention
    from relulab.text.controls import census as census_controls
    from relulab.text.controls import editor, form, messages, probes, replay, runs, workbench
    from relulab.text.controls.display import after_a_pause, progress, show, source_of
    from relulab.text.network.loop import train
    from relulab.text.network.model import ReadWriteClassifier
    from relulab.text.results.run import model_from
    from relulab.text.results.training import take_census
    from relulab.text.views import attribution as attribution_view
    from relulab.text.views import ceiling as ceiling_view
    from relulab.text.views import census as census_view
    from relulab.text.views import census_map, diagram
    from relulab.text.views import intervention as intervention_view
    from relulab.text.views import message as message_view
    from relulab.text.views import neurons as neurons_view
    from relulab.text.views import runs as runs_view
    from relulab.text.views import training as training_view

    return (
        Atlas,
        Intervention,
        ReadWriteClassifier,
        RelulabError,
        Trace,
        WeightSheet,
        after_a_pause,
        attribution_view,
        best_next_words,
        ceiling_view,
        census_controls,
        census_map,
        census_view,
        diagram,
        editor,
        form,
        integrated_gradients,
        intervention_view,
        message_view,
        messages,
        mo,
        model_from,
        neurons_view,
        page,
        probes,
        progress,
        replay,
        runs,
        runs_view,
        show,
        source_of,
        take_census,
        torch,
        train,
        training_view,
        varied_examples,
        with_hand_chosen,
        workbench,
    )


if __name__ == "__main__":
    app.run()
