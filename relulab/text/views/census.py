"""What the census found."""

from relulab.kit import numbers, page
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.census import Census
from relulab.text.analysis.failures import explain_failures
from relulab.text.analysis.mechanisms import Route, kind_name, share_interval
from relulab.text.analysis.subject import Subject
from relulab.text.views import diagram
from relulab.text.views.census_map import KIND_COLOURS

QUESTION = "Does training always find the same mechanism?"
_ROUTE_NAMES: dict[Route, str] = {
    "fires": "a neuron fires",
    "released": "a bias is released",
    "none": "one answer for all",
}


def lead(atlas: Atlas) -> str:
    census = atlas.census
    return (
        f"The same data in the same order, from {numbers.counted(len(census.seeds), 'random start')}. "
        f"<b>{int(census.beats_baseline.sum()):,} beat the baseline</b>, and the models are of "
        f"{numbers.counted(len(atlas.groups), 'kind')}, named by what their neurons write. "
        "A silent neuron is off for every training message."
    )


def mechanism(census: Census, seed: int) -> str:
    row, saved = census.row_of[seed], census.saved
    kind = kind_name(census.kinds[row], saved.hidden, page.escaped_names(saved.class_names))
    return f"{page.swatch(KIND_COLOURS[census.kinds[row]])}{kind}; {_ROUTE_NAMES[census.routes[row]]}"


def tally(atlas: Atlas) -> str:
    census, names = atlas.census, page.escaped_names(atlas.census.saved.class_names)
    total = len(census.seeds)
    rows = []
    for group in atlas.groups:
        low, high = share_interval(len(group.rows), total)
        name = page.swatch(KIND_COLOURS[group.kind]) + kind_name(group.kind, census.saved.hidden, names)
        share = f"{numbers.percent(len(group.rows) / total)} {page.coloured(f'({100 * low:.1f}–{100 * high:.1f})', 0)}"
        routes = [f"{group.routes[route]:,}" if group.routes[route] else "–" for route in ("fires", "released")]
        rows.append([name, f"{len(group.rows):,}", share, *routes, group.typical_seed])
    header = ["the neurons write", "seeds", "share (95% interval)", "fires", "released", "typical<br>seed"]
    return page.named("tally", page.table(header, rows)) + page.small(
        f"A {names.positive} score comes either from a neuron that <i>fires</i>, or from a bias that is "
        f"<i>released</i> when the {names.negative} neurons go quiet."
    )


def selected(census: Census, subject: Subject, seed: int) -> str:
    metrics = subject.metrics(subject.test)
    return page.named(
        "selected-seed",
        page.note(
            f"<b>Seed {seed}</b> is in the <a href='#workbench'>workbench</a>: {mechanism(census, seed)}. "
            f"{metrics.correct:,} of {metrics.count:,} right, cross-entropy {numbers.fixed(metrics.cross_entropy, 4)}, "
            f"output bias {numbers.signed(subject.model.V.bias.item(), 3)}."
        ),
    )


def in_workbench(census: Census, seed: int) -> str:
    return page.note(f"The page below shows <b>seed {seed}</b> of the census: {mechanism(census, seed)}.", warning=True)


def vote(census: Census, text: str) -> str:
    """How the whole census classes a message."""
    calls = int((census.scores([census.saved.vocabulary.bag(text)]) > 0).sum())
    share, positive = numbers.percent(calls / len(census.seeds)), page.escaped_names(census.saved.class_names).positive
    return page.named(
        "vote",
        page.note(
            f"{share} of the <a href='#census'>{len(census.seeds):,} models in the census</a> call it {positive}."
        ),
    )


def side_by_side(census: Census, seeds: tuple[int, int], text: str) -> str:
    if absent := [seed for seed in seeds if seed not in census.row_of]:
        return page.note(not_in_census(census, absent[0]), warning=True)
    subjects = [census.subject(seed) for seed in seeds]
    first, second = (subject.trace_vectors(subject.test).logit > 0 for subject in subjects)
    differing = int(census.saved.test.sizes[first != second].sum())
    counts = census.saved.counts(text)
    agree_here = len({subject.model(counts).item() > 0 for subject in subjects}) == 1
    finding = (
        f"These two differ on {numbers.counted(differing, 'held-out message')}."
        if differing
        else "These two make <b>the same decision on every held-out message</b>."
    )
    panels = [
        page.named(
            f"pair-{side}",
            page.panel(f"<b>Seed {seed}</b> &nbsp; {mechanism(census, seed)}", diagram.network(subject, counts)),
        )
        for side, seed, subject in zip("ab", seeds, subjects, strict=True)
    ]
    return page.stack(
        page.columns(*panels),
        page.note(f"{finding} On this message they <b>{'agree' if agree_here else 'disagree'}</b>."),
    )


def not_in_census(census: Census, seed: int) -> str:
    return (
        f"Seed {seed} has not been trained. "
        f"The census holds {numbers.counted(len(census.seeds), 'seed')}, counting from 0."
    )


def disputes(atlas: Atlas) -> str:
    census, positive = atlas.census, page.escaped_names(atlas.census.saved.class_names).positive
    tied = int(atlas.tied.sum())
    if tied > 1:
        who = f"{tied:,} models tie on the held-out data, with the same catches and false alarms."
    else:
        who = "No two good models tie on the held-out data, so this compares the whole census."
    split = [dispute for dispute in atlas.disputes if 0 < dispute.spam_share < 1][:4]
    rows = [
        [
            page.quoted(census.saved.vocabulary.spell(dispute.bag)),
            numbers.percent(dispute.spam_share),
            f"{dispute.occurrences:,}×" if dispute.occurrences else "never",
        ]
        for dispute in split
    ]
    if not split:
        return page.panel(
            page.heading("Where do equal models disagree?")
            + f"{who} No short message of the leading words splits them."
        )
    moral = (
        "" if split[0].occurrences else "The first never occurs, so the data did not decide it. The random start did."
    )
    return page.named(
        "disputes",
        page.panel(
            page.heading("Where do equal models disagree?")
            + f"{who} Of the short messages searched, these split them most evenly.",
            page.table(["message", f"call it {positive}", "in the data"], rows),
            moral,
        ),
    )


def failures(census: Census) -> str:
    found, title = explain_failures(census), page.heading("Why do some never learn?")
    if not found.count:
        return page.named("failures", page.panel(title + "Here every one beats the baseline."))
    cause = f"<b>{found.count:,} of {len(census.seeds):,}</b> never beat the baseline. "
    if found.end_silent:
        cause += (
            f"In {found.end_silent:,} of them every neuron ends up silent, "
            "and a ReLU that is off gets no gradient to revive it. "
            f"Silent from the start: {found.start_silent:,}. "
            f"Pushed off by training: {found.end_silent - found.start_silent:,}. "
        )
    if alive := found.count - found.end_silent:
        cause += f"In {alive:,} a neuron is still alive, but has not learned enough to change the result."
    rows = [
        [name, f"{seeds:,}", numbers.percent(failed / seeds)]
        for name, (seeds, failed) in zip(("none", "one", "two or more"), found.by_head_starts, strict=True)
        if seeds
    ]
    foretold = (
        "A neuron has a <i>head start</i> if, before training, "
        "it is on for messages of the class that it writes towards."
    )
    if found.auc is not None:
        foretold += (
            " The size of the best head start tells failures from successes with AUC "
            f"{numbers.fixed(found.auc)} (0.5 is guessing)."
        )
    return page.named(
        "failures",
        page.panel(title + cause, page.table(["neurons with a head start", "seeds", "fail"], rows), foretold),
    )
