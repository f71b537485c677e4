"""Each topic's controls and views, laid out."""

import numpy as np

from relulab.grokking import verdicts, waves
from relulab.grokking.controls.scene import Scene
from relulab.grokking.controls.state import MOST_SHIFTS, GrokkingState
from relulab.grokking.network import is_right
from relulab.grokking.survey import TRAININGS, survey_of
from relulab.grokking.training import train
from relulab.grokking.views import by_hand, learning, neurons, one_sum, survey, testing
from relulab.kit import controls, page
from relulab.kit.frame import when_ready
from relulab.kit.tasks import as_it_grows


def settings(state: GrokkingState) -> str:
    """What training depends on. It stands above the topics."""
    names = ["modulus", "share", "decay", "neurons", "steps", "seed"]
    shown = ["modulus", "neurons", "steps"] if state.topic == "map" else names  # the map tries the others itself
    return page.toolbar(
        *(controls.number(state, name) if name in shown else "" for name in names), controls.reset(state)
    )


def _replay(scene: Scene) -> str:
    return page.wide(controls.replay(scene.state, "step", scene.state.setup.recorded_steps, scene.is_playing))


def watch(scene: Scene) -> str:
    state, sums = scene.state, scene.sums
    moments = list(as_it_grows(train.on(state.setup)))  # a copy, since another tab may be adding to it
    until_now = [moment for moment in moments if moment.step <= scene.step]
    now = until_now[-1]
    is_learned = verdicts.stage(now, sums) == "learned" and now.step == scene.step
    return page.stack(
        learning.verdict(until_now, sums),
        page.columns(
            page.stack(learning.accuracies(moments, state.steps, now.step), _replay(scene)),
            learning.table_of_sums(sums, now.is_right, sums.is_held_out, can_pick=True),
            page.stack(
                page.heading("The table of all sums")
                + f"Each cell asks for a + b on a clock that starts again at {state.modulus}, the <b>modulus</b>. "
                f"The network trains on {(~sums.is_held_out).sum():,} pairs. The other {sums.is_held_out.sum():,} are "
                "<b>held out</b>: it is only tested on them.",
                f"{learning.legend()} Click a cell to follow that sum.",
                page.named("doubles", learning.doubles(verdicts.judge_doubles(now, sums)) if is_learned else ""),
            ),
            widths=(10, 8, 7),
        ),
    )


def _reach(scene: Scene) -> float:
    """Of the chosen neuron's weights, now and at the end, so that the scale mostly stays still under the slider."""
    rows = scene.moment.weights.W[scene.neuron], scene.trained.W[scene.neuron]
    return 1.3 * float(np.abs(rows).max()) or 1


def inside(scene: Scene) -> str:
    state, W, neuron, frequency = scene.state, scene.moment.weights.W, scene.neuron, scene.frequency
    alike, order = scene.final_frequencies == frequency, scene.order
    clock = page.note(f"A clock needs two neurons whose strongest frequency is {frequency}, and there are fewer.")
    if alike.sum() >= 2:
        clock = neurons.clock(waves.clock(W[alike], scene.trained.W[alike], frequency))
        clock += page.small(neurons.clock_caption(frequency, state.modulus, int(alike.sum())))
    return page.stack(
        page.toolbar(
            controls.number(state, "neuron", value=neuron),
            controls.slider(state, "frequency", range(1, state.frequencies + 1), value=frequency),
            _replay(scene),
        ),
        neurons.verdict(neuron, scene.step, scene.spectrum, waves.spectra(W)),
        page.columns(
            page.heading(f"What neuron {neuron} reads")
            + neurons.weights("weights", W[neuron], _reach(scene), frequency)
            + neurons.what_a_frequency_is(frequency, state.modulus, float(scene.spectrum[frequency - 1])),
            page.heading("Its spectrum")
            + neurons.spectrum(scene.spectrum, frequency)
            + "Try every frequency in that way, and you have the <b>spectrum</b>. Working it out is called a "
            "<b>Fourier transform</b>. Noise is spread over all frequencies, and a wave has one tall bar. Click a bar "
            "to see its wave.",
            page.heading("The numbers round a clock") + clock,
        ),
        page.heading("What every neuron reads")
        + neurons.all_neurons(W[order], scene.final_frequencies[order], scene.narrow, order.tolist().index(neuron))
        + page.small(
            f"Each column is a neuron, with its {page.coloured('positive', 1)} and {page.coloured('negative', -1)} "
            "weights. Click one to choose it."
        ),
    )


def follow_one_sum(scene: Scene) -> str:
    state, found = scene.state, scene.followed
    return page.stack(
        page.toolbar(
            controls.number(state, "a", value=found.a),
            controls.number(state, "b", value=found.b),
            controls.slider(state, "added", range(1, len(found.frequencies) + 1), value=found.used),
            _replay(scene),
        ),
        one_sum.verdict(found, bool(scene.sums.is_held_out[scene.sums.index(found.a, found.b)])),
        page.columns(
            page.heading("The tallest of the slower waves")
            + one_sum.curves(found)
            + page.small(
                "The dots are what the neurons of one frequency add to each answer's score, and the curve is the wave "
                "that fits them best. The green line is the right answer."
            ),
            page.heading("All frequencies, and their sum")
            + one_sum.added_up(found)
            + page.small(
                f"Each strip is a frequency, which {page.coloured('raises', 1)} or {page.coloured('lowers', -1)} each "
                "answer against the average. The bars are their sum: the scores."
            ),
        ),
    )


