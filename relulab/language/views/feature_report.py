"""One offline page about saved features: the evidence, and a fair sample of their cards."""

from functools import partial

import numpy as np

from relulab.kit import page
from relulab.language.features import firing
from relulab.language.features.study import Study
from relulab.language.views import feature_cards, feature_trust
from relulab.nets.models import Model

CARDS = 24


def report(model: Model, study: Study) -> str:
    sample = study.texts.training
    (live,) = np.nonzero(firing.firing(model, sample, study.units).frequency)
    chosen = sorted(np.random.RandomState(0).permutation(live)[:CARDS].tolist())
    card = partial(feature_cards.card, model, sample, study.units)
    cards = [
        card(each, f"feature-{each}", f"Feature {each}", feature_cards.another_seed(study, each)) for each in chosen
    ]
    title = f"Features of {study.model}"
    fair = f"These {len(cards)} were drawn at random from the live latents, and not chosen for being easy to read."
    made = f"Revision {study.revision}, seed {study.settings.seed}."
    body = (
        f"<h1 style='white-space:normal'>{page.escape(title)}</h1>",
        page.lead(page.escape(f"{feature_trust.description(study)} {made}")),
        page.section("trust", "Can I trust them?", "", feature_trust.evidence(study)),
        page.section(
            "cards",
            "What do they look like?",
            f"{fair} {feature_cards.source(study)}",
            *(page.columns(*cards[at : at + 2], widths=(1, 1)) for at in range(0, len(cards), 2)),
        ),
    )
    return page.document(title, f'<main class="rl">{"".join(body)}</main>', ".rl{padding:16px}body{margin:0}")
