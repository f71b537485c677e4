"""`relulab verify` and `relulab show`."""

from pathlib import Path

import click

from relulab.cli.common import folder_argument, json_option, moved_model_option, say, say_all
from relulab.cli.saved import saved_in


@click.command()
@folder_argument
@moved_model_option
def verify(folder: Path | None, model: str | None) -> None:
    """Check the hashes of a run, a circuit or features, then recompute the numbers."""
    say(saved_in(folder, model).verify(model))


@click.command()
@folder_argument
@json_option
def show(folder: Path | None, as_json: bool) -> None:
    """Print the summary of a run, a circuit or features. Checks hashes only."""
    if as_json:
        click.echo(saved_in(folder).as_json())
    else:
        say_all(saved_in(folder).summary())
