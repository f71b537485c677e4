"""`relulab homework`."""

from pathlib import Path
from urllib.parse import urlsplit

import click

from relulab.cli.common import PATH, folder_argument, run_folder, say
from relulab.errors import ArchiveError
from relulab.kit.files import check_writable, write_whole
from relulab.kit.numbers import counted


@click.command()
@folder_argument
@click.option("--students", type=click.IntRange(1, 10_000), required=True, help="How many sheets.")
@click.option(
    "--site", "address", metavar="ADDRESS", required=True, help="Where `relulab site` of this run is published."
)
@click.option(
    "--output", type=PATH, metavar="DIR", required=True, help="A new or empty folder for the sheets and the key."
)
def homework(folder: Path | None, students: int, address: str, output: Path) -> None:
    """Give each student a network of their own from the census, with a sheet and an answer key."""
    from relulab.text.analysis.homework import assignments
    from relulab.text.results.verifying import load_run
    from relulab.text.views.homework import files, link

    try:
        parts = urlsplit(address.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise click.UsageError("--site takes the site's front page, such as https://example.org/relulab/.")
    site = parts.geturl().removesuffix("index.html").rstrip("/")
    check_writable(output)
    run = load_run(run_folder(folder))
    tasks = assignments(run.census, students, run.settings.seed)
    contents = files(run, tasks, site)
    # The same command may be run again, but sheets that were handed out must not part from their key.
    for path in output.iterdir() if output.exists() else ():
        if not path.name.startswith(".") and not (path.is_file() and contents.get(path.name) == path.read_bytes()):
            raise ArchiveError(f"{output} already holds {path.name}. Choose a new or empty folder.")
    for name, content in contents.items():
        write_whole(output / name, content)
    say(f"Wrote {counted(students, 'sheet')} in {output}. Print all-sheets.html, and keep answer-key.csv to yourself.")
    say(f"Try the first link before you print: {link(site, tasks[0])}")
