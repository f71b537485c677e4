"""The screens about features and probes, with their controls."""

from collections.abc import Callable
from functools import partial, wraps

from relulab import corpus
from relulab.errors import ArchiveError, ModelError, SettingsError
from relulab.kit import controls, numbers, page
from relulab.kit.frame import when_ready
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import keys_of
from relulab.language.controls.common import UNFILTERED, View, needs_the_model, or_why_not
from relulab.language.controls.feature_scene import FeatureScene, ProbeScene
from relulab.language.controls.scene import Scene
from relulab.language.features import probes, reading, supply
from relulab.language.views import feature_cards, feature_probes, feature_tests, feature_trust
from relulab.nets import views
from relulab.nets.parts import likeliest

NAME_CONTROL = "name-"  # and a feature's number
MOST_UPLOAD_BYTES = 20_000_000
_AMOUNTS = [quarter / 4 for quarter in range(-8, 9)]
_LISTED = 6  # features at a token


def _how_to_get_them(scene: Scene) -> str:
    if IN_BROWSER:
        return page.note("This site was built without features. An installed relulab can train them.")
    about = (
        "This model's features have not been trained on this machine yet. The model first writes some texts, and an "
        "autoencoder then learns from its stream. That takes about a minute for Pythia-14M, and far longer for a "
        "larger model. The result is kept."
    )
    return page.named(
        "untrained", page.panel(about, controls.action("Train features", "train-features", look="primary"))
    )


def _needs_features(view: Callable[[FeatureScene], str]) -> View:
    @needs_the_model
    @wraps(view)
    def drawn(scene: Scene) -> str:
        try:
            study = supply.at_hand(scene.model)
        except (ArchiveError, ModelError) as error:
            return page.problem("These features cannot be opened.", str(error))
        return view(FeatureScene(scene, study)) if study else _how_to_get_them(scene)

    return drawn


def _part(name: str, draw: Callable[[], str]) -> str:
    return when_ready(name, lambda: or_why_not(draw))


def _if_readable(name: str, draw: Callable[[], str]) -> str:
    """For a part that needs a text about which another part complains."""
    try:
        return when_ready(name, draw)
    except SettingsError:
        return ""


def _title(shown: FeatureScene, feature: int) -> str:
    return f"{feature}: {page.quoted(name, 30)}" if (name := shown.name_of(feature)) else str(feature)


def _chooser(shown: FeatureScene, label: str = "Your name for it") -> str:
    feature = shown.feature
    name = controls.box(
        f"{NAME_CONTROL}{feature}", label, shown.name_of(feature), placeholder="What do its texts share?"
    )
    return page.toolbar(controls.number(shown.scene.state, "feature", value=feature), page.wide(name))


def _search(shown: FeatureScene) -> str:
    model, found = shown.scene.model, shown.found
    tokens = "".join(
        controls.setter(views.token(model.token(token)), {"search_place": at}, pressed=at == shown.search_place)
        for at, token in enumerate(shown.search_ids[1:], 1)
    )
    chips = [
        controls.setter(
            f"<b>{_title(shown, each)}</b> at {numbers.fixed(found[each])}",
            {"feature": each},
            "chip",
            each == shown.feature,
        )
        for each in likeliest(found, _LISTED)
        if found[each] > 0
    ]
    return page.columns(
        page.small("Pick a token") + f'<div class="rl-tokens" role="group" aria-label="Tokens">{tokens}</div>',
        page.small("The strongest features there" if chips else "No feature fires there")
        + f'<div class="rl-chips" role="group" aria-label="Features">{"".join(chips)}</div>',
    )


def _two_cards(shown: FeatureScene) -> str:
    study, feature = shown.study, shown.feature
    card = partial(feature_cards.card, shown.scene.model, study.texts.training)
    again = feature_cards.another_seed(study, feature)
    own = card(study.units, feature, "feature-card", f"Feature {_title(shown, feature)}", again)
    if not shown.examples.strong:
        return own
    layer, neuron = study.neurons.layer, shown.neuron
    why = f"Of layer {layer}'s neurons, it comes nearest to its own peak where the feature fires most."
    return page.columns(own, card(study.neurons, neuron, "neuron-card", f"Neuron {layer}.{neuron}", why))


@_needs_features
def cards(shown: FeatureScene) -> str:
    state = shown.scene.state
    named = [controls.setter(_title(shown, feature), {"feature": feature}, "link") for feature, _ in state.names]
    return page.stack(
        page.columns(controls.text(state, "search"), _if_readable("chooser", lambda: _chooser(shown))),
        _part("found", lambda: _search(shown)),
        _if_readable("two-cards", lambda: _two_cards(shown)),
        page.row(page.small("You have named"), *named) if named else "",
        page.small(f"{page.escape(feature_trust.description(shown.study))} {feature_cards.source(shown.study)}"),
    )


