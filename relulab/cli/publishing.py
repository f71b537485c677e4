"""Putting the labs on the web."""

from pathlib import Path

import click

from relulab.cli.common import PATH, folder_argument, run_folder, say
from relulab.kit import shell


@click.command()
@folder_argument
@click.option("--output", type=PATH, required=True, metavar="DIR", help="A new or empty folder, or an earlier site.")
@click.option("--publish-messages", is_flag=True, help="Allow a run on your own messages. Readers see all of them.")
@click.option("--without-model", is_flag=True, help="Leave out Pythia-14M, which takes 28 MB.")
@click.option(
    "--lesson",
    "lessons",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Add a lesson of your own. Repeat it for more.",
)
def site(
    folder: Path | None, output: Path, publish_messages: bool, without_model: bool, lessons: tuple[Path, ...]
) -> None:
    """Verify a run and write the labs as a static website."""
    from relulab.site.building import build_site

    build_site(
        run_folder(folder),
        output,
        publish_messages,
        say=lambda line: say(line, err=True),
        with_model=not without_model,
        own_lessons=lessons,
    )
    preview = shell.join(["python", "-m", "http.server", "--bind", "127.0.0.1", "--directory", str(output)])
    say(f"Wrote {output}. Copy it to any web host, or try it here with: {preview}")
