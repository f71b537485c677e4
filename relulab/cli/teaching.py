"""The commands for a course: `homework`, `mark`, `handouts` and `exercises`."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relulab.cli.common import PATH, folder_argument, run_folder, say, say_all
from relulab.errors import ArchiveError, DataError, ModelError
from relulab.kit import shell
from relulab.kit.files import check_writable, real, write_whole
from relulab.kit.numbers import counted

if TYPE_CHECKING:
    from relulab.course.lessons import Lesson
    from relulab.kit.lab import Lab

_LESSON = "A lesson's name or number, or a file of your own."


def lab_for(lesson: "Lesson", folder: Path | None) -> "Lab[Any]":
    from relulab.text.results.verifying import load_run

    lab = lesson.lab.made()
    return lab.opened_on(load_run(run_folder(folder)), Path()) if lesson.lab.name == "sms" else lab


def _write_all(output: Path, contents: Mapping[str, bytes]) -> None:
    """The same command may be run again, but sheets that were handed out must not part from their key."""
    for path in output.iterdir() if output.exists() else ():
        if not path.name.startswith(".") and not (path.is_file() and contents.get(path.name) == path.read_bytes()):
            raise ArchiveError(f"{output} already holds {path.name}. Choose a new or empty folder.")
    for name, content in contents.items():
        write_whole(output / name, content)


@click.command()
@folder_argument
@click.option("--lesson", "which", metavar="LESSON", help=f"{_LESSON}  [default: the first]")
@click.option("--students", type=click.IntRange(1, 10_000), help="How many sheets.")
@click.option("--roster", type=PATH, metavar="FILE", help="The students' ids, in place of --students.")
@click.option("--secret", metavar="TEXT", help="Makes it impossible to work out who gets which network.")
@click.option(
    "--site", "address", metavar="ADDRESS", required=True, help="Where `relulab site` of this run is published."
)
@click.option(
    "--output", type=PATH, metavar="DIR", required=True, help="A new or empty folder for the sheets and the key."
)
def homework(
    folder: Path | None,
    which: str | None,
    students: int | None,
    roster: Path | None,
    secret: str | None,
    address: str,
    output: Path,
) -> None:
    """Give each student a network of their own, with a sheet and an answer key."""
    from tqdm import tqdm

    from relulab.course import homework, shelf, tables
    from relulab.text.views import runs

    if (students is None) == (roster is None):
        raise click.UsageError("Give either --students N or --roster FILE.")
    if secret is not None and not secret.strip():
        raise click.UsageError("--secret is empty. Give a long phrase, or leave it out.")
    site, lesson = homework.site_folder(address), shelf.find(which or "1")
    ids = tables.roster(roster) if roster else [str(number + 1) for number in range(students or 0)]
    check_writable(output)
    lab = lab_for(lesson, folder)
    given = list(
        tqdm(homework.assignments(lesson, lab, ids, secret), total=len(ids), unit="sheet", disable=None, leave=False)
    )
    run = getattr(lab.scene(lab.state_at(given[0].sheet.bare.link)), "run", None)
    _write_all(output, homework.files(given, site, runs.credit(run) if run and run.settings.data is None else ""))
    whose = f", from {ids[0]} to {ids[-1]}" if roster else ""
    say(
        f"Wrote {counted(len(ids), 'sheet')} in {output}{whose}. Give each student their link, and keep answer-key.csv "
        "to yourself."
    )
    say(f"Try the first link before you hand them out: {homework.link(site, given[0])}")


@click.command()
@click.argument("folder", type=PATH)
@click.option("--key", type=PATH, metavar="FILE", required=True, help="The answer-key.csv of `relulab homework`.")
@click.option("--output", type=PATH, metavar="FILE", default="marks.csv", show_default=True, help="The file to write.")
def mark(folder: Path, key: Path, output: Path) -> None:
    """Mark the homework files in a folder, and write a row for each student."""
    from relulab.course import marking

    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder. Give the one that holds the students' files, unpacked.")
    marked = marking.mark(folder, students := marking.read_key(key), {real(key), real(output)})
    if output.is_file() and output.read_bytes() != marked.table:  # it may hold marks that were added by hand
        raise ArchiveError(f"{output} is already there, and differs. Move it, or give --output another name.")
    write_whole(output, marked.table)
    say_all(marked.problems, err=True)
    say(f"Marked {marked.handed_in:,} of {counted(len(students), 'student')}, and wrote {output}.", err=True)


@click.command()
@folder_argument
@click.option("--lesson", "which", metavar="LESSON", help=f"{_LESSON}  [default: all five]")
@click.option("--site", "address", metavar="ADDRESS", help="Where the site is, for a link under each step.")
@click.option("--output", type=PATH, metavar="DIR", required=True, help="A new or empty folder.")
def handouts(folder: Path | None, which: str | None, address: str | None, output: Path) -> None:
    """Write lessons and their answers as pages to print."""
    from relulab.attention import loading
    from relulab.course import answers, handouts, homework, shelf

    site, chosen = address and homework.site_folder(address), [shelf.find(which)] if which else shelf.shipped()
    check_writable(output)
    pages = {}
    for lesson in chosen:
        if any("model=real" in step.link for step in lesson.steps):
            with suppress(ModelError):  # the answers then say what is missing
                loading.files_of(loading.PYTHIA, may_download=True)
        answers.check(lesson, lab := lab_for(lesson, folder))
        pages[f"{lesson.name}.html"] = handouts.lesson_page(shelf.course(chosen), lesson, site)
        pages[f"{lesson.name}-answers.html"] = handouts.answers_page(lesson, lab)
    _write_all(output, pages)
    say(f"Wrote {counted(len(chosen), 'lesson')} in {output}, each with its answers.")


@click.command()
@click.argument("folder", type=PATH, default=".")
def exercises(folder: Path) -> None:
    """Write the course's exercises as marimo notebooks. A file that is already there stays as it is."""
    from relulab.course.checking import notebooks

    check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, code in (written := notebooks()).items():
        try:
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(code)
            say(f"Wrote {folder / name}")
        except FileExistsError:
            say(f"Kept your {folder / name}")
    say(f"Begin with: {shell.join(['marimo', 'edit', str(folder / next(iter(written)))])}")
