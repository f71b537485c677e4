"""The `relulab` command. Commands import torch only once they need it, because that takes seconds."""

import io
import json
import shlex
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, get_args

import click
import msgspec

from relulab.errors import ArchiveError, RelulabError
from relulab.launch import serve
from relulab.text.data import corpus
from relulab.text.data.dataset import load_dataset
from relulab.text.data.words import Vocabulary
from relulab.text.results import schema
from relulab.text.results.export import records_csv, sweep_csv
from relulab.text.results.locations import shipped_folder
from relulab.text.results.reading import holds_run, read_archives
from relulab.text.results.saving import check_writable, save_run, write_whole
from relulab.text.settings import DEFAULT_SWEEP, DEFAULT_WORDS, PRESETS, Settings, Tokenizer, split_words
from relulab.text.views import terminal

_DEFAULTS = Settings()
_PATH = click.Path(path_type=Path)
_folder_argument = click.argument("folder", type=_PATH, required=False)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _say(line: str = "", err: bool = False) -> None:
    click.echo(terminal.safe(line), err=err)


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        _say(line)


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    with tqdm(desc=title, total=total, unit="epoch", leave=False, disable=None) as bar:  # only on a terminal
        yield bar.update


def _run_folder(folder: Path | None) -> Path:
    if folder is not None or holds_run(Path()):
        return folder or Path()
    _say("There is no run in this folder, so this is the run shipped with relulab.", err=True)
    return shipped_folder()


def _check_output(path: Path, settings: Settings) -> None:
    """Refuse an output that cannot be written, or that would replace a run or the data behind it."""
    data_names = [Path(name).name for name in (settings.data, settings.test_data) if name]
    if path.name in schema.FILES or (path.name in data_names and path.exists()):
        raise ArchiveError(f"{path} has the name of a run's file or of your data. Choose another name.")
    if path.is_dir():
        raise ArchiveError(f"{path} is a folder. Give a file's name.")
    check_writable(path.parent)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="relulab")
def commands() -> None:
    """Train a network small enough to explain exactly, then take it apart."""


@commands.command()
@click.option("--epochs", type=int, help=f"Passes over the training data.  [default: {_DEFAULTS.epochs}]")
@click.option("--seed", type=int, help=f"Sets the split, the start and the batches.  [default: {_DEFAULTS.seed}]")
@click.option("--sweep", type=int, help=f"Initializations to train too; 0 for none.  [default: up to {DEFAULT_SWEEP}]")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="A real filter. Other flags override it.")
@click.option("--words", metavar="A,B,C", help=f"The words to count.  [default: {','.join(DEFAULT_WORDS)}]")
@click.option("--top-words", type=int, help="Count the N most telling words of the training data.")
@click.option(
    "--tokenizer",
    type=click.Choice(get_args(Tokenizer)),
    help="shapes also counts punctuation and numbers' lengths.",
)
@click.option("--hidden", type=int, help=f"Neurons.  [default: {_DEFAULTS.hidden}]")
@click.option("--learning-rate", type=float, help=f"Adam's step size.  [default: {_DEFAULTS.learning_rate}]")
@click.option("--batch-size", type=int, help=f"Messages in a step.  [default: {_DEFAULTS.batch_size}]")
@click.option("--test-fraction", type=float, help=f"Share to hold out.  [default: {_DEFAULTS.test_fraction}]")
@click.option("--keep-duplicates", is_flag=True, help="Keep repeated messages.")
@click.option("--data", metavar="FILE", help="Your messages: CSV, TSV, text, xlsx, JSON Lines, or a zip of one.")
@click.option("--test-data", metavar="FILE", help="Hold out this file, and train on all of --data.")
@click.option("--text-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--label-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--positive-label", metavar="LABEL", multiple=True, help="The class to detect. Repeatable.")
@click.option("--output-dir", type=_PATH, default=".", help="Where the three archives go.  [default: here]")
@click.option("--output", type=_PATH, help="Also write the results file under this name.")
@click.option("--url", default=corpus.URL, help="A mirror of UCI's zip.")
@click.option("--offline", is_flag=True, help="Do not download; the same as RELULAB_OFFLINE=1.")
def train(preset: str | None, output_dir: Path, output: Path | None, url: str, offline: bool, **fields: Any) -> None:
    """Train the classifier and save the run."""
    if fields["words"] is not None:
        fields["words"] = split_words(fields["words"])
    settings = Settings.from_preset(preset, **{name: value for name, value in fields.items() if value is not None})
    if settings.test_data and fields["test_fraction"] is not None:
        raise click.UsageError("--test-data and --test-fraction both choose what is held out. Give only one.")
    Vocabulary.of(settings.words or (), settings.tokenizer)  # refuses words that can never match
    check_writable(output_dir)
    results_path = output_dir / schema.RESULTS_FILE
    if output and output.resolve() != results_path.resolve():
        _check_output(output, settings)
    dataset = load_dataset(settings, url, offline, _say)

    from relulab.text.results.training import run_experiment

    run = run_experiment(settings, dataset, _say, _progress)
    moved_to = save_run(run, output_dir)
    if output:
        write_whole(output, results_path.read_bytes())

    _say_all(["", *terminal.summary(run.archives), ""])
    if moved_to:
        _say(f"The earlier run in this folder differs, so it moved to {moved_to}")
    _say_all(["Wrote", *(f"  {path}" for path in [*(output_dir / name for name in schema.FILES), output] if path)])
    if settings.data:
        _say("These files hold your messages in full. Share them only as you would share your data.")
    in_checkout = output_dir.resolve() == Path.cwd().resolve() == shipped_folder()
    _say(f"Next: {'marimo edit notebook.py' if in_checkout else shlex.join(['relulab', 'open', str(output_dir)])}")


