"""What version 1.2 added, as a user's program would call it. Run it in an empty folder."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import parse_qs

import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import relulab

run = relulab.train_run(relulab.Settings(sweep=10), offline=True)
relulab.save_run(run)

shown = relulab.from_link("sms/?message=Claim+your+prize&neurons=0")
assert (shown.message, round(shown.score, 2), shown.activations.shape) == ("Claim your prize", 15.05, (2,))
assert shown.after.score < 0 and not shown.after.activations.any()
assert relulab.trace(shown.model, [shown.message]).logit.item() > 15 and shown.run.settings == run.settings
assert {"split", "message", "label", "class", "activation_0", "logit", "withheld"} <= set(shown.records)
assert relulab.from_link(link=shown.link, run=".").score == relulab.from_link(shown.link, run=run).score
assert round(relulab.from_link("http://127.0.0.1:2718/#message=prize+meeting&seed=8").score, 2) == -4.12

circles = relulab.from_link("circles/?step=0&point=3")
assert (circles.step, round(circles.loss, 4), len(circles.losses)) == (0, 0.6444, 12)
assert circles.accuracy == ((circles.scores > 0) == circles.labels).mean()
assert (circles.points @ circles.weights.w1 + circles.weights.b1).shape == circles.activations.shape == (1000, 3)
assert abs(circles.passes.h @ circles.weights.w2 + circles.weights.b2 - circles.scores[3]) < 1e-9

toy = relulab.from_link("superposition/?x1=0.5")
assert abs(toy.W @ toy.x - toy.hidden).max() < 1e-9 and toy.output.shape == toy.bias.shape == (5,) and toy.loss < 0.02
assert toy.larger_W.shape == (5, 20) and toy.autoencoder.decoder.shape == toy.autoencoder.encoder.T.shape == (2, 5)
assert toy.autoencoder.bias.shape == (5,)

with zipfile.ZipFile("run.zip", "w") as archive:
    for path in Path().glob("*.json"):
        archive.write(path)
assert relulab.load_run("run.zip").held_out == run.held_out


def command(line):
    return subprocess.run(
        [sys.executable, "-m", "relulab", *line.split()], check=True, capture_output=True, text=True
    ).stdout


model = relulab.load_language_model("distilbert/distilgpt2")
seen = model.trace("When Mary and John went", zero_heads=[(2, 2)])
assert (model.layers, model.heads, model.name) == (6, 12, "distilbert/distilgpt2") and seen.tokens[2] == "␣Mary"
assert (seen.ids[0], seen.logits.shape, seen.attention.shape) == (50256, (6, 50257), (6, 12, 6, 6))
assert relulab.patch_heads(model, "Ann met Bob. Ann met", "Ann met Tom. Ann met", right=" Bob", wrong=" Tom").shape == (
    6,
    12,
)
shown = relulab.from_link("attention/?text=A+B+C+A+B&off=1.0,1.1")
assert (shown.text, shown.tokens[2], shown.ids[2], shown.logits[-1].argmax()) == ("A B C A B", "C", 2, 2)
assert shown.attention.shape == shown.after.attention.shape == shown.model.trace(shown.text).attention.shape

# These parse the flags, and serve or fetch nothing.
assert command("open --attention --model gpt2 --help") and command("site --output pages --without-model --help")

shutil.copy(Path(__file__).with_name("lesson_1_2.md"), "mine.md")
command("handouts --lesson mine.md --site https://example.org/labs/ --output paper")
assert (
    "It falls to −0.176." in Path("paper/mine-answers.html").read_text(encoding="utf-8")
    and Path("paper/mine.html").exists()
)
assert command("open --lesson mine.md --help") and command("site --output pages --lesson mine.md --help")

Path("roster.csv").write_text("name,id\nAnn,a1\n")
command("homework --lesson mine.md --roster roster.csv --secret hush --site https://example.org/labs/ --output sheets")
(key,) = csv.DictReader(Path("sheets/answer-key.csv").read_text(encoding="utf-8-sig").splitlines())
handed = {
    "relulab_homework": 1,
    "lesson": "mine",
    "saved": "2027-01-05T10:00:00+00:00",
    "sheet": parse_qs(key["link"])["sheet"][0],
}
Path("in").mkdir()
Path("in/a1.json").write_text(json.dumps(handed | {"answers": {"q1_score": key["q1_score"], "q2_why": "So."}}))
command("mark in --key sheets/answer-key.csv --output marks.csv")
(marks,) = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines())
assert [marks[name] for name in ("student", "mark", "out_of", "q1_score", "q2_why", "remarks")] == [
    "a1",
    "1",
    "1",
    "1",
    "So.",
    "",
]

command("exercises work")
assert Path("work/exercise_attention_head.py").exists()
checked = relulab.check_exercise("score", lambda values, writes, bias: values @ writes + bias)
assert checked.passed and checked.said and checked.lab().value.message

texts, labels = ["not good", "very good", "not bad", "very bad"], ["no", "yes", "yes", "no"]
pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()).fit(texts, labels)
mine = relulab.from_sklearn(
    pipeline, texts, labels, held_out=(["so very good", "so very bad"], ["yes", "no"]), classes=("no", "yes")
)
relulab.save_run(mine, "imported")
assert relulab.load_run("imported").held_out.accuracy == 1 and set(relulab.word_credit(mine, "not good")) == {
    "not",
    "good",
}
module = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.ReLU(), torch.nn.Linear(3, 2))
assert relulab.from_torch(module, ["good", "bad"], texts, labels, held_out=None, classes=None).held_out is None
