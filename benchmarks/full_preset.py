"""`--preset full` beside a linear SVM, on both held-out sets. Nothing is chosen here."""

import time
from statistics import median

from sklearn.metrics import matthews_corrcoef
from splits import Splits, default_split, fit_svm, paper_split

from relulab.text.data.dataset import Dataset
from relulab.text.data.messages import SPAM_CLASSES
from relulab.text.results.training import no_progress, run_experiment
from relulab.text.settings import Settings

SEEDS = range(21)


def compare(name: str, splits: Splits) -> None:
    train, test = splits
    dataset = Dataset(name, "", None, SPAM_CLASSES, train, test, [])
    scores, seconds = [], []
    for seed in SEEDS:  # the split is fixed, and the seed sets the start and the batches
        start = time.perf_counter()
        run = run_experiment(Settings.from_preset("full", seed=seed, sweep=0), dataset, print, no_progress)
        seconds.append(time.perf_counter() - start)
        scores.append(run.held_out.mcc)
    start = time.perf_counter()
    said = fit_svm(train).predict([text for text, _ in test])
    svm_seconds = time.perf_counter() - start
    print(
        f"{name}: median MCC {median(scores):.3f} ({min(scores):.3f} to {max(scores):.3f}) over {len(SEEDS)} seeds, "
        f"in {median(seconds):.2f} s. SVM "
        f"{matthews_corrcoef([label for _, label in test], said):.3f}, in {svm_seconds:.2f} s."
    )


if __name__ == "__main__":
    compare("the paper's split", paper_split())
    compare("the default split", default_split())
