"""What the commands share."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from relulab.kit.files import user_path
from relulab.kit.shell import safe
from relulab.labs import shipped_folder


class _UserPath(click.Path):
    def convert(self, value: str | os.PathLike[str], param: click.Parameter | None, ctx: click.Context | None) -> Path:
        return user_path(value)


PATH = _UserPath()
folder_argument = click.argument("folder", type=PATH, required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
moved_model_option = click.option(
    "--model", metavar="NAME_OR_FOLDER", help="For a circuit or features: where their model is now, if it has moved."
)
run_option = click.option("--run", "folder", type=PATH, metavar="FOLDER", help="The run to use.  [default: here]")


def say(line: str = "", err: bool = False) -> None:
    click.echo(safe(line), err=err)


def say_all(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        say(line, err)


def run_folder(folder: Path | None) -> Path:
    from relulab.text.results.reading import holds_run

    if folder is not None or holds_run(Path()):
        return folder or Path()
    say("There is no run in this folder, so this is the run shipped with relulab.", err=True)
    return shipped_folder()
