"""The map: how training ends, by the share of the data and the weight decay."""

from collections.abc import Callable, Sequence
from statistics import median

from relulab.grokking.survey import DECAYS, SEEDS, SHARES, TRAININGS, Ending
from relulab.grokking.verdicts import FEW, FEWEST_HELD_OUT, LEARNED, Stage
from relulab.kit import numbers, page

_MARKS: dict[Stage, str] = {
    "learned": '<b class="rl-good" role="img" aria-label="learned">●</b>',
    "memorised": '<b class="rl-warn" role="img" aria-label="memorised">■</b>',
    "not yet": '<b class="rl-muted" role="img" aria-label="not yet">○</b>',
    "unclear": '<b class="rl-muted" role="img" aria-label="unclear">?</b>',
}


def verdict(endings: Sequence[Ending], steps: int) -> str:
    if len(endings) < TRAININGS:
        return page.finding("verdict", f"{len(endings)} of {TRAININGS} networks are trained so far.")
    learned = [each for each in endings if each.stage == "learned"]
    within = f"the rule within {numbers.counted(steps, 'step')}"
    unclear = sum(each.stage == "unclear" for each in endings)
    doubt = f"For {unclear} it is unclear." if unclear else ""
    if not learned:
        return page.finding("verdict", f"<b>None of the {TRAININGS} networks is seen to learn {within}.</b>", doubt)
    without_decay, least = sum(each.decay == 0 for each in learned), min(each.share for each in learned)
    tried = len(SHARES) * len(SEEDS)
    return page.finding(
        "verdict",
        f"<b>{len(learned)} of {TRAININGS} networks learn {within}.</b>",
        f"With no weight decay {without_decay} of {tried} do, and with it {len(learned) - without_decay} of "
        f"{TRAININGS - tried}.",
        f"None of those with a share below {least:.0%} does." if least > SHARES[0] else "",
        doubt,
    )


def grid(endings: Sequence[Ending], button: Callable[[str, float, float], str]) -> str:
    """`button` makes a cell from its content, its share and its decay."""

    def cell(share: float, decay: float) -> str:
        own = [each for each in endings if (each.share, each.decay) == (share, decay)]
        if not own:
            return '<div class="rl-ending">…</div>'
        learned = [each.step for each in own if each.stage == "learned"]
        memorised = sum(each.stage == "memorised" for each in own)
        if 2 * len(learned) > len(own):
            figure = f"step {median(learned):,.0f}"
        else:
            figure = page.percent(median(each.held_out for each in own), 0)
        colour, count = ("good", len(learned)) if learned else ("warn", memorised)
        tint = f"--tint:var(--rl-{colour});--strength:{20 * count / len(own):.0f}%"
        content = f"{' '.join(_MARKS[each.stage] for each in own)}<br>{figure}"
        return f'<div class="rl-ending" style="{tint}">{button(content, share, decay)}</div>'

    rows = [[f"{decay:g}", *(cell(share, decay) for share in SHARES)] for decay in reversed(DECAYS)]
    table = page.table(["weight decay", *(f"{share:.0%}" for share in SHARES)], rows, "rl-endings")
    return page.named("map", f'<p class="rl-small rl-centred">share of the pairs that it trains on</p>{table}')


def legend(endings: Sequence[Ending]) -> str:
    kinds = [
        f"{_MARKS['learned']} <b>Learned:</b> it reached {LEARNED:.0%} of the held-out pairs.",
        f"{_MARKS['memorised']} <b>Memorised:</b> it knows its training pairs, and at most {FEW:.0%} of the others.",
        f"{_MARKS['not yet']} <b>Not yet:</b> neither.",
    ]
    if any(each.stage == "unclear" for each in endings):
        kinds.append(
            f"{_MARKS['unclear']} <b>Unclear:</b> fewer than {FEWEST_HELD_OUT} pairs are held out, or it does better "
            "on those than on its training pairs."
        )
    return page.stack(
        f"Each cell has a mark for each of {len(SEEDS)} seeds.",
        *kinds,
        "Below the marks is the median step at which they learned or, where most did not, their median held-out "
        "accuracy. Click a cell to watch its first seed.",
    )
