"""One function a topic, from a `Scene` to its controls and views. The notebook gives each its question."""

import numpy as np

from relulab.attention import circuit as circuits
from relulab.attention import toy, toy_checks
from relulab.attention.controls import common
from relulab.attention.controls.common import gives_effects_away, needs_the_model, or_why_not, text_box
from relulab.attention.controls.scene import TOY_EXAMPLES, Scene
from relulab.attention.controls.state import MOST_TOKENS
from relulab.attention.following import STAYS, change
from relulab.attention.models import toy_model
from relulab.attention.shares import shares_of
from relulab.attention.views import bench as bench_views
from relulab.attention.views import circuit as circuit_views
from relulab.attention.views import training as training_views
from relulab.errors import SettingsError
from relulab.kit import controls, numbers, page
from relulab.kit.frame import when_ready
from relulab.kit.tasks import as_it_grows, if_ready
from relulab.nets import views as head_views
from relulab.nets.pairs import pair_of
from relulab.nets.patching import patch_every_head
from relulab.nets.transformer import embed, forward

_METHODS = {"zero": "zero", "mean": "its mean on random tokens", "patch": "that from the corrupted text"}


def _toy_settings(scene: Scene, *more: str) -> str:
    state = scene.state
    periods = {None: "mixed, 3 to 7"} | {period: f"always {period}" for period in range(3, 10)}
    mask = "" if scene.edit.is_in_use else controls.checkbox(state, "mask")
    layers = controls.select(state, "layers", {1: "1", 2: "2"})
    return page.toolbar(layers, controls.select(state, "period", periods), mask, *more)


def _trained_so_far(scene: Scene) -> str:
    history = as_it_grows(toy.train.on(scene.setup))
    last = len(history.moments) - 1
    step = last if scene.state.step is None else min(scene.state.step, last)
    transformer, text = history.moments[step].model, TOY_EXAMPLES["a longer one"].text
    grid = common.head_grid(scene, forward(transformer, toy_model(transformer).ids(text)), topic="bench", model="toy")
    loss, scores = training_views.charts(history, step)
    said = f"Step {last} of {toy.STEPS}. Watch for the loss to fall."
    if last == toy.STEPS:
        report = toy_checks.report(transformer, scene.setup.periods)
        said = f"At step {step}: {training_views.verdict(report, scene.state.period is not None)}"
    how_to_read = page.small("A row is a place, and its colour shows where it looks.")
    titles = "How wrong it is", "The most that any head attends", f"The heads at step {step}"
    figures = (
        page.heading(title) + each for title, each in zip(titles, (loss, scores, grid + how_to_read), strict=True)
    )
    return page.stack(page.columns(*figures, widths=(5, 5, 3)), page.named("verdict", page.note(said)))


def training(scene: Scene) -> str:
    state = scene.state
    replay = page.wide(controls.replay(state, "step", range(toy.STEPS + 1), scene.is_playing))
    onward = page.row(
        controls.setter("Take the toy apart", {"topic": "bench", "model": "toy"}),
        controls.setter(f"Look for the same in {common.real_title(scene)}", {"topic": "heads", "model": "real"}),
        page.small("Or make it fail: try one layer, one period, or no mask."),
    )
    settings = _toy_settings(scene, controls.number(state, "seed"), replay)
    return page.stack(settings, when_ready("trained", lambda: _trained_so_far(scene)), onward)


def _prediction(scene: Scene) -> str:
    state, best = scene.state, int(scene.before.argmax())
    name = head_views.token(scene.model.token(best))
    if state.predict and not state.off:
        return "Switch a head off, and then guess what happens."
    if scene.is_guessing:
        words = {"falls": "It falls", "stays": f"It stays within {STAYS * 100:.0f} points", "rises": "It rises"}
        guesses = page.row(*(controls.setter(words[each], {"guess": each}) for each in words))
        return page.stack(f"What happens to the probability of {name}?", guesses)
    if (after := scene.after) is None:
        return page.small("Switch a head off to fill in “after”.")
    outcome = change(scene.before[best], after[best])
    mark = "<b>Right.</b> " if outcome == state.guess else f"<b>You guessed that it {state.guess}.</b> "
    moves = f"stays within {STAYS * 100:.0f} points" if outcome == "stays" else outcome
    old, new = (page.probability(each[best]) for each in (scene.before, after))
    return f"{mark if state.predict else ''}The probability of {name} {moves}: from {old} to {new}."


def _one_head(scene: Scene) -> str:
    layers, head, transformer = scene.layers, scene.head, scene.model.transformer
    picker = page.row(page.heading("Pick a head"), common.switch(scene, head, "primary"))
    pattern = head_views.large_pattern(layers[head.layer].pattern[0, head.index], scene.tokens, head, scene.place)
    return page.columns(
        page.stack(picker, common.head_grid(scene, layers, head)),
        page.heading(f"Where head {head} looks") + pattern,
        page.named("one-place", bench_views.one_place(scene.model, scene.tokens, layers, head, scene.place)),
        widths=(5 if transformer.heads <= 4 else 9, 7.5, 9),
    )


@needs_the_model
def bench(scene: Scene) -> str:
    state = scene.state
    tokens = or_why_not(lambda: page.stack(common.token_row(scene), page.named("effect", _prediction(scene))))
    try:
        answer, heads = bench_views.next_table(scene.model, scene.before, scene.after), _one_head(scene)
    except SettingsError:  # said beside the text
        answer = heads = ""
    method = controls.select(state, "method", _METHODS, "A head that is off moves")
    how = page.toolbar(method, controls.checkbox(state, "predict"))
    return page.stack(page.columns(page.stack(text_box(scene), how), tokens, answer, widths=(8, 8, 5)), heads)


