"""Everything that version 1.0 offered, as a user's program would call it. Run it in an empty folder."""

import contextlib
import io
import json
import runpy
import sys
from pathlib import Path

import torch
from torch.utils.data import DataLoader, TensorDataset

import relulab
from train_sms import ReadWriteClassifier, explain, train

for name, start in (("mail.csv", 0), ("later.csv", 100)):
    rows = [
        f"{('late,refund now', 'lost,refund it', 'fine,thanks a lot')[at % 3]} {at}" for at in range(start, start + 30)
    ]
    Path(name).write_text("\n".join(["kind,note", *rows]))

# train_sms
model = ReadWriteClassifier()
loader = DataLoader(TensorDataset(torch.eye(3), torch.tensor([1.0, 1.0, 0.0])), batch_size=2)
epochs_seen = []
assert len(train(model, loader, 2, 0.01)) == 2
train(model=model, train_loader=loader, epochs=2, learning_rate=0.01, after_epoch=epochs_seen.append)
assert epochs_seen == [1, 2] and model(torch.zeros(1, 3)).shape == (1,)
assert (model.W.weight.shape, model.V.weight.shape) == ((2, 3), (1, 2))
assert explain(model=model, messages=["prize"])[0].keys() >= {
    "counts", "hidden_activations", "neuron_contributions", "logit", "spam_probability",
}  # fmt: skip
assert ReadWriteClassifier(words=["a", "!"], hidden=4, tokenizer="shapes").trace(
    torch.ones(1, 2)
).activations.shape == (1, 4)

# relulab
settings = relulab.Settings(
    epochs=2, seed=1, sweep=2, words=["refund"], top_words=None, tokenizer="words", hidden=3, learning_rate=0.02,
    batch_size=8, test_fraction=0.3, keep_duplicates=False, data="mail.csv", test_data=None, text_column="note",
    label_column="kind", positive_label=["late", "lost"],
)  # fmt: skip
assert relulab.Settings.from_preset("full", seed=3).seed == 3
assert relulab.save_run(run=relulab.train_run(settings=settings, offline=True), folder="python") is None
relulab.verify_run(folder="python")
run = relulab.load_run(folder="python")
assert isinstance(run, relulab.Run) and run.settings.hidden == 3 and isinstance(run.model, ReadWriteClassifier)
assert run.held_out.count == 9 and 0 <= run.held_out.accuracy <= 1
before = relulab.trace(model=run.model, messages=["refund"])
after = relulab.intervene(model=run.model, traced=before, neurons=[0, 1, 2], values=0.0)
assert isinstance(after, relulab.Trace) and torch.equal(after.preactivations, before.preactivations)
assert not after.activations.any() and not after.contributions.any()
assert torch.equal(after.logit, run.model.V.bias) and torch.equal(after.probability, after.logit.sigmoid())
try:
    relulab.load_run("nowhere")
except relulab.RelulabError:
    pass
else:
    raise AssertionError("a missing run loaded")


# The commands
def command(line):
    sys.argv = ["relulab", *line.split()]
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            runpy.run_module("relulab", run_name="__main__")
        except SystemExit as stop:
            assert not stop.code, line
    return out.getvalue()


own = "--data mail.csv --text-column note --label-column kind --positive-label late --positive-label lost"
command("train --epochs 1 --seed 2 --sweep 0 --offline --url http://127.0.0.1:9/unused.zip --output copy.json")
command(
    f"train {own} --words refund,thanks --hidden 3 --learning-rate 0.1 --batch-size 4 "
    "--test-fraction 0.3 --output-dir a"
)
command(
    f"train {own} --preset full --top-words 9 --tokenizer words --test-data later.csv --keep-duplicates --output-dir b"
)
assert command("verify a") and command("show a") and command("explain refund --run a") and command("--version")
assert json.loads(command("show a --json"))["vocabulary"] == ["refund", "thanks"]
assert json.loads(command("explain refund thanks --run a --json"))[1]["counts"] == [0, 1]
command("report a --output page.html")
command("export a --records records.csv --sweep sweep.csv")
assert all(Path(name).stat().st_size for name in ("copy.json", "page.html", "records.csv", "sweep.csv"))
assert command("open a --circles --port 8123 --headless --help")  # parses the flags, and serves nothing
