"""`--preset full` beside a tuned linear SVM, on both held-out sets. Nothing is chosen on them."""

from statistics import median

from splits import default_split, paper_split, svm_scores, tuned_svm

from relulab.reader.messages import SPAM_CLASSES
from relulab.text.data.dataset import Dataset
from relulab.text.results.training import Experiment
from relulab.text.settings import Settings

SEEDS = range(21)  # the split is fixed, and the seed sets the start and the batches


def main() -> None:
    ngrams, penalty, validated = tuned_svm()
    print(f"The SVM takes {ngrams}-grams and C = {penalty}, with a cross-validated MCC of {validated:.3f}.")
    for name, splits in (("the paper's split", paper_split()), ("the default split", default_split())):
        dataset = Dataset(name, "", None, SPAM_CLASSES, *splits, [])
        plans = (Experiment.plan(Settings.from_preset("full", seed=seed, sweep=0), dataset, print) for seed in SEEDS)
        scores = [plan.with_torch().held_out.mcc for plan in plans]
        print(
            f"{name}: median MCC {median(scores):.3f} ({min(scores):.3f} to {max(scores):.3f}) of {len(SEEDS)} seeds. "
            f"SVM {svm_scores(splits, ngrams, [penalty])[0]:.3f}."
        )


if __name__ == "__main__":
    main()
