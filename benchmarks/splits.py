"""The two splits of the corpus that the full preset is judged on, and the SVM that it is compared with."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.svm import LinearSVC

from relulab import corpus
from relulab.reader.messages import Message, duplicate_key
from relulab.text.data.dataset import from_corpus
from relulab.text.settings import Settings

Splits = tuple[list[Message], list[Message]]


def paper_split() -> Splits:
    """Almeida, Gómez Hidalgo and Yamakami (2011): the first 1,674 lines train, duplicates kept."""
    messages = corpus.parse(corpus.bundled())
    return messages[:1674], messages[1674:]


def default_split() -> Splits:
    dataset = from_corpus(corpus.bundled(), Settings())
    return dataset.train, dataset.test


def validation_folds() -> list[Splits]:
    """3 × 5 folds of the messages that are training data in both splits, so that neither held-out set has a say."""
    paper_train, paper_test = ({duplicate_key(text) for text, _ in split} for split in paper_split())
    never_tested = paper_train - paper_test
    messages = [message for message in default_split()[0] if duplicate_key(message.text) in never_tested]
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0).split(
        messages, [m.label for m in messages]
    )
    return [([messages[row] for row in train], [messages[row] for row in rest]) for train, rest in folds]


def svm_scores(splits: Splits, ngrams: tuple[int, int], penalties: Sequence[float]) -> list[float]:
    """The MCC of a linear SVM on TF-IDF of character n-grams, for each C."""
    (train_texts, train_labels), (test_texts, test_labels) = (zip(*split, strict=True) for split in splits)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=ngrams, sublinear_tf=True)
    train, test = vectorizer.fit_transform(train_texts), vectorizer.transform(test_texts)
    models = (LinearSVC(C=penalty, random_state=0, max_iter=10_000).fit(train, train_labels) for penalty in penalties)
    return [matthews_corrcoef(test_labels, model.predict(test)) for model in models]


def tuned_svm() -> tuple[tuple[int, int], float, float]:
    """The n-grams and C that do best on the folds that chose the preset, and their mean MCC."""
    folds, penalties = validation_folds(), (0.1, 0.3, 1, 3, 10, 30, 100)
    means = {
        (ngrams, penalty): mean
        for ngrams in ((1, 2), (1, 3), (1, 4), (1, 5), (2, 4), (2, 5))
        for penalty, mean in zip(
            penalties, np.mean([svm_scores(fold, ngrams, penalties) for fold in folds], axis=0), strict=True
        )
    }
    best = max(means, key=lambda candidate: means[candidate])
    return *best, means[best]
