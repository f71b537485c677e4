import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the attention lab")


@app.cell(hide_code=True)
def the_lab(AttentionLab, Guided, Widget, attention_head, lesson):
    lab = AttentionLab(
        "The attention lab",
        "Grow a circuit in a tiny transformer, break it, and then find it in a real language model.",
        lesson,
        attention_head,
    )
    bench = Widget(Guided(lab))
    bench


@app.cell
def the_maths(Attended, np):
    def attention_head(queries, keys, values):
        """Each is (..., place, channel). Edit a line and run the cell: the toy trains again with your head."""
        scores = queries @ np.swapaxes(keys, -1, -2) / queries.shape[-1] ** 0.5  # (..., query, key)
        is_later = np.triu(np.ones(scores.shape[-2:], dtype=bool), 1)
        scores = np.where(is_later, -np.inf, scores)  # the causal mask. Delete this line, and see what is learned.
        weights = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
        pattern = weights / np.sum(weights, axis=-1, keepdims=True)  # each row adds up to 1
        return Attended(pattern, pattern @ values)

    return (attention_head,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `text`, `tokens`, `ids`, `logits`, `attention`, `after` and `model`.
    Add a cell that uses it, and the cell runs again whenever you pause.
    Here `np` is `autograd.numpy`, which is NumPy with gradients. That is how your edit can be trained.
    """)


@app.cell(hide_code=True)
def the_lesson(Topic, topics):
    lesson = [
        Topic(
            "toy",
            "Train the toy",
            topics.training,
            "Can it learn to copy?",
            "A <i>transformer</i> predicts the next token, here a letter. This one gets sequences that repeat, such as "
            "K C A F B C A F …, with new letters each time. The <i>period</i> is the length of the repeat. Its only "
            "tools are <i>heads</i>, each of which looks back at earlier places and copies from them.",
        ),
        Topic("bench", "The bench", topics.bench),
        Topic(
            "shares",
            "Who wrote it?",
            topics.shares,
            "Who wrote this answer?",
            "A token's <i>logit</i> is its score for coming next. It is a sum, so it splits exactly among the "
            "<i>embedding</i>, which stands for the token that was read, the heads, and any <i>MLPs</i>, which are "
            "layers of neurons. A part that only helps a later part gets no direct share.",
        ),
        Topic(
            "heads",
            "Heads",
            topics.heads,
            "Which heads do what?",
            "The model reads random tokens that repeat: … A B … A. A head's <i>previous-token score</i> is its mean "
            "attention to the place just before. Its <i>induction score</i> is its attention from the second A to B, "
            "which is the answer. Head 1.0 is head 0 of layer 1.",
        ),
        Topic(
            "patching",
            "Patching",
            topics.patching,
            "Which heads carry the difference between two texts?",
            "Change a text so that its answer changes. Run that <i>corrupted</i> text, but give one head the output "
            "that it had on the <i>clean</i> one. If the right answer returns, that head carries it.",
        ),
        Topic(
            "circuit",
            "The circuit",
            topics.circuit,
            "Do these heads work together?",
            "A <i>circuit</i> is a few parts that do one job together. The heads' scores only suggest one. To check "
            "it, cut it, and compare that with cutting as many other heads.",
        ),
        Topic(
            "census",
            "Luck",
            topics.census,
            "Does every start grow the same circuit?",
            "A seed sets the toy's random first weights and its training sequences. Train many, and compare them.",
        ),
    ]
    return (lesson,)


@app.cell(hide_code=True)
def imports():
    import autograd.numpy as np
    import marimo as mo

    from relulab.attention.controls import topics
    from relulab.attention.controls.lab import AttentionLab
    from relulab.course.guide import Guided
    from relulab.kit.frame import Topic
    from relulab.kit.widget import Widget
    from relulab.nets.parts import Attended

    return Attended, AttentionLab, Guided, Topic, Widget, mo, np, topics


if __name__ == "__main__":
    app.run()
