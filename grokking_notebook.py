import marimo

__generated_with = "0.26.1"
app = marimo.App(width="full", app_title="relulab: the grokking lab")


@app.cell(hide_code=True)
def the_lab(GrokkingLab, Guided, Widget, forward, lesson):
    lab = GrokkingLab(
        "The grokking lab",
        "A network learns to add on a clock. First it memorises. Later it finds a rule, which we can read.",
        lesson,
        forward,
    )
    bench = Widget(Guided(lab))
    bench


@app.cell
def the_maths(Forward, np):
    def forward(W, V, counts):
        """The whole network. Edit a line, run the cell, and watch the tab "Follow one sum" change."""
        # counts is (number,): a 1 at a and a 1 at b, as if they were the two words of a message.
        hidden = np.maximum(W @ counts, 0)  # (neuron,) each neuron adds its weights for a and b, and then the ReLU
        scores = V @ hidden  # (answer,) the answer with the highest score wins
        return Forward(hidden, scores)

    return (forward,)


@app.cell(hide_code=True)
def your_turn(mo):
    mo.stop(mo.app_meta().mode == "run")
    mo.md("""
    ### Go on by yourself
    `bench.value` holds what is on the page: `W`, `V`, `training`, `held_out`, `spectra` and more.
    Add a cell that uses it, and the cell runs again whenever you pause.
    """)


@app.cell(hide_code=True)
def the_lesson(Topic, topics):
    lesson = [
        Topic("watch", "Watch it", topics.watch),
        Topic(
            "inside",
            "Look inside",
            topics.inside,
            "What has each neuron become?",
            "A neuron has one weight for each number. They begin as noise. Press Play, and see what training makes of "
            "them.",
        ),
        Topic(
            "sum",
            "Follow one sum",
            topics.follow_one_sum,
            "How can waves add?",
            "Group the neurons by their strongest frequency. In a network that adds, each group writes a wave with a "
            "crest near a + b. It has crests at wrong answers too, but each frequency has those elsewhere, so they "
            "cancel.",
        ),
        Topic(
            "test",
            "Test the explanation",
            topics.put_to_the_test,
            "Is it really the waves?",
            "A picture can mislead. If the network adds with one wave in each neuron, it should work with nothing "
            "else, and fail without those waves.",
        ),
        Topic(
            "sudden",
            "Was it sudden?",
            topics.sudden,
            "When did the rule begin?",
            "Make the same test at every step: cut each neuron down to its main frequency. A figure that shows "
            "learning before the accuracy does is called a <b>progress measure</b>.",
        ),
        Topic(
            "map",
            "When does it happen?",
            topics.when,
            "What does it take to find the rule?",
            "<b>Weight decay</b> shrinks every weight a little at each step, so it favours whatever does the job with "
            "small weights. The usual account is that memorising costs more with every pair, while one rule serves for "
            "all. If so, it takes both decay and enough pairs.",
        ),
        Topic(
            "hand",
            "Build it by hand",
            topics.build_by_hand,
            "Could we have written the weights ourselves?",
            "If we understand the network, we can build one without training. Each frequency gets a few neurons, whose "
            "waves are shifted sideways by evenly spread amounts.",
        ),
    ]
    return (lesson,)


@app.cell(hide_code=True)
def imports():
    import marimo as mo
    import numpy as np

    from relulab.course.guide import Guided
    from relulab.grokking.controls import topics
    from relulab.grokking.controls.lab import GrokkingLab
    from relulab.grokking.network import Forward
    from relulab.kit.frame import Topic
    from relulab.kit.widget import Widget

    return Forward, GrokkingLab, Guided, Topic, Widget, mo, np, topics


if __name__ == "__main__":
    app.run()
