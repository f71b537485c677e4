"""The commands for a course: `homework`, `mark`, `handouts` and `exercises`."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relulab.cli import answer_folders
from relulab.cli.common import PATH, folder_argument, run_folder, say, say_all
from relulab.errors import ArchiveError, LessonError, ModelError
from relulab.kit import shell
from relulab.kit.files import check_writable, is_same_file, is_stream, real, user_path, write_whole
from relulab.kit.numbers import counted, joined, shortened

if TYPE_CHECKING:
    from relulab.course.lessons import Lesson
    from relulab.course.rosters import Student
    from relulab.kit.lab import Lab

_LESSON = "A lesson's name or number, or a file of your own."


def lab_for(lesson: "Lesson", folder: Path | None) -> "Lab[Any]":
    """With the run or the model that the lesson's answers need."""
    from relulab.nets import loading
    from relulab.text.results.verifying import load_run

    parts = [*lesson.steps, *lesson.questions, *([lesson.homework] if lesson.homework else [])]
    if lesson.lab.name == "language" or any("model=real" in part.link for part in parts):
        with suppress(ModelError):  # an answer that needs it then says what is missing
            loading.files_of(loading.PYTHIA, may_download=True)
    lab = lesson.lab.made()
    return lab.opened_on(load_run(run_folder(folder)), Path()) if lesson.lab.name == "sms" else lab


@click.command()
@folder_argument
@click.option("--lesson", "which", metavar="LESSON", help=f"{_LESSON}  [default: the first]")
@click.option("--students", type=click.IntRange(1, 10_000), help="How many sheets.")
@click.option("--roster", type=PATH, metavar="FILE", help="The students' ids, in place of --students.")
@click.option("--id-column", metavar="NAME", help="The roster's column of ids.  [default: found by its name]")
@click.option("--secret", metavar="TEXT", help="Decides who gets which network.  [default: a new one, kept in the key]")
@click.option(
    "--site", "address", metavar="ADDRESS", required=True, help="Where `relulab site` of this run is published."
)
@click.option(
    "--output",
    type=PATH,
    metavar="DIR",
    required=True,
    help="A new or empty folder for the sheets and the key, or this homework's own, to add late students.",
)
def homework(
    folder: Path | None,
    which: str | None,
    students: int | None,
    roster: Path | None,
    id_column: str | None,
    secret: str | None,
    address: str,
    output: Path,
) -> None:
    """Give each student a network of their own, with a sheet and an answer key."""
    from tqdm import tqdm

    from relulab.course import answer_key, homework, shelf
    from relulab.course.rosters import Student
    from relulab.text.views import runs

    if (students is None) == (roster is None):
        raise click.UsageError("Give either --students N or --roster FILE.")
    if id_column is not None and roster is None:
        raise click.UsageError("--id-column names a column of --roster FILE.")
    if secret is not None and not secret.strip():
        raise click.UsageError("--secret is empty. Give a long phrase, or leave it out.")
    site, lesson = homework.site_folder(address), shelf.find(which or "1")
    answer_folders.check_private(output)
    earlier = answer_folders.earlier_key(output, lesson, secret)
    secret = secret or earlier.secret or secrets.token_hex(16)
    settled = {entry.ticket.student: entry for entry in earlier.entries}
    listed = _listed(roster, id_column, settled) if roster else [Student(str(at + 1)) for at in range(students or 0)]
    lab = lab_for(lesson, folder)
    answer_folders.check_same_class(output, earlier, listed, homework.run_of(lesson, lab))
    everybody, handed_out = homework.everybody(listed, earlier.entries), homework.as_handed_out(lesson, earlier.entries)
    drawn = homework.assignments(handed_out, lab, everybody, secret, settled)
    given = list(tqdm(drawn, total=len(everybody), unit="sheet", disable=None, leave=False))
    run = getattr(lab.scene(lab.state_at(given[0].sheet.bare.link)), "run", None) if lesson.lab.name == "sms" else None
    files = homework.files(given, site, secret, runs.credit(run) if run and run.settings.data is None else "")
    answer_folders.keep_if_it_differs(output / answer_key.FILE, files[answer_key.FILE])
    answer_folders.write_private(output, files)
    say(
        f"Wrote {counted(len(given), 'sheet')} in {output}. Give each student their link, and keep the key to yourself."
    )
    if settled:
        late = [student.id for student in everybody[len(settled) :]]
        say(f"Everybody who had a network keeps it. New: {shortened(', '.join(late), 200) or 'nobody'}.")
        say("The key's questions and answers stay as they were. To set changed ones, choose a new folder.")
    if left := len(everybody) - len(listed):
        say(f"The key still holds {counted(left, 'student')} whom you no longer list.")
    say(f"Try the first link before you hand them out: {homework.entry(site, given[0]).link}")


def _listed(path: Path, id_column: str | None, known: Collection[str]) -> list["Student"]:
    from relulab.course.rosters import read_roster

    students, column, passed_over = read_roster(path, id_column, known)
    source = f"the column “{column}”" if column else "the list"
    system = f" of this {listing.system} roster" if (listing := students[0].listing) else ""
    say(f"Took {counted(len(students), 'id')} from {source}{system}, from {students[0].id} to {students[-1].id}.")
    if passed_over:
        say(f"Passed over, as no students: {shortened('; '.join(passed_over), 200)}.")
    return students