@commands.command()
@_folder_argument
def verify(folder: Path | None) -> None:
    """Check a run's hashes, then recompute its numbers."""
    from relulab.text.results.verifying import load_run

    _, activations, interpretation = load_run(_run_folder(folder)).archives
    _say(
        f"Verified: the hashes match, and {len(activations.records):,} records, the metrics, "
        f"{len(interpretation.ablations)} ablations and {len(interpretation.fixed_split_initialization_sweep):,} "
        "sweep rows follow from the saved messages and weights."
    )


@commands.command()
@_folder_argument
@_json_option
def show(folder: Path | None, as_json: bool) -> None:
    """Print a run's summary. Checks its hashes only."""
    archives = read_archives(_run_folder(folder))
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(archives.results), indent=2))
    else:
        _say_all(terminal.summary(archives))


@commands.command()
@click.argument("messages", metavar="MESSAGE...", nargs=-1, required=True)
@click.option("--run", "folder", type=_PATH, metavar="FOLDER", help="The run to use.  [default: here]")
@_json_option
def explain(messages: Sequence[str], folder: Path | None, as_json: bool) -> None:
    """Follow messages from word counts to the score."""
    results = read_archives(_run_folder(folder)).results

    from relulab.text.network import model
    from relulab.text.results.run import model_from

    vocabulary = Vocabulary.of(results.vocabulary, results.settings.tokenizer)
    explained = zip(messages, model.explain(model_from(vocabulary, results.parameters), messages), strict=True)
    if as_json:
        click.echo(json.dumps([{"message": text, **values} for text, values in explained], indent=2))
        return
    for number, (text, values) in enumerate(explained):
        _say_all([*([""] if number else []), *terminal.explanation(text, values, results)])


@commands.command()
@_folder_argument
@click.option("--output", type=_PATH, default="report.html", show_default=True, help="The file to write.")
def report(folder: Path | None, output: Path) -> None:
    """Verify a run and write it as one offline HTML page."""
    from relulab.text.results.verifying import load_run
    from relulab.text.views.report import report_page

    run = load_run(_run_folder(folder))
    _check_output(output, run.settings)
    write_whole(output, report_page(run).encode())
    _say(f"Wrote {output}" + (". It quotes some of your messages." if run.settings.data else ""))


@commands.command()
@_folder_argument
@click.option("--records", type=_PATH, metavar="FILE", help="Write every message with its activations.")
@click.option("--sweep", type=_PATH, metavar="FILE", help="Write a row for each initialization.")
def export(folder: Path | None, records: Path | None, sweep: Path | None) -> None:
    """Verify a run and save its records or sweep as CSV."""
    if records == sweep:
        raise click.UsageError("Give --records FILE, --sweep FILE, or both with different names.")

    from relulab.text.results.verifying import load_run

    archives = load_run(_run_folder(folder)).archives
    for path in filter(None, (records, sweep)):
        _check_output(path, archives.results.settings)
    rows = archives.interpretation.fixed_split_initialization_sweep
    if sweep and not rows:
        raise ArchiveError("This run has no sweep. Train it again with --sweep N.")
    if records:
        write_whole(records, records_csv(archives))
        _say(f"Wrote {records}")
    if sweep:
        write_whole(sweep, sweep_csv(rows, archives.results.vocabulary, archives.results.settings.hidden))
        _say(f"Wrote {sweep}")


@commands.command("open")
@_folder_argument
@click.option("--circles", is_flag=True, help="Open the circles lab.")
@click.option("--port", type=click.IntRange(1, 65535), help="The port on 127.0.0.1.  [default: a free one]")
@click.option("--headless", is_flag=True, help="Print the address, and start no browser.")
def open_lab(folder: Path | None, circles: bool, port: int | None, headless: bool) -> None:
    """Open a lab in the browser."""
    if folder is not None and not holds_run(folder):
        read_archives(folder)  # raises, and says what a run's folder holds
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server stops with this process
    notebook, run = ("circles_notebook.py", Path()) if circles else ("notebook.py", _run_folder(folder))
    sys.exit(serve(notebook, run, folder or Path(), port, headless))


def main(command: click.Command = commands, name: str = "relulab") -> NoReturn:
    """Run a command. A user's mistake is one line on stderr, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a message may hold what this terminal cannot show
    try:
        sys.exit(command.main(prog_name=name, standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        problem, status = f"Error: {error.format_message()} See --help.", 2
    except click.Abort:
        problem, status = "Interrupted. Any earlier run is whole.", 130
    except (RelulabError, OSError) as error:
        problem, status = f"Error: {error}", 1
    _say(problem, err=True)
    sys.exit(status)
