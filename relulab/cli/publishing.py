"""Putting the labs on the web."""

from pathlib import Path

import click

from relulab.cli.common import PATH, folder_argument, run_folder, say
from relulab.errors import SettingsError
from relulab.kit import shell


@click.command()
@folder_argument
@click.option("--output", type=PATH, required=True, metavar="DIR", help="A new or empty folder, or an earlier site.")
@click.option(
    "--publish-messages", is_flag=True, help="Allow a run or features from your own texts. Readers see them all."
)
@click.option("--without-model", is_flag=True, help="Leave out Pythia-14M, which takes 28 MB.")
@click.option(
    "--lesson",
    "lessons",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Add a lesson of your own. Repeat it for more.",
)
@click.option(
    "--course", metavar="LIST", help="Only these lessons, in this order: names, numbers or files, with commas."
)
@click.option("--title", default="", metavar="TEXT", help="The course's title, for the front page.")
@click.option("--features", type=PATH, metavar="DIR", help="Features of Pythia-14M to show in place of the usual ones.")
def site(
    folder: Path | None,
    output: Path,
    publish_messages: bool,
    without_model: bool,
    lessons: tuple[Path, ...],
    course: str | None,
    title: str,
    features: Path | None,
) -> None:
    """Verify a run and write the labs as a static website."""
    from relulab.site.building import build_site
    from relulab.site.scratch import tidy_when_ended
    from relulab.site.syllabus import Syllabus

    if features and without_model:
        raise SettingsError("--features needs the model on the site. Leave out --without-model.")
    with tidy_when_ended():
        build_site(
            run_folder(folder),
            output,
            publish_messages,
            say=lambda line: say(line, err=True),
            with_model=not without_model,
            syllabus=Syllabus(title, None if course is None else course.split(","), lessons),
            features_folder=features,
        )
    preview = shell.join(["python", "-m", "http.server", "--bind", "127.0.0.1", "--directory", str(output)])
    say(f"Wrote {output}. Copy it to any web host, or try it here with: {preview}")
