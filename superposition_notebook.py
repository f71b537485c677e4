import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the superposition lab")


@app.cell(hide_code=True)
def the_lab(Guided, SuperpositionLab, Widget, forward, lesson):
    lab = SuperpositionLab(
        "The superposition lab",
        "A network squeezes five features through two neurons, and tries to give them back. A feature is one "
        "thing that an input can hold, such as “mentions a dog”. Move the slider, and it trains again.",
        lesson,
        forward,
    )
    bench = Widget(Guided(lab))
    bench


@app.cell
def the_maths(Forward, np):
    def forward(W, bias, x, use_relu):
        """The whole model. Edit a line, run the cell, and watch the tab "What does it cost?" change."""
        # W is (hidden, feature). Each column is one feature's direction.
        hidden = W @ x  # write: add up the directions of the features that are present
        preactivations = W.T @ hidden + bias  # read: how far does that point reach along each direction?
        output = np.maximum(preactivations, 0) if use_relu else preactivations  # the ReLU cuts off what is negative
        return Forward(hidden, preactivations, output)

    return (forward,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `W`, `bias`, `loss`, `x`, `hidden`, `output`, `autoencoder` and more.
    Add a cell that uses it, and the cell runs again whenever you pause.
    """)


@app.cell(hide_code=True)
def the_lesson(
    MANY_STARTS,
    Topic,
    autoencoder_topics,
    grouped,
    summary,
    toy_topics,
):
    lesson = [
        *grouped("What is superposition?", Topic("packing", "Packing", toy_topics.packing)),
        *grouped(
            "What does it cost?",
            Topic(
                "interference",
                "Interference",
                toy_topics.interference,
                "What happens when two features meet?",
                "Set the features by hand. The model adds their arrows into one hidden point, and must read all five "
                "back from that point alone.",
            ),
        ),
        *grouped(
            "When does it happen?",
            Topic(
                "larger",
                "Go larger",
                toy_topics.larger,
                "Does it still happen in more dimensions?",
                "Each hidden unit adds a dimension. Beyond two we cannot draw the arrows, but we can measure them. "
                "This is a model of its own, trained from one start.",
            ),
            Topic(
                "census",
                "Census",
                toy_topics.census,
                "Does training always find the same shape?",
                "A start is the random weights that training begins from, and its seed is its number. Here "
                f"{MANY_STARTS} starts learn from the same inputs. Click a shape to load its best start.",
            ),
            Topic(
                "phases",
                "Phases",
                toy_topics.phases,
                "When exactly does sharing pay?",
                "Two features have one dimension. The model can keep the first, the second, or both. The best choice "
                "flips suddenly, as water freezes, so its regions are called phases.",
            ),
        ),
        *grouped(
            "Can we undo it?",
            Topic(
                "autoencoder",
                "Autoencoder",
                autoencoder_topics.autoencoder,
                "Can we get the features back?",
                "A <b>sparse autoencoder</b> sees only the hidden point, and rebuilds it from directions of its own. "
                "A <b>latent</b> says how much of one direction to use. Sparse means that few are on at once: either "
                "each pays a <b>penalty</b> for its size, or only the k largest stay on (<b>top-k</b>). The hope is "
                "that each latent becomes one true feature. Here we can check.",
            ),
            Topic(
                "pair",
                "Break it",
                autoencoder_topics.pair,
                "What if one feature occurs only with another?",
                "“Poodle” occurs only with “dog”. Call them child and parent. The toy model stays as it is, and a new "
                "autoencoder learns from inputs in which the child never occurs alone.",
            ),
            Topic(
                "steer",
                "Steer",
                autoencoder_topics.steer,
                "What does a latent do when you turn it up?",
                "To steer is to set one latent by hand, which moves the hidden point along its direction. If the "
                "latent is a true feature, that feature's output should follow. Compare a small penalty with a large "
                "one.",
            ),
        ),
        *grouped(
            "What should I remember?",
            Topic(
                "summary",
                "In short",
                summary,
                "What should you take away?",
                "The toy model and its phases are from Elhage et al., "
                '<a href="https://transformer-circuits.pub/2022/toy_model/index.html" target="_blank" rel="noreferrer">'
                "Toy Models of Superposition</a> (2022). A toy shows what can happen, and not what a given real "
                "network does. These answers use the lab's first settings.",
            ),
        ),
    ]
    return (lesson,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    from relulab.course.guide import Guided
    from relulab.kit.frame import Topic, grouped
    from relulab.kit.widget import Widget
    from relulab.superposition.controls import autoencoder_topics, toy_topics
    from relulab.superposition.controls.lab import SuperpositionLab
    from relulab.superposition.controls.results import MANY_STARTS
    from relulab.superposition.controls.summary import summary
    from relulab.superposition.network import Forward

    return (
        Forward,
        Guided,
        MANY_STARTS,
        SuperpositionLab,
        Topic,
        Widget,
        autoencoder_topics,
        grouped,
        mo,
        np,
        summary,
        toy_topics,
    )


if __name__ == "__main__":
    app.run()