def _reminder(shown: FeatureScene) -> str:
    return page.panel(feature_cards.strongest_texts(shown.scene.model, shown.examples, 3))


@_needs_features
def try_a_reading(shown: FeatureScene) -> str:
    state = shown.scene.state

    def side(name: str) -> str:
        def tried() -> str:
            return feature_tests.tried_texts(shown.scene.model, *shown.tried(lines), shown.peak, name == "should")

        box = controls.text_area(name, keys_of(state)[name].label, lines := getattr(state, name), 4)
        return page.stack(box, _part(f"{name}-results", tried))

    return page.stack(
        _if_readable("chosen", lambda: page.columns(_chooser(shown, "Your reading of it"), _reminder(shown))),
        _if_readable("judged", lambda: page.finding("reading-verdict", feature_tests.reading_verdict(shown.outcome))),
        page.columns(side("should"), side("should_not")),
        page.small(
            f"A text fires the feature if one of its tokens reaches {reading.FIRES_FROM:.0%} of the feature's peak."
        ),
    )


@_needs_features
def steer(shown: FeatureScene) -> str:
    state = shown.scene.state

    def written() -> str:
        found, is_removed = shown.steered, state.steer == "remove"
        texts = feature_tests.steered_texts(shown.scene.model, shown.prompt[1:], found, shown.peak, is_removed)
        return page.stack(page.finding("steering-verdict", feature_tests.steering_verdict(found)), texts)

    choices = page.stack(
        _if_readable("chooser", lambda: _chooser(shown)),
        page.toolbar(page.wide(controls.text(state, "prompt")), controls.number(state, "seed")),
        page.toolbar(
            controls.select(state, "steer", {"add": "Add it everywhere", "remove": "Remove it where it fires"}),
            controls.slider(state, "amount", _AMOUNTS) if state.steer == "add" else "",
        ),
    )
    return page.stack(
        page.columns(choices, _if_readable("reminder", lambda: _reminder(shown))),
        page.small(f"{UNFILTERED} All three use one seed. Colour shows where the feature fires."),
        _part("written", written),
    )


@_needs_features
def trust(shown: FeatureScene) -> str:
    return page.stack(
        feature_trust.evidence(shown.study), page.small(page.escape(feature_trust.description(shown.study)))
    )


def _about(data: probes.Labelled, is_corpus: bool) -> str:
    negative, positive = (page.quoted(name) for name in data.class_names)
    counts = (
        f"{page.quoted(data.name)}: {positive} against {negative}. The probes learn from {len(data.training):,} texts, "
        f"and are scored on {len(data.held_out):,} others. They read a text's first {probes.PLACES - 1} tokens."
    )
    return page.small(" ".join([counts, *map(page.escape, [corpus.CREDIT] if is_corpus else data.notes)]))


@needs_the_model
def probe(scene: Scene) -> str:
    shown, state, layers = ProbeScene(scene), scene.state, len(scene.model.transformer.blocks)

    def removal() -> str:
        about = (
            "A probe shows that the class is there to be read. Does the model read it? Take the probe's direction "
            "out of the stream at every token, and see how well the model then predicts held-out texts."
        )
        button = controls.setter("Remove the direction", {"probe_removed": "yes"}, "primary")
        result = (
            when_ready("removed", lambda: feature_probes.removal(shown.removal, shown.data))
            if state.probe_removed
            else button
        )
        return page.stack(page.heading("Is the model using it?") + about, result)

    def results() -> str:
        found = shown.fitted
        return page.stack(
            page.finding("probe-verdict", feature_probes.verdict(found, shown.layer)),
            page.columns(feature_probes.scores(found, shown.layer), removal()),
            _about(shown.data, not state.probe_file),
        )

    streams = {layer: feature_probes.stream_name(layer, layers) for layer in range(layers + 1)}
    columns = [
        controls.text(state, name, placeholder="automatic") for name in ("probe_text", "probe_label", "probe_positive")
    ]
    back = controls.setter("Back to the SMS corpus", {"probe_file": None})
    return page.stack(
        page.toolbar(
            controls.select(state, "probe_layer", streams, "The stream", shown.layer),
            controls.upload("probe-file", "Or probe a file of your own, with two labels", MOST_UPLOAD_BYTES),
        ),
        page.toolbar(*columns, back) if state.probe_file else "",
        _part("probed", results),
    )