def put_to_the_test(scene: Scene) -> str:
    state, sums, how, found = scene.state, scene.sums, scene.cut, scene.evidence
    weights, is_guessing = scene.cut_weights[how], state.predict and state.guess is None
    if is_guessing:
        guesses = (controls.setter(words, {"guess": outcome}) for outcome, words in testing.OUTCOMES.items())
        said, table = testing.question(found, how, page.row(*guesses)), page.small("Hidden until you have guessed.")
    else:
        said = (
            testing.marked(found, how, state.guess) if state.predict and state.guess else testing.verdict(found, sums)
        )
        table = learning.table_of_sums(sums, is_right(weights, sums), sums.is_held_out) + page.small(learning.legend())
    revealed = () if is_guessing else (how,) if state.predict else tuple(testing.CUTS)
    return page.stack(
        page.toolbar(
            *(controls.choice(state, words, cut=each) for each, words in testing.CUTS.items()),
            controls.checkbox(state, "predict"),
            _replay(scene),
        ),
        said,
        page.columns(
            page.heading(f"Neuron {scene.neuron}, before the cut")
            + neurons.weights("before", scene.moment.weights.W[scene.neuron], _reach(scene), size=(400, 165))
            + page.heading("After it")
            + neurons.weights("after", weights.W[scene.neuron], _reach(scene), size=(400, 165)),
            page.heading("All sums, after the cut") + table,
            page.stack(
                page.heading("Held-out pairs right") + testing.results(found, how, revealed),
                page.small(
                    "Every neuron is cut, both in what it reads and in what it writes. Its main frequency is the "
                    "strongest in what it reads. The last row is the control: it removes the second strongest, to show "
                    "what harm comes from cutting at all."
                ),
            ),
        ),
    )


def sudden(scene: Scene) -> str:
    steps = verdicts.progress(scene.state.setup)
    now = steps[scene.state.setup.recorded_steps.index(scene.step)]
    return page.stack(
        testing.onset(verdicts.judge_onset(steps, scene.sums), steps, scene.sums),
        page.columns(
            page.heading("Held-out pairs") + testing.beneath(steps, scene.step),
            page.heading("From noise to waves") + testing.purity(steps, scene.step),
        ),
        page.columns(_replay(scene), testing.readout(now)),
        page.small(
            "The cut is our doing, and we chose it knowing that the rule is made of waves. So it shows that the waves "
            "are in the weights, and not that the network will come to rely on them. Try a weight decay of 0."
        ),
    )


def when(scene: Scene) -> str:
    state = scene.state
    endings = list(survey_of(state.setup).so_far or [])

    def button(content: str, share: float, decay: float) -> str:
        return controls.setter(content, {"share": share, "decay": decay, "seed": None, "topic": None})

    start = controls.action("Go on with the map" if endings else "Draw the map", "map", look="primary")
    offer = page.row(
        start, f"It trains {TRAININGS} networks, which takes some minutes. You can look at other topics meanwhile."
    )
    return page.stack(
        "" if scene.is_working or len(endings) == TRAININGS else offer,
        survey.verdict(endings, state.steps) if endings or scene.is_working else "",
        page.columns(survey.grid(endings, button), survey.legend(endings), widths=(2, 1)),
    )


def build_by_hand(scene: Scene) -> str:
    state, sums, built = scene.state, scene.sums, scene.built
    right, count = is_right(built, sums), state.waves or state.frequencies
    return page.stack(
        page.toolbar(
            controls.slider(state, "waves", range(1, state.frequencies + 1), value=count),
            controls.slider(state, "shifts", range(1, MOST_SHIFTS + 1)),
            controls.checkbox(state, "doubled"),
        ),
        by_hand.verdict(right, len(built.W)),
        page.columns(
            page.stack(
                page.heading("The formula") + by_hand.formula(state.modulus, state.shifts, state.doubled),
                neurons.all_neurons(built.W, np.repeat(np.arange(1, count + 1), state.shifts), is_narrow=True),
            ),
            page.heading("All sums")
            + learning.table_of_sums(sums, right, np.ones_like(right))
            + page.small('<b class="rl-good">Green is right</b>, and <b class="rl-warn">purple is wrong</b>.'),
            page.heading("Did training find the same formula?")
            + when_ready("trained", lambda: by_hand.shifts(scene.trained)),
        ),
        page.folded(
            "Why does that add?",
            "Call the angles of a, b and an answer A, B and C. A neuron's input is cos(A + shift) + cos(B + shift). "
            "The ReLU bends it, and a bend acts partly like a square, which multiplies the two waves. Their product "
            "holds cos(A + B + 2·shift): the two angles have been added, and so have the two shifts. The neuron writes "
            "that times cos(C + 2·shift). Over evenly spread shifts most terms cancel, and cos(A + B − C) remains. "
            "That is highest where the answer is a + b, at every frequency.",
        ),
    )
