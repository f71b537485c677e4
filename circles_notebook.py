import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the circles lab")


@app.cell(hide_code=True)
def the_lab(CirclesLab, Guided, Widget, both_passes, lesson):
    lab = CirclesLab(
        "The circles lab",
        "Backpropagation written by hand. Each neuron draws one straight line, and together they fence in a class.",
        lesson,
        both_passes,
    )
    bench = Widget(Guided(lab))
    bench


@app.cell
def the_maths(Passes, np):
    def both_passes(weights, x, y):
        """One point x with the label y. Edit a line, run the cell, and watch the topic "One point" change."""
        # Forward: from the point to the probability of class 1.
        z = x @ weights.w1 + weights.b1  # (neuron,)
        h = np.maximum(z, 0)  # ReLU
        score = h @ weights.w2 + weights.b2
        p = np.exp(-np.logaddexp(0, -score))  # 1 / (1 + exp(-score)), in a form that cannot overflow

        # Backward: the slope of the loss at each value, by the chain rule.
        d_score = p - y
        d_w2 = d_score * h
        d_h = d_score * weights.w2
        d_z = d_h * (z > 0)  # a neuron that is off passes nothing back
        d_w1 = np.outer(x, d_z)  # (coordinate, neuron)
        return Passes(z, h, score, p, d_score, d_w2, d_h, d_z, d_w1)

    return (both_passes,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `points`, `labels`, `weights`, `activations`, `scores`, `losses` and more.
    Add a cell that uses it, and the cell runs again whenever you pause.
    """)


@app.cell(hide_code=True)
def the_lesson(SUCCESS, Topic, topics):
    lesson = [
        Topic("training", "Training", topics.training),
        Topic(
            "neurons",
            "Neurons",
            topics.neurons,
            "What does each neuron add?",
            "A neuron is off on one side of its line. On the other side it adds to the score or takes from it, "
            "more with distance. Its outgoing weight, w2, says which.",
        ),
        Topic(
            "point",
            "One point",
            topics.point,
            "What does one point teach the network?",
            "Click a point, or type its number. The forward pass finds how wrong the network is there. "
            "The backward pass finds which weights to blame.",
        ),
        Topic(
            "code",
            "The code",
            topics.code,
            "What is the whole algorithm?",
            "Training calls these three functions once for each update, on all the points together. "
            "No library works out the gradients.",
        ),
        Topic(
            "study",
            "Luck",
            topics.study,
            "Was this start lucky?",
            "A start is the random weights that training begins from. Here hundreds of starts get the same points "
            f"and settings. One succeeds if it ends with at least {SUCCESS:.0%} accuracy.",
        ),
    ]
    return (lesson,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    from relulab.circles.controls import topics
    from relulab.circles.controls.lab import CirclesLab
    from relulab.circles.experiment import SUCCESS
    from relulab.circles.one_point import Passes
    from relulab.course.guide import Guided
    from relulab.kit.frame import Topic
    from relulab.kit.widget import Widget

    return CirclesLab, Guided, Passes, SUCCESS, Topic, Widget, mo, np, topics


if __name__ == "__main__":
    app.run()
