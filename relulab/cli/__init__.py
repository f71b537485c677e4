"""The `relulab` command. Each command imports what it needs when it runs, so that --help is instant."""

import io
import sys
from typing import NoReturn

import click

from relulab.cli import circuits, exporting, features, inspecting, opening, publishing, scoring, teaching
from relulab.cli.common import say
from relulab.cli.training import train
from relulab.errors import RelulabError
from relulab.version import VERSION

__all__ = ["commands", "main", "train"]


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        train,
        circuits.circuit,
        features.features,
        inspecting.verify,
        inspecting.show,
        scoring.explain,
        scoring.predict,
        exporting.report,
        exporting.export,
        opening.open_lab,
        publishing.site,
        teaching.exercises,
        teaching.handouts,
        teaching.homework,
        teaching.mark,
    ],
)
@click.version_option(VERSION)
def commands() -> None:
    """Train a network small enough to explain exactly, then take it apart."""


def main(command: click.Command = commands, name: str = "relulab") -> NoReturn:
    """Run a command. A user's mistake is one line on stderr, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a message may hold what this terminal cannot show
    try:
        # On Windows, click would otherwise expand $, % and * inside a message.
        sys.exit(command.main(prog_name=name, standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        problem, status = f"Error: {error.format_message()} See --help.", 2
    except click.Abort:
        problem, status = "Interrupted. Any earlier run is whole.", 130
    except (RelulabError, OSError) as error:
        problem, status = f"Error: {error}", 1
    say(problem, err=True)
    sys.exit(status)
