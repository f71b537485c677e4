import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: inside a text classifier")


@app.cell(hide_code=True)
def the_lab(Guided, SmsLab, Widget, forward, lesson, mo):
    lab = SmsLab(lesson, forward, mo.notebook_dir())
    bench = Widget(Guided(lab))
    bench
    return (bench,)


@app.cell
def the_maths(Pass, np):
    def forward(network, counts, intervene):
        """Edit a line and run the cell: the lab follows, or says where it cannot. `counts` is (message, word)."""
        preactivations = counts @ network.read.T + network.hidden_bias  # (message, neuron): each neuron reads,
        activations = intervene(np.maximum(preactivations, 0))  # keeps what is above zero,
        contributions = activations * network.write  # and writes to the score
        score = contributions.sum(axis=-1) + network.output_bias  # (message,)
        return Pass(preactivations, activations, contributions, score)

    return (forward,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `message`, `score`, `activations`, `model`, `records`, `run` and `link`.
    A cell that uses it runs again whenever you pause, as the two below do. Change them, or add your own.
    A name that begins with `_` stays inside its cell.
    """)


@app.cell
def a_figure(bench, mo, np):
    mo.stop(bench.is_opening)  # so that the lab's first screen does not wait for matplotlib
    from matplotlib.figure import Figure as _Figure

    _axes = _Figure(figsize=(6, 1.6)).add_subplot(xlabel="score", ylabel="messages", title="This message among all")
    _axes.stairs(*np.histogram(bench.value.records["logit"], bins=40), fill=True, color="silver")
    _axes.axvline(bench.value.score, color="chocolate", linewidth=3)
    _axes.set_yscale("log")
    _axes.minorticks_off()
    _axes.figure


@app.cell
def a_table(bench, mo, np):
    mo.stop(bench.is_opening)
    _records = bench.value.records  # a column for each field, and a row for each message
    _gaps = np.where(_records["withheld"], np.inf, np.abs(np.array(_records["logit"]) - bench.value.score))
    _nearest = {name: [_records[name][row] for row in _gaps.argsort()[:5]] for name in ("logit", "class", "message")}
    _as_text = {"logit": "{:+.2f}", "class": mo.plain_text, "message": mo.plain_text}  # or it would fetch links
    mo.ui.table(_nearest, label="The messages with the nearest scores", format_mapping=_as_text, selection=None)


@app.cell(hide_code=True)
def the_lesson(Topic, background, grouped, topics):
    lesson = [
        *grouped("What does it do?", Topic("workbench", "Workbench", topics.workbench)),
        *grouped(
            "Why this score?",
            Topic(
                "words",
                "Word credit",
                topics.words,
                "Which words made this score?",
                "Fade the message in from the empty one, and credit each word with the score that it adds on the way. "
                "These <i>integrated gradients</i> are exact here, so the bars add up.",
            ),
            Topic(
                "sources",
                "Learned from",
                topics.sources,
                "Where did it learn that?",
                "Every weight comes from the training messages. Find the ones behind this score, then take them away.",
                topics.was_trained_here,
            ),
        ),
        *grouped(
            "Where is it wrong?",
            Topic(
                "messages",
                "Errors",
                topics.messages,
                "Where is it wrong?",
                "Click a count to list those messages. Click a message to see why it got its score.",
            ),
            Topic(
                "ceiling",
                "What it misses",
                topics.ceiling,
                "What can these words never tell it?",
                "",
                topics.vectors_repeat,
            ),
        ),
        *grouped(
            "What is inside?",
            Topic(
                "neurons",
                "Neurons",
                topics.neurons,
                "What does each neuron do?",
                "A neuron <i>reads</i> a weighted sum of the counts, passes it on only if it is above zero, "
                "and <i>writes</i> that to the score, times its outgoing weight. Click one for its card.",
            ),
            Topic(
                "editor",
                "Edit weights",
                topics.editor,
                "Can you choose better weights by hand?",
                "Type a number and press Enter, or use the up and down arrow keys. Your model stays on the bench in "
                "the other topics.",
            ),
            Topic(
                "linear",
                "Is it linear?",
                topics.linear,
                "Does it need its neurons?",
                "<i>Logistic regression</i> has no neurons: it gives each word one weight and adds them up. "
                "<i>R²</i> is the share of the scores' variance that a fit explains, so 1 is a perfect fit.",
                topics.may_need_its_neurons,
            ),
            Topic(
                "probes",
                "Probes",
                topics.probes,
                "What can be read from the neurons?",
                "A <i>linear probe</i> is a logistic regression, fitted on training messages and scored on held-out "
                "ones. Finding a property does not show that the network uses it.",
                topics.has_held_out,
            ),
        ),
        *grouped(
            "How did it learn?",
            Topic(
                "replay",
                "Replay",
                topics.replay,
                "How did training get here?",
                "Epoch 0 is the random start. Each epoch is one pass over the training messages.",
                topics.was_trained_here,
            ),
            Topic(
                "how",
                "How it works",
                lambda scene: topics.how(scene, background),
                "How does it work?",
                "",
                topics.was_trained_here,
            ),
        ),
        *grouped(
            "Was it luck?",
            Topic(
                "census",
                "Census",
                topics.census,
                "Does training always find the same mechanism?",
                "",
                topics.was_trained_here,
            ),
            Topic(
                "pair",
                "Two models",
                topics.pair,
                "Do equal predictions mean equal mechanisms?",
                "Two starts, one message. Can you find a message on which they disagree?",
                topics.has_pair,
            ),
        ),
        *grouped(
            "Can I train my own?",
            Topic(
                "train",
                "Your run",
                topics.form,
                "What if it knew more words, or your messages?",
                "The form starts from the open run. Change what you like, and train.",
                topics.was_trained_here,
            ),
        ),
        *grouped(
            "What was imported?",
            Topic(
                "train",
                "Your run",
                topics.imported_run,
                "What was imported, and how does it compare?",
                "",
                topics.was_imported,
            ),
        ),
    ]
    return (lesson,)


@app.cell(hide_code=True)
def the_background():
    background = {
        "From text to a batch": """<ol>
        <li>Texts that differ only in case or spacing are one message, unless the run keeps duplicates.
        Otherwise a held-out message could be a copy of a training one.</li>
        <li>Some messages of each class are held out. They never move a weight.</li>
        <li>Each message is lower-cased and cut into words, and each listed word is counted. Word order is lost.</li>
        <li>Each epoch shuffles the training messages and deals them out in batches.</li></ol>""",
        "The gradients": """<div class="rl-stack">
        <p>A neuron reads z = w · x + b and holds h = max(0, z). The score is s = Σ v h + c, summed over the neurons.
        With cross-entropy, the loss's slope at the score is just the error, δ = σ(s) − y.</p>
        <p><b>One output, and no ReLU yet</b> (h = z). An outgoing weight learns from what its neuron read, and the
        incoming weights learn from what it writes. So if v is zero, w stands still.</p>
        <pre>∂L/∂v = δ h        ∂L/∂w = δ v x</pre>
        <p><b>Many outputs.</b> Now v and δ are vectors. The neuron hears only the part of the error that lies along
        the direction in which it writes.</p>
        <pre>∂L/∂v = h δ        ∂L/∂w = (v · δ) x</pre>
        <p><b>With ReLU.</b> A neuron learns only from messages that turn it on: where z ≤ 0, both gradients are zero.
        The bias is a weight whose input is always 1, and a batch takes the mean over its messages.</p>
        <pre>∂L/∂v = h δ        ∂L/∂w = [z &gt; 0] (v · δ) x</pre></div>""",
        "What this experiment does not show": """<div class="rl-stack">
        <p><b>Superposition.</b> That is a network storing more features than it has neurons, in overlapping directions
        from which each can still be recovered. Having more words than neurons does not show it: this task needs only
        one number, so the network can add words together and never separate them again.</p>
        <p><b>A need for depth.</b> “Is it linear?” tests whether a plain weighted sum would do as well.
        The circles lab has a task that no weighted sum can solve.</p>
        <p><b>Other data.</b> The census varies only the starting weights. Its ranges say nothing about another
        split.</p></div>""",
    }
    return (background,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    from relulab.course.guide import Guided
    from relulab.kit.frame import Topic, grouped
    from relulab.kit.widget import Widget
    from relulab.text.controls import topics
    from relulab.text.controls.lab import SmsLab
    from relulab.text.network.weights import Pass

    return Guided, Pass, SmsLab, Topic, Widget, grouped, mo, np, topics


if __name__ == "__main__":
    app.run()
