"""What other labs take from below: tables by name, texts, labelled texts, and a probe's fit and scores."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from relulab.errors import DataError
from relulab.kit import tasks
from relulab.nets.regression import balanced_accuracy, balanced_logistic, mcc
from relulab.reader.choices import Choices
from relulab.reader.files import Upload
from relulab.reader.named import read_columns
from relulab.reader.reading import read_labelled, read_texts

COLUMNS = {"clean": [], "corrupted": ["corrupt"], "right": []}


@pytest.mark.parametrize(
    "content",
    [
        'clean,corrupted,right\n"The cat, too",The cats, is\nA dog,Two dogs, was\n',
        "My pairs\n\nRight;CLEAN;Corrupt;note\n is;The cat, too;The cats;x\n\n was;A dog;Two dogs;\n",
        "clean\tcorrupted\tright\r\nThe cat, too\tThe cats\t is\r\nA dog\tTwo dogs\t was\r\n",
        '[{"clean": "The cat, too", "corrupted": "The cats", "right": " is"},'
        '{"right": " was", "clean": "A dog", "corrupted": "Two dogs"}]',
    ],
)
def test_columns_go_by_name_and_keep_their_spaces(content):
    rows = read_columns(Upload("pairs", content.encode()), COLUMNS)
    assert [list(row.cells.values()) for row in rows] == [
        ["The cat, too", "The cats", " is"],
        ["A dog", "Two dogs", " was"],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("clean,right\na,b\n", "no column is called 'corrupted'"),
        ("clean,corrupt,corrupted,right\na,b,c,d\n", "several columns"),
        ("clean,corrupted,right\na,b,c\na, too,b,c\n", "line 3 has too many cells"),
        ("clean,corrupted,right\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_a_table_that_lacks_something_is_refused(content, cause):
    with pytest.raises(DataError, match=f"pairs: .*{cause}"):
        read_columns(Upload("pairs", content.encode()), COLUMNS)


def test_texts_with_labels_and_without():
    table = Upload("a.csv", b"text,label\nSee you soon,ham\nWin a prize,spam\nOn my way,ham\n")
    plain = Upload("a.txt", b"See you soon\n\nWin a prize\nOn my way\n")
    assert read_texts(table).texts == read_texts(plain).texts == ["See you soon", "Win a prize", "On my way"]
    labelled = read_labelled(table, Choices())
    assert [label for _, label in labelled.messages] == [0, 1, 0] and labelled.class_names.positive == "spam"


def test_a_probe_and_its_scores_match_scikit_learn():
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 5))
    truth = features[:, 0] + random.normal(size=200) > 1

    @tasks.task("Fitting")
    def fitted():
        return (yield from balanced_logistic(features, truth[None]))

    theirs = LogisticRegression(class_weight="balanced", tol=1e-10).fit(features, truth)
    scores = fitted().scores(features)
    assert scores[0] == pytest.approx(theirs.decision_function(features), abs=1e-3)
    assert mcc(scores > 0, truth) == pytest.approx([metrics.matthews_corrcoef(truth, scores[0] > 0)])
    assert balanced_accuracy(scores > 0, truth) == pytest.approx(
        [metrics.balanced_accuracy_score(truth, scores[0] > 0)]
    )


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_a_column_keeps_its_leading_spaces_unless_the_header_is_padded_too(separator):
    columns = {"clean": [], "right": []}
    rows = "".join(f"text {number}{separator} =\n" for number in range(40))
    for header, expected in ((f"clean{separator}right", " ="), (f"clean{separator} right", "=")):
        found = read_columns(Upload("pairs", f"{header}\n{rows}".encode()), columns)
        assert [row.cells["right"] for row in found] == [expected] * 40
