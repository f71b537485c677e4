"""Putting the explanation to the test: at one step, and at every step."""

from collections.abc import Collection, Sequence

from relulab.grokking import verdicts
from relulab.grokking.sums import Sums
from relulab.grokking.verdicts import FEW, Evidence, Outcome, Progress
from relulab.grokking.views.learning import Line, over_the_steps, share, too_few
from relulab.grokking.waves import Cut
from relulab.kit import numbers, page

CUTS: dict[Cut, str] = {
    "keep": "Keep only the main frequency",
    "remove": "Remove the main frequency",
    "control": "Remove another frequency",
}
OUTCOMES: dict[Outcome, str] = {
    "most": f"Most ({1 - FEW:.0%} or more)",
    "some": "Some",
    "few": f"Few ({FEW:.0%} or less)",
}
_AFTER: dict[Cut, str] = {
    "keep": "With only each neuron's main frequency",
    "remove": "Without each neuron's main frequency",
    "control": "Without each neuron's second strongest frequency",
}


def verdict(found: Evidence, sums: Sums) -> str:
    keep, remove, control = (share(found.after[how]) for how in CUTS)
    whole = share(found.whole)
    said = {
        "holds": f"<b>The explanation holds.</b> The waves are enough: alone they get {keep} of the held-out pairs "
        f"right. They are needed: without them it gets {remove}. And not just any cut does such harm: without another "
        f"frequency it gets {control}.",
        "hidden": f"<b>The waves know more than the network shows.</b> Alone they get {keep} of the held-out pairs "
        f"right, and the whole network only {whole}. The rest of the weights drown them out.",
        "nothing": f"<b>There is no rule here to explain.</b> The network gets {whole} of the held-out pairs right, "
        f"and no cut lifts that above {FEW:.0%}.",
        "unclear": f"<b>Unclear.</b> The network gets {whole} of the held-out pairs right: {keep} with only its main "
        f"waves, {remove} without them, and {control} without another frequency.",
    }
    return page.finding("verdict", said[found.verdict], "" if verdicts.is_judgeable(sums) else too_few(sums))


def question(found: Evidence, how: Cut, guesses: str) -> str:
    asked = (
        f"The whole network gets {share(found.whole)} of the held-out pairs right. "
        f"<b>{_AFTER[how]}, how many will it get right?</b>"
    )
    return page.named("verdict", page.panel(page.lead(asked), guesses))


def marked(found: Evidence, how: Cut, guess: str) -> str:
    is_right = guess == verdicts.outcome(found.after[how])
    return page.finding(
        "verdict",
        "<b>Right.</b>" if is_right else f"<b>You guessed “{guess}”.</b>",
        f"{_AFTER[how]}, it gets <b>{share(found.after[how])}</b> of the held-out pairs right, against "
        f"{share(found.whole)} before. Choose another cut, and predict again.",
    )


def results(found: Evidence, chosen: Cut, revealed: Collection[Cut]) -> str:
    def row(name: str, accuracy: float, is_chosen: bool = False) -> list[str]:
        figure = f'<span style="white-space:nowrap">{share(accuracy)}</span>'
        bar = page.bar(accuracy, 0, 1, classes="rl-good" if is_chosen else "rl-muted")
        return [f"<b>{name}</b>" if is_chosen else name, figure, bar]

    rows = [
        row(name, found.after[how], how == chosen) if how in revealed else [name, "?", ""] for how, name in CUTS.items()
    ]
    return page.named("results", page.bar_table([], [row("The whole network", found.whole), *rows]))


def onset(found: verdicts.Onset, steps: Sequence[Progress], sums: Sums) -> str:
    at, last = found.at, steps[-1]
    if found.verdict == "there before":
        shown = next((each for each in steps if each.held_out >= verdicts.LEARNED), None)
        return page.finding(
            "verdict",
            "<b>The rule is there before it shows.</b>" if shown else "<b>The rule is there, but stays hidden.</b>",
            f"At step {at.step:,} the network gets {share(at.held_out)} of the held-out pairs right, while its main "
            f"waves alone get <b>{share(at.with_waves_only)}</b>.",
            f"The network itself reaches {verdicts.LEARNED:.0%} only at step {shown.step:,}."
            if shown
            else f"The network itself never reaches {verdicts.LEARNED:.0%}, and ends at {share(last.held_out)}.",
        )
    best = f"The main waves alone get at best {share(at.with_waves_only)} of the held-out pairs right"
    if found.verdict == "no rule":
        return page.finding(
            "verdict", "<b>No rule forms.</b>", f"{best}, and the network ends at {share(last.held_out)}."
        )
    early = f"They do not reach 50% at the early steps, where it gets {verdicts.HARDLY_ANY:.0%} or less."
    why = early if verdicts.is_judgeable(sums) else too_few(sums)
    return page.finding("verdict", "<b>Unclear.</b>", f"{best}, and the network ends at {share(last.held_out)}.", why)


def beneath(steps: Sequence[Progress], marked_step: int) -> str:
    lines = [
        Line("% right with only each neuron's main frequency", [each.with_waves_only for each in steps]),
        Line("% right with the whole network", [each.held_out for each in steps], "rl-good"),
    ]
    return over_the_steps("progress", lines, [each.step for each in steps], steps[-1].step, marked_step, 250)


def purity(steps: Sequence[Progress], marked_step: int) -> str:
    lines = [Line("% of the median neuron that is one wave", [each.purity for each in steps], "rl-muted")]
    return over_the_steps("purity", lines, [each.step for each in steps], steps[-1].step, marked_step, 268)


def readout(at: Progress) -> str:
    return page.named(
        "readout",
        f"After {numbers.counted(at.step, 'step')}, the whole network gets <b>{share(at.held_out)}</b> of the held-out "
        f"pairs right, and its main waves alone get <b>{share(at.with_waves_only)}</b>. One wave accounts for "
        f"{page.percent(at.purity, 0)} of the median neuron.",
    )
