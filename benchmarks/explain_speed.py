"""`relulab predict` against scikit-learn, and the retraining check against the model's own training."""

import csv
import pickle
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from timing import alternately, report

import relulab
from relulab import corpus
from relulab.kit.tasks import finish
from relulab.text.analysis.influence import retrain
from relulab.text.network.with_torch import train_by_loop
from relulab.text.results.predicting import Predictions

MESSAGES = 100_000

# The same job as a user would script it: load a model, read a CSV, and write a CSV of scores.
SCRIPT = """
import csv, pickle, sys
import numpy as np
model = pickle.load(open(sys.argv[1], "rb"))
texts = [row[0] for row in csv.reader(open(sys.argv[2], newline="", encoding="utf-8"))][1:]
chances = model.predict_proba(texts)[:, 1].clip(1e-15, 1 - 1e-15)
classes = np.where(chances > 0.5, "spam", "non-spam").tolist()
rows = zip(texts, np.log(chances / (1 - chances)).tolist(), chances.tolist(), classes)
csv.writer(open(sys.argv[3], "w", newline="", encoding="utf-8")).writerows(rows)
"""


def same_size_pipeline(run: relulab.Run) -> Pipeline:
    """500 words and 8 neurons. It cuts plain words, which is less work than the preset's shapes."""
    pipeline = make_pipeline(CountVectorizer(max_features=500), MLPClassifier((8,), max_iter=3, random_state=0))
    with warnings.catch_warnings(action="ignore"):  # three epochs, as in the preset, and it wants more
        return pipeline.fit(*zip(*run.subject.train.messages, strict=True))


def main() -> None:
    run = relulab.train_run(relulab.Settings.from_preset("full"), offline=True)
    subject, pipeline = run.subject, same_size_pipeline(run)
    originals = islice(cycle(corpus.parse(corpus.bundled())), MESSAGES)
    texts = [f"{text} {number}" for number, (text, _) in enumerate(originals)]
    with tempfile.TemporaryDirectory() as folder:
        relulab.save_run(run, folder)
        Path(folder, "model.pickle").write_bytes(pickle.dumps(pipeline))
        with Path(folder, "new.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([text] for text in ["text", *texts])
        commands = (
            ["-m", "relulab", "predict", "new.csv", "--output", "a.csv"],
            ["-c", SCRIPT, "model.pickle", "new.csv", "b.csv"],
        )
        jobs = (
            partial(subprocess.run, [sys.executable, *each], cwd=folder, check=True, capture_output=True)
            for each in commands
        )
        report("predict / a scikit-learn script, as whole commands", *alternately(*jobs, repeats=5))
    scoring = partial(Predictions.of, run.archives.results, texts), partial(pipeline.predict_proba, texts)
    report("predict / scikit-learn, counting and scoring alone", *alternately(*scoring, repeats=5))

    own_training = partial(train_by_loop, subject.train, subject.vocabulary, 42, run.settings)
    timings = alternately(lambda: finish(retrain(subject, 42, run.settings, range(10))), own_training, repeats=7)
    report("the retraining check / the plain loop on that model", *timings)


if __name__ == "__main__":
    main()
