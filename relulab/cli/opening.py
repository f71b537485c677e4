"""`relulab open`."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from relulab.cli.common import folder_argument, run_folder, say
from relulab.cli.saved import of_a_language_model
from relulab.cli.teaching import lab_for
from relulab.kit.files import user_path
from relulab.labs import LABS, LESSON_VARIABLE, LabEntry

_FIRST_LAB, *_OTHER_LABS = LABS
_LANGUAGE_LAB = next(lab for lab in LABS if lab.name == "language")


def _lab_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    for lab in reversed(_OTHER_LABS):
        command = click.option(f"--{lab.name}", is_flag=True, help=f"Open the {lab.name} lab.")(command)
    return command


@click.command("open")
@folder_argument
@_lab_flags
@click.option(
    "--model",
    metavar="NAME_OR_FOLDER",
    help="The language model of --language, which it implies, or of --attention.  [default: Pythia-14M]",
)
@click.option(
    "--lesson", "which", metavar="LESSON", help="Open on a lesson: its name or number, or a file of your own."
)
@click.option("--port", type=click.IntRange(1, 65535), help="The port on 127.0.0.1.  [default: a free one]")
@click.option("--headless", is_flag=True, help="Print the address, and start no browser.")
@click.option(
    "--token/--no-token",
    default=True,
    help="Let in only who has the printed address. With --no-token, any account on this machine can read the lab.",
)
def open_lab(
    folder: Path | None,
    model: str | None,
    which: str | None,
    port: int | None,
    headless: bool,
    token: bool,
    **flags: bool,
) -> None:
    """Open a lab in the browser."""
    from relulab.text.results import locations
    from relulab.text.results.reading import holds_run, read_archives

    saved = of_a_language_model(folder)
    lab, *more = [lab for lab in _OTHER_LABS if flags[lab.name]] or [_LANGUAGE_LAB if model or saved else _FIRST_LAB]
    if more:
        raise click.UsageError(f"--{lab.name} and --{more[0].name} each choose a lab. Give only one.")
    if folder is not None and not saved and not holds_run(folder):
        read_archives(folder)  # raises, and says what a run's folder holds
    # marimo repeats a link's query in its socket's address, for which the usual limit is 8 KB.
    environment = {"WEBSOCKETS_MAX_LINE_LENGTH": "65536", **os.environ, **(saved.for_the_lab(model) if saved else {})}
    if which is not None:
        from relulab.course import answers, shelf

        lesson = shelf.find(which)
        if any(flags.values()) and lesson.lab is not lab:
            raise click.UsageError(f"That lesson is for the {lesson.lab.name} lab. Leave out --{lab.name}.")
        if lesson not in shelf.shipped():
            answers.check(lesson, lab_for(lesson, folder))
        lab, environment[LESSON_VARIABLE] = (
            lesson.lab,
            lesson.name if lesson in shelf.shipped() else str(user_path(which).resolve()),
        )
    if saved and lab is not _LANGUAGE_LAB and folder is not None:
        raise click.UsageError(f"What {folder} holds opens in the language lab, and not in the {lab.name} lab.")
    if lab is _FIRST_LAB:
        run, workspace = run_folder(folder).resolve(), locations.workspace_of(folder or Path()).resolve()
        environment |= {locations.RUN_VARIABLE: str(run), locations.WORKSPACE_VARIABLE: str(workspace)}
        if not token and any(map(locations.holds_own_messages, [run, *locations.runs_under(workspace)])):
            say("Warning: with --no-token, any account on this machine can read your messages in this lab.", err=True)
    if model is not None:
        if lab.name not in ("attention", "language"):
            raise click.UsageError(f"--model is for the attention and language labs, and not the {lab.name} lab.")
        from relulab.nets import loading

        with suppress(loading.NotFetchedError):  # the page offers to try again, and the toy needs no connection
            loading.files_of(model, may_download=True)  # a refusal should not wait for the browser
        environment[loading.MODEL_VARIABLE] = str(user_path(model).resolve()) if user_path(model).is_dir() else model
    options = ["--token" if token else "--no-token", *(["--headless"] if headless else [])]
    options += ["--port", str(port)] if port else []
    sys.exit(_serve(lab, options, environment))


def _serve(lab: LabEntry, options: list[str], environment: dict[str, str]) -> int:
    """Serve a notebook on loopback until it is interrupted, and return marimo's exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server stops with this process
    # marimo keeps caches beside a notebook, and the installed files must stay as they are.
    with tempfile.TemporaryDirectory(prefix="relulab-") as scratch:
        copy = str(Path(scratch, lab.notebook))
        Path(copy).write_text(lab.only_the_lab(), encoding="utf-8")
        # -P keeps the user's folder off the import path.
        command = [sys.executable, "-P", "-m", "marimo", "run", copy, "--host", "127.0.0.1", "--no-sandbox", *options]
        with subprocess.Popen(command, env=environment) as server:
            try:
                return server.wait()
            except KeyboardInterrupt:
                server.terminate()
                return 0
