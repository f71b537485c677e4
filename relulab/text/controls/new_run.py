"""From the form to a trained run."""

import dataclasses
import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from relulab import corpus
from relulab.errors import RelulabError, SettingsError
from relulab.kit.files import check_writable
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import Number, keys_of, whole
from relulab.kit.tasks import Steps, in_one_piece, task
from relulab.reader.messages import ClassNames
from relulab.text.controls import uploads
from relulab.text.controls.library import Library
from relulab.text.controls.state import SmsState
from relulab.text.data.dataset import Dataset, from_corpus, from_user_files
from relulab.text.results import sizing, zips
from relulab.text.results.locations import RUNS_FOLDER
from relulab.text.results.reading import parse
from relulab.text.results.run import Run
from relulab.text.results.training import Experiment, Say, quiet
from relulab.text.results.verifying import verified
from relulab.text.settings import ABOUT_A_FILE, LARGEST_RATE, PRESETS, WHOLE_RANGES, Settings, split_words

CORPUS = "corpus"
NUMBERS = {name: whole(*bounds) for name, bounds in WHOLE_RANGES.items()} | {
    "learning_rate": Number(1e-30, LARGEST_RATE, 0.001),
    "test_fraction": Number(0.0001, 0.9999, 0.05),
}


class Form(NamedTuple):
    state: SmsState
    run: Run  # the open one, from which the form starts
    library: Library


def source(form: Form) -> str:
    """CORPUS, an upload's key, or nothing for the messages that the open run holds."""
    return form.state.new_data or (CORPUS if form.run.settings.data is None else "")


def is_upload(form: Form) -> bool:
    return source(form) not in ("", CORPUS)


def makes_a_split(form: Form) -> bool:
    return bool(source(form)) and not (is_upload(form) and form.state.new_test_data)


def field(form: Form, name: str) -> Any:
    """What the form holds for a setting: the reader's choice, or else the open run's."""
    if (chosen := getattr(form.state, f"new_{name}")) is not None:
        return chosen
    settings, vocabulary = form.run.settings, form.run.subject.vocabulary
    match name:
        case "count":
            return "words" if settings.words else "top"
        case "words":
            return ", ".join(settings.words or [word for word in vocabulary.words if word.isalpha()][:5])
        case "class_names":
            return "" if is_upload(form) else ", ".join(settings.class_names or ())
        case "top_words":
            return str(settings.top_words or 200)
        case "sweep" if settings.sweep == sizing.default_sweep(len(vocabulary), settings.hidden):
            return ""  # so that it shrinks if the model grows
    value = getattr(settings, name)
    return NUMBERS[name].write(value) if name in NUMBERS else value


def number(form: Form, name: str) -> float | None:
    """Raises ValueError with what was wanted."""
    text = field(form, name)
    return None if name == "sweep" and not text.strip() else NUMBERS[name].read(text)


def with_preset(form: Form, preset: str, notify: Say) -> SmsState:
    """A preset sets the model and its training. It leaves the data alone, and so too words that were typed."""
    settings = Settings.from_preset(preset if preset in PRESETS else None)
    values: dict[str, Any] = {"new_tokenizer": settings.tokenizer}
    values |= {
        f"new_{name}": NUMBERS[name].write(getattr(settings, name)) for name in ("hidden", "epochs", "learning_rate")
    }
    if settings.top_words:
        values["new_top_words"] = str(settings.top_words)
    if form.state.new_words not in (None, ", ".join(Settings().words or ())) and field(form, "count") == "words":
        notify("The preset is set, and the words that you typed stay. “Count” switches to the most telling words.")
    elif settings.words:
        values |= {"new_count": "words", "new_words": ", ".join(settings.words)}
    else:
        values["new_count"] = "top"
    return dataclasses.replace(form.state, **values)


def in_form_words(message: str) -> str:
    """An error names flags. In the lab it should name the form's fields."""
    labels = {
        name.removeprefix("new_"): key.label for name, key in keys_of(SmsState()).items() if name.startswith("new_")
    }
    labels["preset"] = "Start from"

    def label(match: re.Match[str]) -> str:
        name = match[1].replace("-", "_")
        return f"“{labels[name]}”" if name in labels else match[0]

    return re.sub(r"--([a-z-]+)", label, message)


