"""Choose `--preset full` by cross-validation.

It uses only the messages that are training data in both judged splits, so neither held-out set has a say.
"""

from collections import defaultdict
from itertools import product
from statistics import fmean

from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import RepeatedStratifiedKFold
from splits import default_split, fit_svm, paper_split

from relulab.text.analysis.census import Census
from relulab.text.analysis.subject import Subject
from relulab.text.data.counts import Split
from relulab.text.data.messages import duplicate_key
from relulab.text.data.words import choose_vocabulary
from relulab.text.network.model import frozen_model
from relulab.text.network.sweep import train_many
from relulab.text.settings import Settings

VOCABULARIES = [("words", 2000), ("shapes", 500), ("shapes", 1000), ("shapes", 2000)]
HIDDEN, RATES, EPOCHS = (8, 16, 32), (0.003, 0.01, 0.03), (2, 3, 5, 10, 20)
SEEDS = [0, 1]


def main() -> None:
    paper_train, paper_test = ({duplicate_key(text) for text, _ in split} for split in paper_split())
    never_tested = paper_train - paper_test
    messages = [message for message in default_split()[0] if duplicate_key(message.text) in never_tested]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    scores: dict[tuple[str | float, ...], list[float]] = defaultdict(list)
    for fold, rows in enumerate(folds.split(messages, [label for _, label in messages])):
        train, validation = ([messages[row] for row in part] for part in rows)
        said = fit_svm(train).predict([text for text, _ in validation])
        scores["linear SVM",].append(matthews_corrcoef([label for _, label in validation], said))
        for tokenizer, top_words in VOCABULARIES:
            vocabulary = choose_vocabulary(Settings(tokenizer=tokenizer, top_words=top_words), train)
            splits = Split.count(train, vocabulary), Split.count(validation, vocabulary)
            for hidden, rate, epochs in product(HIDDEN, RATES, EPOCHS):
                settings = Settings(seed=fold, hidden=hidden, learning_rate=rate, epochs=epochs)
                models = train_many(splits[0], SEEDS, settings)
                census = Census.take(Subject(frozen_model(vocabulary, models.state_of(0)), *splits), SEEDS, models)
                scores[tokenizer, top_words, hidden, rate, epochs] += census.held_out["mcc"].tolist()

    print(f"Mean MCC over 3 × 5 folds of {len(messages):,} messages (tokenizer, words, neurons, rate, epochs)")
    ranked = sorted(scores, key=lambda candidate: -fmean(scores[candidate]))
    best_plain = next(candidate for candidate in ranked if candidate[0] == "words")
    for candidate in dict.fromkeys([*ranked[:10], best_plain, ("linear SVM",)]):
        print(f"{fmean(scores[candidate]):.4f}  {candidate}")


if __name__ == "__main__":
    main()
