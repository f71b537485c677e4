"""The two splits of the corpus that the full preset is judged on, and the SVM that it is compared with."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from relulab.text.data import corpus
from relulab.text.data.dataset import from_corpus
from relulab.text.data.messages import Message
from relulab.text.settings import Settings

Splits = tuple[list[Message], list[Message]]


def paper_split() -> Splits:
    """Almeida, Gómez Hidalgo and Yamakami (2011): the first 1,674 lines train, duplicates kept."""
    messages = corpus.parse(corpus.bundled())
    return messages[:1674], messages[1674:]


def default_split() -> Splits:
    dataset = from_corpus(corpus.bundled(), Settings())
    return dataset.train, dataset.test


def fit_svm(train: list[Message]) -> Pipeline:
    svm = make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True), LinearSVC(random_state=0)
    )
    return svm.fit([text for text, _ in train], [label for _, label in train])