def _shares(scene: Scene) -> str:
    model, layers, place, ids = scene.model, scene.layers, scene.place, np.array([scene.ids])
    wanted = model.one_token(scene.state.token, "token") if scene.state.token else int(scene.before.argmax())
    shares = shares_of(model.transformer, ids, layers, place, wanted)
    streams = [stream[0, place] for stream in (embed(model.transformer, ids), *(layer.stream for layer in layers))]
    by_head = head_views.head_map("head-shares", "Each head's direct share", shares.heads, np.abs(shares.heads).max())
    lens = page.heading("The prediction after each layer") + bench_views.after_each_layer(model, streams, wanted)
    return page.stack(
        common.token_row(scene), page.columns(bench_views.who_wrote(shares, model.token(wanted)), by_head, lens)
    )


@needs_the_model
@gives_effects_away
def shares(scene: Scene) -> str:
    which = controls.text(scene.state, "token", "The next token to explain", placeholder="the likeliest")
    return page.stack(page.columns(text_box(scene), which, widths=(2, 1)), or_why_not(lambda: _shares(scene)))


def _other_data(scene: Scene) -> str:
    if not scene.is_toy or scene.state.period is None:
        return ""
    own = toy_checks.on_periods(scene.model.transformer, scene.setup.periods)
    return circuit_views.other_data(scene.state.period, own, scene.measured(()).performance)


@needs_the_model
@gives_effects_away
def heads(scene: Scene) -> str:
    before, now = scene.measured(()), scene.measured(scene.off)
    losses = if_ready(lambda: as_it_grows(circuits.losses_without.on(scene.model))) or {}
    rows = []
    for head in head_views.largest(np.maximum(*before.scores[:2]), 6):
        scores = (numbers.fixed(each[head]) for each in now.scores[:2])
        loss = numbers.fixed(losses[head]) if head in losses else "…"
        rows.append([common.look_at(head), *scores, loss, common.switch(scene, head, "link")])
    said = f"With every head on, the loss on the repeat is <b>{numbers.fixed(before.performance.loss)}</b>."
    if scene.off:
        said += (
            f" With {head_views.named(scene.off)} at zero it is <b>{numbers.fixed(now.performance.loss)}</b>, and the "
            "two scores are measured so. The losses without each head start from all heads on."
        )
    header = ["Heads with the highest scores", "previous-token", "induction", "loss without it", ""]
    table = page.named("best-heads", page.table(header, rows, "rl-short"))
    maps = page.columns(*circuit_views.score_maps(now), circuit_views.loss_map(before, losses))
    below = page.columns(table, page.named("repeat-loss", page.note(said)), widths=(2, 1))
    return page.stack(_other_data(scene), maps, below)


def _patched(scene: Scene) -> str:
    model = scene.model
    pair = pair_of(model, *scene.texts, MOST_TOKENS)
    patched = patch_every_head(model.transformer, pair)
    best = head_views.largest(patched.effects, 5)
    rows = [[common.look_at(head), numbers.signed(patched.effects[head])] for head in best]
    verdict = circuit_views.patching_verdict(patched, model.token(pair.right), model.token(pair.wrong))
    scale = page.small("An effect of 1 restores the clean lead in full, and 0 changes nothing.")
    return page.columns(
        head_views.effects_map(patched.effects), page.stack(verdict, page.table(["head", "effect"], rows), scale)
    )


@needs_the_model
@gives_effects_away
def patching(scene: Scene) -> str:
    state, texts = scene.state, scene.texts
    answers = page.stack(*(controls.text(state, name, value=getattr(texts, name)) for name in ("right", "wrong")))
    corrupted = controls.text_area("corrupted", "Corrupted text", texts.corrupted, 2)
    boxes = page.columns(text_box(scene, "Clean text"), corrupted, answers, widths=(3, 3, 1))
    return page.stack(boxes, when_ready("patched", lambda: or_why_not(lambda: _patched(scene))))


@needs_the_model
@gives_effects_away
def circuit(scene: Scene) -> str:
    if (found := circuits.find_circuit(scene.model)) is None:
        return page.stack(_other_data(scene), circuit_views.no_circuit(circuits.measured(scene.model, ())))
    cut = {"off": ",".join(map(str, found.whole.heads)), "method": None, "topic": "bench"}
    checked = page.stack(
        page.named("circuit-verdict", page.note(circuit_views.verdict(found))),
        circuit_views.experiment(found),
        page.small("The other heads are up to five random sets, from the circuit's first layer on."),
        controls.setter("Cut it on the bench", cut, "primary"),
    )
    return page.stack(_other_data(scene), page.columns(circuit_views.diagram(found), checked, widths=(2, 3)))


@gives_effects_away
def census(scene: Scene) -> str:
    rows = toy_checks.census.on(scene.setup._replace(seed=0)).so_far or []
    is_wanted = len(rows) < len(toy_checks.CENSUS_SEEDS) and not scene.is_working
    start = (
        controls.action(f"Train {len(toy_checks.CENSUS_SEEDS)} seeds", "census", look="primary") if is_wanted else ""
    )
    names = [controls.setter(str(row.seed), {"seed": row.seed, "topic": "toy"}, "link") for row in rows]
    table = training_views.census_table(rows, names) if rows else ""
    return page.stack(_toy_settings(scene, start), table and training_views.census_summary(rows), table)