def _settings(form: Form) -> dict[str, Any]:
    by_words = field(form, "count") == "words"
    values = {"tokenizer": field(form, "tokenizer")} | (
        {"words": split_words(field(form, "words"))} if by_words else {}
    )
    for name in NUMBERS:
        if not ((name == "top_words" and by_words) or (name == "test_fraction" and not makes_a_split(form))):
            try:
                values[name] = number(form, name)
            except ValueError as wanted:
                raise SettingsError(f"--{name.replace('_', '-')} must be {wanted}.") from None
    if source(form):
        values["keep_duplicates"] = field(form, "keep_duplicates")
    if source(form) != CORPUS and field(form, "class_names").strip():
        values["class_names"] = split_words(field(form, "class_names"))
    return values


def _from_upload(state: SmsState, values: dict[str, Any], say: Say) -> tuple[Settings, Dataset]:
    found = uploads.survey(state.new_data, state.new_encoding, state.new_text_column, state.new_label_column)
    data, test_data = (
        uploads.source(state.new_data),
        uploads.source(state.new_test_data) if state.new_test_data else None,
    )
    ticked = [label for at, (label, _) in enumerate(found.labels) if at in state.new_positive_label]
    settings = Settings.from_preset(
        None,
        data=data.name,
        test_data=test_data and test_data.name,
        encoding=state.new_encoding or None,
        text_column=state.new_text_column or None,
        label_column=state.new_label_column or None,
        positive_label=ticked if state.new_label_threshold is None else (),
        label_threshold=state.new_label_threshold,
        **values,
    )
    return settings, from_user_files(data, settings, say, test_data)


def _from_open_run(run: Run, values: dict[str, Any]) -> tuple[Settings, Dataset]:
    """A run holds its messages but not their file, so the split stays as it is."""
    old, results, subject = run.settings, run.archives.results, run.subject
    kept = ("data", *ABOUT_A_FILE, "test_fraction", "keep_duplicates")
    settings = Settings(**{name: getattr(old, name) for name in kept} | values)
    notes = list(results.dataset.notes)
    if settings.seed != old.seed:
        notes.append(f"The split is kept from a run with seed {old.seed}, so the command would split otherwise.")
    class_names = ClassNames(*settings.class_names or subject.class_names)
    splits = list(subject.train.messages), list(subject.test.messages)
    test_file = results.dataset.test_sha256, old.test_data
    return settings, Dataset(
        results.dataset.name, results.dataset_sha256, None, class_names, *splits, notes, *test_file
    )


def _trained(experiment: Experiment) -> Steps[Run]:
    if not IN_BROWSER:
        with suppress(ImportError):  # there may be no torch here either
            return (yield from in_one_piece(experiment.with_torch))
    return (yield from experiment.without_torch())


class Trained(NamedTuple):
    key: str
    remarks: str  # where it is kept, and any warnings


def _planned(form: Form, say: Callable[[str], None]) -> Experiment:
    """Read and count the messages."""
    values = _settings(form)
    if not IN_BROWSER:
        check_writable(form.library.workspace / RUNS_FOLDER)
    if is_upload(form):
        settings, dataset = _from_upload(form.state, values, say)
    elif source(form) == CORPUS:
        dataset = from_corpus(corpus.bundled(), settings := Settings(**values))
    else:
        settings, dataset = _from_open_run(form.run, values)
    return Experiment.plan(settings, dataset, say)


@task("Training", is_kept=False)
def train(form: Form) -> Steps[Trained]:
    """Train, and add the run to the library."""
    said: list[str] = []
    try:
        run = yield from _trained((yield from in_one_piece(lambda _: _planned(form, said.append))))
        key, where = yield from form.library.add(run)
    except RelulabError as error:
        raise RelulabError(in_form_words(str(error))) from None
    trainer = "" if "torch" in run.archives.results.versions else " The many-seed trainer made it, without torch."
    warnings = [in_form_words(line) for line in said if line.startswith("Warning")]
    return Trained(key, "\n".join([where + trainer, *warnings]))


@task("Training", is_kept=False)
def train_on_the_corpus(settings: Settings, library: Library) -> Steps[Trained]:
    plan = yield from in_one_piece(lambda _: Experiment.plan(settings, from_corpus(corpus.bundled(), settings), quiet))
    run = yield from _trained(plan)
    return Trained(*(yield from library.add(run)))


@task("Verifying the run", is_kept=False)
def open_download(upload: str, library: Library) -> Steps[Trained]:
    name, content = uploads.file(upload)
    run = yield from in_one_piece(lambda _: verified(parse(zips.unzipped(io.BytesIO(content), name))))
    return Trained(*(yield from library.add(run)))
