"""Imported pipelines: `predict` against their own `predict_proba`, and word credit against LIME."""

import pickle
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from explain_speed import SCRIPT
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from timing import alternately, report

import relulab
from relulab import corpus
from relulab.kit.spreadsheet import to_csv
from relulab.text.results.predicting import Predictions

MESSAGES = 50_000


def main() -> None:
    texts, labels = zip(*corpus.parse(corpus.bundled()), strict=True)
    new = [f"{text} {number}" for number, text in enumerate(islice(cycle(texts), MESSAGES))]
    for name, classifier in {
        "logistic regression": LogisticRegression(),
        "16 neurons": MLPClassifier((16,), max_iter=2, random_state=0),
        "100 neurons": MLPClassifier(max_iter=1, random_state=0),
    }.items():
        with warnings.catch_warnings(action="ignore"):  # few epochs do for timing
            pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), classifier).fit(texts, labels)
        run = relulab.from_sklearn(pipeline, texts, labels)
        scoring = partial(Predictions.of, run.archives.results, new), partial(pipeline.predict_proba, new)
        report(f"{name}: scoring / predict_proba", *alternately(*scoring, repeats=3))
        with tempfile.TemporaryDirectory() as folder:
            relulab.save_run(run, folder)
            Path(folder, "model.pickle").write_bytes(pickle.dumps(pipeline))
            Path(folder, "new.csv").write_bytes(to_csv(["text"], ([text] for text in new), for_excel=False))
            commands = (
                ["-m", "relulab", "predict", "new.csv", "--output", "a.csv"],
                ["-c", SCRIPT, "model.pickle", "new.csv", "b.csv"],
            )
            jobs = (
                partial(subprocess.run, [sys.executable, *each], cwd=folder, check=True, capture_output=True)
                for each in commands
            )
            report(f"{name}: the command / a script", *alternately(*jobs, repeats=3))
        explaining = (
            partial(relulab.word_credit, run, texts[2]),
            partial(LimeTextExplainer().explain_instance, texts[2], pipeline.predict_proba),
        )
        report(f"{name}: word credit, against LIME", *alternately(*explaining, repeats=5))


if __name__ == "__main__":
    main()
