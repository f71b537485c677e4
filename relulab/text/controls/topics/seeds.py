"""Choosing a model from the census, and setting two side by side."""

from relulab.kit import controls, edits, numbers, page
from relulab.text.controls import models
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics import bench
from relulab.text.views import census as census_view
from relulab.text.views import census_map, diagram

_EXAMPLE_SEED = 8  # with the default run's 42, the pair that the lesson is about


def census(scene: Scene) -> str:
    size, taken = models.larger_census_size(scene.run), scene.census
    is_larger = taken is None or size > len(taken.seeds)
    train = controls.action(f"Train {numbers.counted(size, 'seed')}", "census") if is_larger else ""
    if taken is None:
        return page.stack("This run has no census yet: it was trained from one start only.", train)
    atlas = models.atlas_of(taken)
    beside = page.stack(
        census_view.tally(atlas, lambda seed: controls.setter(str(seed), {"seed": seed}, "link")),
        page.toolbar(
            controls.number(scene.state, "seed", value=scene.seed),
            train,
            controls.action("These seeds as CSV", "download", "census"),
        ),
    )
    figure = census_map.clickable(atlas, scene.seed) + page.small(f"{census_map.description(atlas)} Click a dot.")
    findings = [
        census_view.failures(taken),
        census_view.disputes(
            atlas, lambda text: controls.setter(page.quoted(text), {"message": text, "topic": "pair"}, "link")
        ),
    ]
    return page.stack(
        page.lead(census_view.lead(atlas)), page.columns(figure, beside), page.columns(*filter(None, findings))
    )


def pair(scene: Scene) -> str:
    own, other = scene.run.settings.seed, scene.state.pair
    if other is None:
        # From the saved census where there is one, so that training a larger one leaves the pair alone.
        known = scene.run.census or scene.census
        contrasting = known.contrasting_seed(own, _EXAMPLE_SEED) if known else _EXAMPLE_SEED
        other = contrasting if scene.seed == own else own
    subjects, panels = (scene.subject, scene.trained(other)), []
    for subject, name, seed in zip(subjects, ("seed", "pair"), (scene.seed, other), strict=True):
        passed = subject.run(scene.counts)
        box = controls.number(scene.state, name, "Bench's seed" if name == "seed" else None, seed)
        drawn = diagram.network(subject, diagram.Flow(scene.counts[0], passed, passed), scene.narrow)
        mechanism = edits.saved(f"Its neurons add to {census_view.mechanism(subject)}", scene.edit)
        panels.append(page.named(f"{name}-model", page.panel(page.row(box, mechanism), drawn)))
    finding = page.named("agreement", page.note(census_view.agreement(*subjects, scene.text)))
    context = page.stack(finding, bench.familiarity(scene))
    return page.stack(page.columns(bench.message_controls(scene, rows=2), context), page.columns(*panels))
