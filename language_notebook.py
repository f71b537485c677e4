import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the language lab")


@app.cell(hide_code=True)
def the_lab(Guided, LanguageLab, Widget, lesson, next_chances):
    lab = LanguageLab("The language lab", "Look inside a real language model.", lesson, next_chances)
    bench = Widget(Guided(lab))
    bench


@app.cell
def the_maths(Chances, np):
    def next_chances(logits, temperature):
        """`logits` has a score for each token. Edit a line and run the cell: the model then writes by your rule."""
        if temperature == 0:
            return Chances(np.arange(len(logits)) == logits.argmax())
        weights = np.exp((logits - logits.max()) / temperature)
        # Try keeping only the five likeliest: weights = np.where(logits >= np.sort(logits)[-5], weights, 0)
        return Chances(weights / weights.sum())

    return (next_chances,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `text`, `tokens`, `place`, `residual`, `logits`, `after` and `model`.
    Add a cell that uses it, such as `bench.value.model.trace(bench.value.text)`, and the cell runs again whenever
    you pause.
    """)


@app.cell(hide_code=True)
def the_lesson(Topic, circuit_lab, feature_lab, topics):
    lesson = [
        Topic(
            "next",
            "What comes next?",
            topics.next_tokens,
            "",
            "A language model cuts a text into <i>tokens</i>, and gives every token that it knows a score for coming "
            "next, called its <i>logit</i>. To write, it draws a token, adds it, and goes round again. The lower the "
            "<i>temperature</i>, the more it favours the likeliest.",
        ),
        Topic(
            "lens",
            "When does it know?",
            topics.lens,
            "",
            "At each place the model keeps a list of numbers, the <i>residual stream</i>, to which every layer adds. "
            "The logits are read from it at the end. The <i>logit lens</i> reads it in the same way after each layer.",
        ),
        Topic(
            "neurons",
            "Which neurons?",
            topics.neurons,
            "",
            "Each layer has an <i>MLP</i>, a row of neurons like the spam filter's. A neuron <i>reads</i> the residual "
            "stream, and <i>writes</i> back to it, which raises some tokens and lowers others. Neuron 2.417 is number "
            "417 of layer 2.",
        ),
        Topic(
            "patching",
            "Where is it held?",
            topics.patching,
            "",
            "Take a <i>clean</i> text, and a <i>corrupted</i> one that changes the answer. Run the corrupted text, but "
            "<i>patch</i> in one value from the clean run. If the right answer comes back, that value holds the "
            "difference. The <i>logit difference</i> is the right answer's logit minus the wrong one's.",
        ),
        *circuit_lab.TOPICS,
        *feature_lab.TOPICS,
    ]
    return (lesson,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    from relulab.course.guide import Guided
    from relulab.kit.frame import Topic
    from relulab.kit.widget import Widget
    from relulab.language.controls import circuit_lab, feature_lab, topics
    from relulab.language.controls.lab import LanguageLab
    from relulab.language.sampling import Chances

    return (
        Chances,
        Guided,
        LanguageLab,
        Topic,
        Widget,
        circuit_lab,
        feature_lab,
        mo,
        np,
        topics,
    )


if __name__ == "__main__":
    app.run()
