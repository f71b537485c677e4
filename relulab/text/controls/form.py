"""The form that trains a new run."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import marimo as mo

from relulab.errors import RelulabError
from relulab.kit import page
from relulab.text import limits
from relulab.text.controls.display import progress
from relulab.text.data import corpus
from relulab.text.data.dataset import load_dataset
from relulab.text.results.saving import RUNS_FOLDER, check_writable, save_under_runs
from relulab.text.results.training import run_experiment
from relulab.text.settings import PRESETS, Settings, Tokenizer, split_words
from relulab.text.views import runs

_UPLOADS = ("data", "test_data")
_WHOLE_NUMBERS = ("top_words", "hidden", "epochs", "seed", "batch_size", "sweep")

# The form is out of the stylesheet's reach, so its grid is inline.
_LAYOUT = """
<div style="display:grid;grid-template-columns:repeat(6,minmax(0,1fr));gap:10px 18px;align-items:end">
<div style="grid-column:span 2">{words}</div>{top_words}{tokenizer}{hidden}{epochs}
{learning_rate}{batch_size}{seed}{sweep}{test_fraction}{keep_duplicates}
<div style="grid-column:1/-1"><b>Your own messages</b> (optional): CSV, TSV, text, xlsx, JSON Lines or a zip of one.
The saved run will hold them in full.</div>
{data}{test_data}{text_column}{label_column}<div style="grid-column:span 2">{positive_label}</div></div>"""


def preset_picker() -> mo.ui.dropdown:
    options = {"the three words": None} | {f"the {name} preset": name for name in PRESETS}
    return mo.ui.dropdown(options, value="the three words", label="Start from")


def training_form(preset: str | None) -> Any:
    start = Settings.from_preset(preset)

    def number(label: str, value: float | None, step: float | None = 1) -> mo.ui.number:
        return mo.ui.number(value=value, step=step, label=label, full_width=True)

    def text(label: str, value: str = "", placeholder: str = "") -> mo.ui.text:
        return mo.ui.text(value, placeholder, debounce=False, label=label, full_width=True)

    fields: dict[str, Any] = {
        "words": text("Words, with commas between", ", ".join(start.words or ())),
        "top_words": number("Top N words instead", start.top_words),
        "tokenizer": mo.ui.dropdown(
            list(get_args(Tokenizer)), value=start.tokenizer, label="Tokenizer", full_width=True
        ),
        "hidden": number("Neurons", start.hidden),
        "epochs": number("Epochs", start.epochs),
        "learning_rate": number("Learning rate", start.learning_rate, None),
        "batch_size": number("Batch size", start.batch_size),
        "seed": number("Seed", start.seed),
        "sweep": number("Sweep (empty: auto)", None),
        "test_fraction": number("Share held out", start.test_fraction, None),
        "keep_duplicates": mo.ui.checkbox(label="Keep duplicates"),
        "data": mo.ui.file(label="Messages", max_size=limits.FILE_BYTES),
        "test_data": mo.ui.file(label="Held-out file", max_size=limits.FILE_BYTES),
        "text_column": text("Text column", placeholder="found if clear"),
        "label_column": text("Label column", placeholder="found if clear"),
        "positive_label": text("Labels to detect, with commas between", placeholder="found if clear"),
    }
    return mo.Html(_LAYOUT).batch(**fields).form(submit_button_label="Train and open")


def settings_from(values: Mapping[str, Any], upload_folder: Path) -> Settings:
    fields = {name: value for name, value in values.items() if value not in (None, "") and name not in _UPLOADS}
    fields |= {name: int(fields[name]) for name in _WHOLE_NUMBERS if name in fields}
    fields["positive_label"] = split_words(values["positive_label"])
    fields["words"] = None if "top_words" in fields else split_words(values["words"])
    for name in _UPLOADS:
        for upload in values[name]:
            fields[name] = upload_folder / name / Path(upload.name).name
            fields[name].parent.mkdir()
            fields[name].write_bytes(upload.contents)
    return Settings(**fields)


def train(values: Mapping[str, Any], workspace: Path) -> tuple[Path | None, str]:
    """Train and save under runs/. Returns the run's folder, if there is one, and a view of what happened."""
    said: list[str] = []
    try:
        check_writable(workspace / RUNS_FOLDER)
        with tempfile.TemporaryDirectory() as uploads:
            settings = settings_from(values, Path(uploads))
            dataset = load_dataset(settings, corpus.URL, offline=True, say=said.append)
        run = run_experiment(settings, dataset, said.append, progress)
        folder = save_under_runs(run, workspace)
    except RelulabError as error:
        return None, runs.notes(said) + page.problem("Nothing was saved.", str(error))
    saved = (
        f"<b>Saved in {page.literal(f'{RUNS_FOLDER}/{folder.name}')}</b> and opened in the <a "
        "href='#workbench'>workbench</a>."
    )
    return folder, page.note(f"{saved} The same from a terminal:{runs.command(run)}{runs.notes(said)}")