@click.command()
@click.argument("folder", type=PATH)
@click.option("--key", type=PATH, metavar="FILE", required=True, help="The answer-key.csv of `relulab homework`.")
@click.option("--output", type=PATH, metavar="FILE", default="marks.csv", show_default=True, help="The file to write.")
@click.option("--grade-column", metavar="NAME", help="The heading of the marks, in the file for your course system.")
def mark(folder: Path, key: Path, output: Path, grade_column: str | None) -> None:
    """Mark the homework files in a folder or a zip, and write a row for each student. No student's code is run."""
    from relulab.course import answer_key, hand_ins, mark_reports, marking

    entries, is_a_file = answer_key.read_key(key).entries, not is_stream(output)
    if is_a_file:
        answer_folders.check_private(output.parent)
    if output.is_dir():
        raise ArchiveError(f"{output} is a folder. Give --output the name of a file, such as marks.csv.")
    page = output.with_name(f"{output.stem}-to-read.html")
    imports = {name: output.with_name(f"{output.stem}-{name.lower()}.csv") for name in mark_reports.systems(entries)}
    files, unreadable = hand_ins.collect(folder, set(map(real, (key, output, page, *imports.values()))))
    marks, strays = marking.mark(entries, files)
    if grade_column and not imports:
        raise click.UsageError("--grade-column needs a key that was made from a Canvas, Moodle or Blackboard roster.")
    tables = {output: mark_reports.table(marks)}
    if is_a_file:
        tables |= {path: mark_reports.for_gradebook(marks, name, grade_column) for name, path in imports.items()}
    # They may hold marks that were added by hand.
    if there := [str(path) for path in tables if is_a_file and path.is_file() and path.read_bytes() != tables[path]]:
        raise ArchiveError(
            f"Other marks are already there, in {joined(there)}. Move what you want to keep, or give --output "
            "another name."
        )
    for path, content in (tables | ({page: mark_reports.reading_page(marks)} if is_a_file else {})).items():
        write_whole(path, content)
    say_all([*unreadable, *strays, *mark_reports.problems(marks), *mark_reports.summary(marks)], err=True)
    handed = sum(each.file is not None for each in marks)
    say(f"Marked {handed:,} of {counted(len(marks), 'student')}, and wrote {output}.", err=True)
    if is_a_file:
        say(f"The written answers and any code are for you to read, in {page}.", err=True)
        say_all((f"{name} can import {path}." for name, path in imports.items()), err=True)


@click.command()
@folder_argument
@click.option("--lesson", "which", metavar="LESSON", help=f"{_LESSON}  [default: all]")
@click.option("--site", "address", metavar="ADDRESS", help="Where the site is, for a link under each step.")
@click.option("--output", type=PATH, metavar="DIR", required=True, help="A new or empty folder.")
def handouts(folder: Path | None, which: str | None, address: str | None, output: Path) -> None:
    """Write lessons and their answers as pages to print."""
    from relulab.course import answers, handouts, homework, shelf

    site, chosen = address and homework.site_folder(address), [shelf.find(which)] if which else shelf.shipped()
    answer_folders.check_private(output)
    pages = {}
    for lesson in chosen:
        answers.check(lesson, lab := lab_for(lesson, folder))
        pages[f"{lesson.name}.html"] = handouts.lesson_page(shelf.course(chosen), lesson, site)
        pages[f"{lesson.name}-answers.html"] = handouts.answers_page(lesson, lab)
    answer_folders.check_holds_only(output, pages)
    answer_folders.write_private(output, pages)
    say(f"Wrote {counted(len(chosen), 'lesson')} in {output}, each with its answers.")


@click.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--lesson", "which", metavar="LESSON", help=f"{_LESSON}  [default: all]")
def exercises(folder: Path, which: str | None) -> None:
    """Write the course's exercises as marimo notebooks. A file that is already there stays as it is."""
    from relulab.course import shelf
    from relulab.course.checking import notebooks

    check_writable(folder)
    if not (written := notebooks([shelf.find(which)]) if which else notebooks()):
        raise LessonError(f"The lesson {which} has no exercises. Choose another, or leave --lesson out.")
    files = {name: code.encode() for name, code in written.items()}
    if which and (own := user_path(which)).is_file():
        files |= _for_students(own)
        if is_same_file(folder / own.name, own) and files[own.name].decode() != shelf.text_of(own):
            raise ArchiveError(f"{own} holds homework answers, and would lie beside the notebooks. Name a new folder.")
    for name, content in files.items():
        # An empty file holds nobody's work. Version 1.2 left such ones behind when the disk was full.
        if (path := folder / name).exists() and path.stat().st_size:
            say(f"Kept your {path}")
        else:
            write_whole(path, content)
            say(f"Wrote {path}")
    say(f"Begin with: {shell.join(['marimo', 'edit', str(folder / next(iter(written)))])}")


def _for_students(file: Path) -> dict[str, bytes]:
    """The notebooks of a lecturer's lesson read its file, so they get a copy without the homework, and its pictures."""
    from relulab.course import markup, private, shelf

    text, home = private.text_without_homework(shelf.text_of(file), shelf.find(str(file))), real(file.parent)
    named = (real(home / name) for name in markup.pictures_in(text))
    pictures = [path for path in named if path.is_relative_to(home) and path.is_file()]
    return {file.name: text.encode()} | {str(path.relative_to(home)): path.read_bytes() for path in pictures}
