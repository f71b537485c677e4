"""`relulab features`."""

from functools import partial
from itertools import chain
from pathlib import Path

import click

from relulab.cli.common import PATH, say, say_all
from relulab.errors import SettingsError


@click.command()
@click.option("--model", "name", metavar="NAME", help="On the Hugging Face Hub, or a folder.  [default: Pythia-14M]")
@click.option("--layer", type=int, help="Use the stream that enters this layer.  [default: the middle one]")
@click.option("--data", type=PATH, metavar="FILE", help="Your texts.  [default: the model's own writing]")
@click.option("--output", type=PATH, required=True, metavar="DIR", help="A new or empty folder, or earlier features.")
@click.option("--latents", type=int, help="Directions to learn.  [default: 4 times the stream's width]")
@click.option("--top-k", type=int, help="Latents that may fire at one token.  [default: 32]")
@click.option("--seed", type=int, default=0, help="Sets the start and the batches.  [default: 0]")
@click.option("--text-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--lines", is_flag=True, help="Take each line for one text, whatever it holds.")
@click.option("--encoding", metavar="NAME", help="Such as cp1251.  [default: UTF-8 if it fits]")
def features(
    name: str | None,
    layer: int | None,
    data: Path | None,
    output: Path,
    latents: int | None,
    top_k: int | None,
    seed: int,
    text_column: str | None,
    lines: bool,
    encoding: str | None,
) -> None:
    """Find features in a language model, and test them."""
    from relulab.kit import records, shell
    from relulab.language.features import record, study
    from relulab.language.views import feature_trust
    from relulab.nets import loading
    from relulab.nets.public import with_progress
    from relulab.reader.stretches import each_text

    if data is None and (text_column or lines or encoding):
        raise SettingsError("--text-column, --lines and --encoding describe a file of texts. Name it with --data.")
    records.check_destination(output, record.KIND)
    given = None
    if data is not None:
        texts = each_text(data, partial(say, err=True), text_column, encoding, lines)
        given = chain([next(texts)], texts)  # so that a bad file is refused before a model is fetched
    model = loading.load(name or loading.PYTHIA)
    layer = len(model.transformer.blocks) // 2 if layer is None else layer
    settings = study.settings_for(model, layer, latents, top_k, seed)
    found = with_progress("Training features", study.conduct(model, settings, given))
    moved_to = record.save(found, output, model.folder)

    say_all([*feature_trust.summary(found), ""])
    if moved_to:
        say(f"The earlier features in this folder differ, so they moved to {moved_to}")
    say(f"Wrote {output}. Read the features with: {shell.join(['relulab', 'open', str(output)])}")
    if given:
        say("The folder holds a sample of your texts. Share it only as you would share your data.")
