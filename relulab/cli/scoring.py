"""`relulab explain` and `relulab predict`: a saved model on new messages."""

import dataclasses
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from relulab.cli.common import PATH, json_option, run_folder, run_option, say, say_all
from relulab.errors import ArchiveError
from relulab.kit import shell
from relulab.kit.files import is_open_as, is_standard_output, write_whole
from relulab.kit.numbers import MINUS, counted
from relulab.reader import limits
from relulab.text.settings import check_encoding


@click.command()
@click.argument("messages", metavar="MESSAGE...", nargs=-1, required=True)
@run_option
@json_option
def explain(messages: Sequence[str], folder: Path | None, as_json: bool) -> None:
    """Follow messages from word counts to the score, credit the words, and say what would flip it."""
    from relulab.text.data.counts import count_words
    from relulab.text.explaining import credit_of, flip_of
    from relulab.text.network.weights import explained, forward
    from relulab.text.results.reading import read_archives
    from relulab.text.results.run import saved_network, vocabulary_of
    from relulab.text.views import terminal
    from relulab.text.views.credit import flip_sentence

    results = read_archives(run_folder(folder)).results
    network, vocabulary, classes = saved_network(results), vocabulary_of(results), results.dataset.class_names
    counts, entries = count_words(vocabulary, messages).dense(), []
    for number, (text, values) in enumerate(zip(messages, explained(counts, forward(network, counts)), strict=True)):
        if os.path.isfile(text):  # noqa: PTH113 (Path's own raises on a long message)
            command = shell.join(["relulab", "predict", text, *(["--run", str(folder)] if folder else [])])
            say(f"This scores the file's name. To score the messages in it, run: {command}", err=True)
        if results.gives != "probability":
            values["spam_probability"] = None
        credit, flip = credit_of(network, vocabulary, text), flip_of(network, vocabulary, classes, results.gives, text)
        changes = {"remove": flip.remove, "add": flip.add}
        if as_json:
            flips = {name: change and dataclasses.asdict(change) for name, change in changes.items()}
            entries.append({"message": text, **values, "word_credit": credit, "flip": flips})
            continue
        if number:
            say()
        say_all(terminal.explanation(text, values, results, vocabulary))
        say_all([*terminal.word_credit(credit, values["logit"], vocabulary), "To flip it:"])
        for name, change in changes.items():
            sentence = flip_sentence(vocabulary, classes, results.gives, change, name == "remove")
            say("  " + sentence.replace(MINUS, "-"))
    if as_json:
        click.echo(json.dumps(entries, indent=2))


@click.command()
@click.argument("file", type=PATH)
@run_option
@click.option("--output", type=PATH, metavar="FILE", help="The CSV to write.  [default: standard output]")
@click.option("--text-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--label-column", metavar="COLUMN", help="By name, or by number from 1.")
@click.option("--lines", is_flag=True, help="Take each line for one message, whatever it holds.")
@click.option("--encoding", metavar="NAME", help="Such as cp1251.  [default: UTF-8 if it fits]")
def predict(file: Path, folder: Path | None, output: Path | None, **reading: Any) -> None:
    """Score a file of new messages, or - for standard input, and write CSV."""
    from relulab.reader.files import Upload
    from relulab.reader.reading import read_new_messages
    from relulab.text.results import outputs
    from relulab.text.results.predicting import Predictions
    from relulab.text.results.reading import read_archives
    from relulab.text.settings import choices_of
    from relulab.text.views import terminal

    folder, is_piped = run_folder(folder), str(file) == "-"
    if output and (str(output) == "-" or is_standard_output(output)):
        output = None
    if output and is_piped and is_open_as(output, 0):
        raise ArchiveError(f"{output} would be written over your data, which is read from it. Choose another name.")
    if reading["encoding"] is not None:
        check_encoding(reading["encoding"])
    outputs.check_outputs([output] if output else [], folder, [] if is_piped else [file])
    results = read_archives(folder).results
    outputs.check_not_data_of(results, [output] if output else [])
    source = Upload("standard input", sys.stdin.buffer.read(limits.FILE_BYTES + 1)) if is_piped else file
    classes = results.dataset.class_names
    others = list(results.imported.other_classes or ()) if results.imported and results.gives == "comparison" else None
    new = read_new_messages(source, choices_of(results.settings), classes, others, **reading)

    predictions, to_stderr = Predictions.of(results, new.texts), output is None  # standard output may hold the CSV
    say_all(new.notes, to_stderr)
    if results.gives == "comparison":
        say(f"This only compares {' with '.join(classes)}. The model's own answer may be another class.", to_stderr)
    if output:
        write_whole(output, predictions.csv())
        say(f"Wrote {output}")
    elif sys.stdout.isatty():
        say_all(predictions.csv(for_excel=False).decode().removesuffix("\r\n").split("\r\n"))
    else:
        click.echo(predictions.csv(for_excel=False), nl=False)
    if new.labels:
        metrics = predictions.metrics(new.labels)
        rows = terminal.table(terminal.metrics_rows(metrics, results))
        say_all([f"Against the file's labels ({counted(metrics.count, 'message')})", *rows], to_stderr)
