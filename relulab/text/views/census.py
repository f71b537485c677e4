"""What the census found."""

from collections.abc import Callable

from relulab.kit import numbers, page
from relulab.kit.store import stored
from relulab.text.analysis.atlas import Atlas
from relulab.text.analysis.census import Census
from relulab.text.analysis.failures import explain_failures
from relulab.text.analysis.mechanisms import kind_name, kind_of, roles_and_routes, share_interval
from relulab.text.analysis.subject import Subject
from relulab.text.views import names
from relulab.text.views.census_map import KIND_COLOURS

QUESTION = "Does training always find the same mechanism?"


def _baseline(subject: Subject) -> str:
    return f"always saying {names.classes(subject.class_names)[subject.metrics(subject.test).majority_label]}"


def lead(atlas: Atlas) -> str:
    census = atlas.census
    return (
        f"The same data in the same order, from {numbers.counted(len(census.seeds), 'random start')}. A <i>seed</i> "
        f"is a start's number. <b>{int(census.learned.sum()):,} do better than {_baseline(census.saved)}</b>. They are "
        "sorted by the class that each neuron adds to. A <i>silent</i> neuron is off for every training message."
    )


@stored
def mechanism(subject: Subject) -> str:
    (roles,), (route,) = roles_and_routes(subject.network[None], subject.train)
    classes = names.classes(subject.class_names)
    how = {
        "fires": f"it spots {classes.positive} by switching neurons on",
        "released": f"it spots {classes.positive} by switching neurons off",
        "none": "it gives every training message one class",
    }
    kind = kind_of(roles)
    targets = [name for role, name in zip(("negative", "positive"), classes, strict=True) if role in kind]
    silent = f", with {roles.count('silent')} silent" if "silent" in kind else ""
    return f"{page.swatch(KIND_COLOURS[kind])}{numbers.joined(targets) or 'nothing'}{silent}; {how[route]}"


def tally(atlas: Atlas, seed_link: Callable[[int], str] = str) -> str:
    census, classes = atlas.census, names.classes(atlas.census.saved.class_names)
    total = len(census.seeds)
    rows = []
    for group in atlas.groups:
        low, high = share_interval(len(group.rows), total)
        name = page.swatch(KIND_COLOURS[group.kind]) + kind_name(group.kind, census.saved.hidden, classes)
        share = f"{page.percent(len(group.rows) / total)} {page.coloured(f'({100 * low:.1f}–{100 * high:.1f})', 0)}"
        routes = [f"{group.routes[route]:,}" if group.routes[route] else "–" for route in ("fires", "released")]
        rows.append([name, f"{len(group.rows):,}", share, *routes, seed_link(group.typical_seed)])
    header = ["the neurons add to", "seeds", "share (95% range)", "switch on", "switch off", "typical seed"]
    return page.named("tally", page.table(header, rows)) + page.small(
        f"There are two ways to spot {classes.positive}. A neuron that adds to it can <i>switch on</i>. "
        f"Or one that adds to {classes.negative} can <i>switch off</i> and stop holding the score down."
    )


def agreement(one: Subject, other: Subject, text: str) -> str:
    differing = int(((one.scores(one.test) > 0) != (other.scores(one.test) > 0)).sum())
    finding = (
        f"These two differ on {numbers.counted(differing, 'held-out message')}."
        if differing
        else "These two make <b>the same decision on every held-out message</b>."
    )
    agree_here = (one.score(text) > 0) == (other.score(text) > 0)
    return f"{finding} On this message they <b>{'agree' if agree_here else 'disagree'}</b>."


def disputes(atlas: Atlas, message_link: Callable[[str], str] = page.quoted) -> str:
    saved, tied = atlas.census.saved, int(atlas.tied.sum())
    split = [dispute for dispute in atlas.disputes if 0 < dispute.spam_share < 1][:4]
    if not split:
        return ""
    if tied > 1:
        who = f"{tied:,} models tie on the held-out data, with the same catches and false alarms."
    else:
        who = "No two good models tie on the held-out data, so this compares the whole census."
    rows = [
        [
            message_link(saved.vocabulary.spell(dispute.bag)),
            page.percent(dispute.spam_share),
            f"{dispute.occurrences:,}×" if dispute.occurrences else "never",
        ]
        for dispute in split
    ]
    moral = (
        "The first never occurs, so the data did not decide it. The random start did."
        if not split[0].occurrences
        else ""
    )
    return page.named(
        "disputes",
        page.panel(
            page.heading("Where do equal models disagree?")
            + f"{who} Of the short messages searched, these split them most evenly.",
            page.table(["message", f"call it {names.classes(saved.class_names).positive}", "in the data"], rows),
            moral,
        ),
    )


@stored
def failures(census: Census) -> str:
    if census.learned.all():
        return ""
    found = explain_failures(census)
    cause = f"<b>{found.count:,} of {len(census.seeds):,}</b> do no better than {_baseline(census.saved)}. "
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
        [name, f"{seeds:,}", page.percent(failed / seeds)]
        for name, (seeds, failed) in zip(("none", "one", "two or more"), found.by_head_starts, strict=True)
        if seeds
    ]
    foretold = "A neuron has a <i>head start</i> if, before training, it is on for the class that it adds to."
    if found.auc is not None:
        foretold += (
            f" Take one failure and one success: in {page.percent(found.auc, 0)} of such pairs, "
            "the success began with the larger head start."
        )
    table = page.table(["neurons with a head start", "seeds", "fail"], rows)
    return page.named("failures", page.panel(page.heading("Why do some never learn?") + cause, table, foretold))
