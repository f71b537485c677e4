"""Labels that are many, and labels that are shares of votes."""

import pytest
from labs import Reader, lab_of
from support import RESULTS, ROOT, read_json

import relulab
from relulab import corpus
from relulab.corpus.withheld import is_withheld
from relulab.errors import DataError
from relulab.reader.choices import Choices
from relulab.reader.files import Upload
from relulab.reader.reading import read_labelled

MANY, SHARES = (ROOT / "tests" / "samples" / name for name in ("label_space_50_labels.txt", "share_of_votes.csv"))


def counts(source, **choices):
    messages = read_labelled(source, Choices(**choices)).messages
    return len(messages), sum(label for _, label in messages)


def test_a_label_and_a_space_may_have_many_labels(command):
    assert counts(MANY, positive_label=("PERSON:built",)) == (150, 3)
    with pytest.raises(DataError, match="Say which to detect with --positive-label"):
        counts(MANY)
    plain = Upload("plain", MANY.read_bytes().replace(b":", b""))
    assert counts(plain, positive_label=("PERSONbuilt",)) == (150, 3)
    sentences = b"\n".join(line.split(b" ", 1)[1] for line in MANY.read_bytes().splitlines())
    with pytest.raises(DataError, match="not a table"):
        counts(Upload("sentences", sentences), positive_label=("PERSON:built",))
    trained = command("train", "--data", MANY, "--positive-label", "PERSON:built", "--top-words", 9, "--sweep", 0)
    assert trained.status == 0 and "of 3 caught" in command("predict", MANY).err


def rows(pattern, header=""):
    return Upload("votes", (header + "".join(pattern(at) + "\n" for at in range(40))).encode())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (SHARES, (24, 12)),
        (rows(lambda at: f"a remark on day {at},{at / 40}"), (40, 20)),
        (rows(lambda at: f"{at},a remark on day {at},{at / 40}", "id,remark,rudeness\n"), (40, 20)),
        (rows(lambda at: f"a remark on day {at};0,{at * 25:03}", "text;label\n"), (40, 20)),
        (rows(lambda at: f"{at % 4 * 25}%\ta remark on day {at}", "label\ttext\n"), (40, 20)),
    ],
)
def test_shares_need_a_threshold(source, expected):
    for asked in ((), ("1",)):
        with pytest.raises(DataError, match=r"shares of votes.*--label-threshold 0\.5"):
            counts(source, positive_label=asked)
        assert counts(source, positive_label=asked, label_threshold=0.5) == expected


def test_a_threshold_is_saved_and_judges_new_messages_too(command, tmp_path):
    flags = "--words", "rude,kind", "--sweep", 0, "--learning-rate", 0.1
    assert command("train", "--data", SHARES, "--label-threshold", 0.5, *flags).status == 0
    assert relulab.load_run(tmp_path).settings.label_threshold == 0.5
    assert read_json(tmp_path / RESULTS)["settings"]["label_threshold"] == 0.5
    assert "12 of 12 caught" in command("predict", SHARES).err
    with pytest.raises(DataError, match="line 2 has the label 'spam', which is no number"):
        counts(Upload("a", b"text,label\nWin a prize,spam\nSee you,ham\n"), label_threshold=0.5)


def test_a_row_of_totals_is_no_message():
    with pytest.raises(DataError, match="line 26 seems to sum up"):
        counts(Upload("votes", SHARES.read_bytes() + b"Total;11.1\n"), label_threshold=0.5)


def test_the_form_asks_for_the_threshold(tmp_path):
    reader = Reader(lab_of("notebook.py").opened_on(ROOT, tmp_path), "topic=train&new_sweep=0&new_words=rude")
    assert "Label threshold" in reader.act("upload-data", "votes.csv", SHARES.read_bytes()).text
    assert "“Label threshold” 0.5" in reader.act("train").notices
    assert "The new run is on the bench" in reader.set(new_label_threshold=0.5).act("train").notices


def test_the_chain_message_is_withheld():
    (text,) = (text for text, _ in corpus.parse(corpus.bundled()) if text.startswith("Indians r poor"))
    assert is_withheld(text)
