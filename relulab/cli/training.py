"""`relulab train`."""

from pathlib import Path
from typing import Any, get_args

import click

from relulab import corpus
from relulab.cli.common import PATH, say, say_all
from relulab.kit import shell
from relulab.kit.files import check_writable, is_same_file, user_path, write_whole
from relulab.labs import shipped_folder
from relulab.text.settings import DEFAULT_SWEEP, DEFAULT_WORDS, PRESETS, Settings, Tokenizer, split_words

_DEFAULTS = Settings()


@click.command()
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
@click.option("--data", metavar="FILE", help="Your messages: a table, or a folder for each class.")
@click.option("--test-data", metavar="FILE", help="Hold out this file, and train on all of --data.")
@click.option("--text-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--label-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--positive-label", metavar="LABEL", multiple=True, help="The class to detect. Repeatable.")
@click.option("--label-threshold", type=float, help="For labels such as 0.83: this or more is positive.")
@click.option("--class-names", metavar="NEG,POS", help="What to call the two classes, the negative first.")
@click.option("--encoding", metavar="NAME", help="Of your files, such as cp1251.  [default: UTF-8 if it fits]")
@click.option("--output-dir", type=PATH, default=".", help="Where the three archives go.  [default: here]")
@click.option("--output", type=PATH, help="Also write the results file under this name.")
@click.option("--url", default=corpus.URL, help="A mirror of UCI's zip.")
@click.option("--offline", is_flag=True, help="Do not download; the same as RELULAB_OFFLINE=1.")
def train(preset: str | None, output_dir: Path, output: Path | None, url: str, offline: bool, **fields: Any) -> None:
    """Train the classifier and save the run."""
    from tqdm import tqdm

    from relulab.text.analysis.linearity import linearity
    from relulab.text.data.dataset import load_dataset
    from relulab.text.results import encoding, schema
    from relulab.text.results.saving import save_run
    from relulab.text.results.training import Experiment
    from relulab.text.views import terminal
    from relulab.text.views.linearity import verdict

    settings = _settings(preset, fields)
    paths = [output_dir / name for name in schema.FILES]
    copy = None if output is None or is_same_file(output, paths[0]) else output
    _check_before_work(settings, output_dir, copy)
    experiment = Experiment.plan(settings, load_dataset(settings, url, offline, say), say)
    with tqdm(desc="Training", total=1, bar_format="{l_bar}{bar}| {remaining}", leave=False, disable=None) as bar:
        run = experiment.with_torch(lambda share: bar.update(share - bar.n))
    moved_to = save_run(run, output_dir)
    if copy:
        write_whole(copy, encoding.to_json(run.archives.results))

    say_all(["", *terminal.summary(run.archives), "", verdict(linearity(run.subject)), ""])
    if moved_to:
        say(f"The earlier run in this folder differs, so it moved to {moved_to}")
    say_all(["Wrote", *(f"  {path}" for path in [*paths, copy] if path)])
    if settings.data:
        say("These files hold your messages in full. Share them only as you would share your data.")
    in_checkout = output_dir.resolve() == Path.cwd().resolve() == shipped_folder()
    say(f"Next: {'marimo edit notebook.py' if in_checkout else shell.join(['relulab', 'open', str(output_dir)])}")


def _settings(preset: str | None, fields: dict[str, Any]) -> Settings:
    given = {name: value for name, value in fields.items() if value is not None}
    given |= {name: split_words(given[name]) for name in ("words", "class_names") if name in given}
    if "test_data" in given and "test_fraction" in given:
        raise click.UsageError("--test-data and --test-fraction both choose what is held out. Give only one.")
    return Settings.from_preset(preset, **given)


def _check_before_work(settings: Settings, output_dir: Path, copy: Path | None) -> None:
    from relulab.text.data.tokens import Cutter
    from relulab.text.data.words import Vocabulary
    from relulab.text.results import outputs, saving, schema

    Vocabulary.of(settings.words or (), Cutter(settings.tokenizer))  # refuses words that can never match
    inputs = [user_path(name) for name in (settings.data, settings.test_data) if name]
    check_writable(output_dir)
    saving.check_not_a_record(output_dir)
    for name in schema.FILES:
        outputs.check_not_input(output_dir / name, inputs)
    outputs.check_outputs([copy] if copy else [], output_dir, inputs)
