"""What version 1.1 added, as a user's program would call it. Run it in an empty folder."""

import contextlib
import csv
import io
import json
import runpy
import sys
from pathlib import Path

import numpy as np

import relulab

rows = [f"{at % 2},{('скучный фильм', 'отличный фильм')[at % 2]} {at}" for at in range(60)]
Path("films.csv").write_bytes("\n".join(["label,text", *rows]).encode("cp1251"))
Path("new.txt").write_text("отличный, правда\nскучный\n", encoding="utf-8")

# Explanations
settings = relulab.Settings(
    data="films.csv", encoding="cp1251", class_names=["bad", "good"], words=["скучный", "отличный"], hidden=8,
    epochs=np.int64(60), sweep=0,
)  # fmt: skip
run = relulab.train_run(settings, offline=True)
relulab.save_run(run, "films")
assert run.settings.class_names == ("bad", "good") and run.settings.encoding == "cp1251" and run._repr_html_()
for model in (run, run.model):
    credit = relulab.word_credit(model=model, message="отличный фильм")
    assert list(credit) == ["отличный"] and credit["отличный"] > 0 and credit._repr_html_()
    flipped = relulab.flip(model=model, message="отличный фильм")
    assert flipped.remove is None or flipped.remove.words == ("отличный",)
    assert set(flipped.add.words) == {"скучный"} and flipped.add.message.startswith("отличный фильм")
    assert flipped.add.logit <= 0 and flipped.add.smallest is True and flipped._repr_html_()
before = relulab.trace(run.model, ["отличный"])
assert not relulab.intervene(run.model, before, np.ones(8, dtype=bool)).activations.any()

# Superposition
toys = relulab.train_toy_models(features=5, hidden=2, probability=0.05, importance=0.9, seeds=range(3))
assert (toys.W.shape, toys.bias.shape, toys.loss.shape) == ((3, 2, 5), (3, 5), (3,))
assert relulab.train_toy_models(2, 1, 0.5, [1, 2]).loss.shape == (16,)
coders = relulab.train_autoencoders(W=toys.W[0], probability=0.05, latents=6, penalty=0.3, top_k=None, seeds=[0, 1])
assert (coders.encoder.shape, coders.bias.shape, coders.decoder.shape) == ((2, 6, 2), (2, 6), (2, 2, 6))
assert (coders.loss.shape, coders.explained.shape, coders.cosine.shape) == ((2,), (2,), (2, 5))
assert relulab.train_autoencoders(toys.W[0], 0.05, 5, top_k=1, seeds=[0]).loss.shape == (1,)


# The commands
def command(line):
    sys.argv = ["relulab", *line.split()]
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            runpy.run_module("relulab", run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, line
    return out.getvalue()


def table(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


command("train --data films.csv --encoding cp1251 --class-names bad,good --top-words 2 --sweep 0 --output-dir a")
shown = json.loads(command("show a --json"))
assert shown["word_rule"] == 2 and shown["unicode_version"] and shown["dataset"]["class_names"] == ["bad", "good"]
(explained,) = json.loads(command("explain отличный --run films --json"))
assert explained["word_credit"].keys() == {"отличный"} and explained["flip"].keys() >= {"remove", "add"}
assert explained["flip"]["add"].keys() >= {"words", "message", "logit", "smallest"}

command("predict new.txt --run films --lines --output new.csv")
assert [(row["message"], row["predicted"]) for row in table("new.csv")] == [
    ("отличный, правда", "good"),
    ("скучный", "bad"),
]
command("predict films.csv --run films --encoding cp1251 --text-column text --label-column label --output all.csv")
assert len(table("all.csv")) == 60 and table("all.csv")[0].keys() >= {"message", "logit", "probability", "predicted"}

command("homework --students 2 --site https://example.org/labs/ --output sheets")
assert table("sheets/answer-key.csv")[1].keys() >= {
    "student", "seed", "link", "message", "neuron", "q1_activation", "q2_score", "q2_class", "q3_changed",
    "q4_cross_entropy_zero", "q4_cross_entropy_mean", "q5_message", "q5_score", "q5_class",
}  # fmt: skip
assert Path("sheets/sheet-002.html").exists() and Path("sheets/all-sheets.html").exists()

# These parse the flags, and serve or fetch nothing.
assert command("open a --superposition --headless --token --help")
assert command("site a --output pages --publish-messages --help")
