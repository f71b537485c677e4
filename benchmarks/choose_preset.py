"""Choose `--preset full` by cross-validation inside the training data."""

from collections import defaultdict
from itertools import product
from statistics import fmean

from splits import validation_folds

from relulab.kit.tasks import finish
from relulab.text.data.counts import Split
from relulab.text.data.words import choose_vocabulary
from relulab.text.network.metrics import measure_each
from relulab.text.network.sweep import train_many
from relulab.text.network.weights import forward
from relulab.text.settings import Settings

VOCABULARIES = [("words", 2000), ("shapes", 500), ("shapes", 1000), ("shapes", 2000)]
HIDDEN, RATES, EPOCHS = (8, 16, 32), (0.003, 0.01, 0.03), (2, 3, 5, 10, 20)
SEEDS = [0, 1]


def main() -> None:
    scores: dict[tuple[str | float, ...], list[float]] = defaultdict(list)
    for fold, messages in enumerate(validation_folds()):
        for tokenizer, top_words in VOCABULARIES:
            vocabulary = choose_vocabulary(Settings(tokenizer=tokenizer, top_words=top_words), messages[0])
            train, validation = (Split.count(part, vocabulary) for part in messages)
            for hidden, rate, epochs in product(HIDDEN, RATES, EPOCHS):
                settings = Settings(seed=fold, hidden=hidden, learning_rate=rate, epochs=epochs)
                logits = forward(finish(train_many(train, SEEDS, settings)), validation.vectors).logit
                scores[tokenizer, top_words, hidden, rate, epochs].extend(
                    measure_each(logits, validation.class_counts)["mcc"]
                )

    print("Mean MCC over 3 × 5 folds (tokenizer, words, neurons, rate, epochs)")
    ranked = sorted(scores, key=lambda candidate: -fmean(scores[candidate]))
    best_plain = next(candidate for candidate in ranked if candidate[0] == "words")
    for candidate in dict.fromkeys([*ranked[:10], best_plain]):
        print(f"{fmean(scores[candidate]):.4f}  {candidate}")


if __name__ == "__main__":
    main()
