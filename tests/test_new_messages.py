"""Files of messages to score: every row comes back, in order."""

import gzip
import json

import pytest
from test_user_files import FORMS, ROWS, SAMPLES, delimited, parquet, unquoted, workbook

from relulab import RelulabError, Settings
from relulab.reader import limits
from relulab.reader.files import Upload
from relulab.reader.messages import SPAM_CLASSES, ClassNames
from relulab.reader.reading import read_new_messages
from relulab.text.settings import choices_of

TEXTS = [text for _, text in ROWS]
LABELS = [int(label == "spam") for label, _ in ROWS]
AWKWARD = ['Say "yes", then go', "", "twice", "twice", "last; one"]


def read(content, names=SPAM_CLASSES, trained=None, **options):
    trained_with = Settings(data="a.csv", **trained) if trained else Settings()
    source = content.encode() if isinstance(content, str) else content
    source = Upload("standard input", source) if isinstance(source, bytes) else source
    return read_new_messages(source, choices_of(trained_with), ClassNames(*names), **options)


@pytest.mark.parametrize("form", sorted(set(FORMS) - {"title and empty rows", "class folders"}))
def test_every_form_of_training_is_read_in_order(form):
    options = {"label_column": "GrupAdi", "names": ("Normal", "Spam")} if form == "two label columns" else {}
    found = read(FORMS[form], **options)
    assert (found.texts, found.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("content", ["label,message\nspam,\nham,\n", "id,message,label\na1,,spam\nb2,,ham\n"])
def test_another_column_does_not_stand_in_for_empty_messages(content):
    with pytest.raises(RelulabError, match="column 'message' is empty"):
        read(content)


def test_paths_and_folders_are_read_too():
    found = read(SAMPLES / "folders.zip")
    assert (found.texts[0], found.labels) == ("see you at lunch", [0] * 6 + [1] * 6)
    assert found.notes[0] == "Read folders.zip (a zip; folders named by class, utf-8): 12 messages."
    assert read(SAMPLES / "cp1251.csv", encoding="cp1251").texts[1] == "выиграй приз бесплатно"
    assert "--encoding" in read(SAMPLES / "cp1254.csv").notes[-1]


UNLABELLED = {
    "lines": "\n".join(AWKWARD),
    "lines from Windows": "\ufeff" + "\r\n".join(AWKWARD) + "\r\n",
    "gzipped lines": gzip.compress("\n".join(AWKWARD).encode()),
    "one column": delimited([["text"], *([text] for text in AWKWARD)]),
    "one column, typed": "Message\n" + "\n".join(AWKWARD),
    "with ids": delimited([("id", "message"), *enumerate(AWKWARD)]),
    "with pandas' index": delimited([("", "text"), *enumerate(AWKWARD)]),
    "empty label column": delimited([("text", "label"), *((text, "") for text in AWKWARD)]),
    "title": "Export\n\n" + delimited([("id", "text"), *enumerate(AWKWARD)], ";"),
    "JSON Lines": "".join(json.dumps({"text": text}) + "\n" for text in AWKWARD),
    "JSON list of strings": json.dumps(AWKWARD),
    "xlsx": workbook([["text"], *([text] for text in AWKWARD)]),
    "xlsx without a header": workbook([text] for text in AWKWARD),
    "Parquet": parquet(body=[text or None for text in AWKWARD]),
}


@pytest.mark.parametrize("form", UNLABELLED)
def test_duplicates_and_empty_messages_keep_their_rows(form):
    found = read(UNLABELLED[form])
    assert (found.texts, found.labels) == (AWKWARD, None)


@pytest.mark.parametrize(
    "lines",
    [
        TEXTS,
        ["Hi, how are you", "Fine, thanks", "Well, see you"],
        ["Yes, I will come", "No, not today", "Yes, later"],
        ["Yes I will come", "No not today"],
        ["Text, call or write", "Sure, will do"],
        ["Win £1,000 now", "Pay 2,500 today"],
        ['"opens here', "in between", 'closes here"'],
        ['"Quoted", she said', '"Again", he said'],
        ["spam, spam and eggs"],
        ["ok,see you"],
        ["[1] see the note", "next\x85line"],
        ["hello", "text,label", "a plain line", "and another"],
        ["1 apple for you", "2 pears for me", "3 plums for them"],
    ],
)
def test_plain_lines_are_never_cut(lines):
    found = read("\n".join(lines) + "\n")
    assert (found.texts, found.labels) == (lines, None) and "one message a line" in found.notes[0]


@pytest.mark.parametrize(
    ("lines", "texts"),
    [
        (["17,see you at six", "18,win a prize"], ["see you at six", "win a prize"]),
        (["Nr;Nachricht", "17;bis morgen", "18;du hast gewonnen"], ["bis morgen", "du hast gewonnen"]),
        (["1 new message", "1 missed call"], ["new message", "missed call"]),
    ],
)
def test_what_is_ambiguous_is_left_to_a_flag(lines, texts):
    content = "\n".join(lines)
    with pytest.raises(RelulabError, match=r"^standard input: .*--text-column.*--lines"):
        read(content)
    assert read(content, lines=True).texts == lines
    assert read(content, text_column="2").texts == texts


@pytest.mark.parametrize(
    ("content", "texts", "labels"),
    [
        ("spam,win now\n", ["win now"], [1]),
        ("spam,win now\nham,hi\n", ["win now", "hi"], [1, 0]),
        ("text,spam\nhi there,0\n", ["hi there"], [0]),
        ("label,text\nham,message\n,\nspam,\nlabel,text\n", ["message", "", ""], [0, None, 1]),
        ("id,text,is_read\n0,hi there,yes\n1,win now,no\n", ["hi there", "win now"], None),
        ('text\n"two\nlines"\nthird\n', ["two\nlines", "third"], None),
        (",no label yet\nham,hi\nspam,win\n", ["no label yet", "hi", "win"], [None, 0, 1]),
    ],
)
def test_a_short_table_loses_no_row_and_gains_none(content, texts, labels):
    found = read(content)
    assert (found.texts, found.labels) == (texts, labels)


@pytest.mark.parametrize(
    ("names", "trained", "cells", "labels"),
    [
        (SPAM_CLASSES, None, ["non-spam", "SPAM", "ham", "yes", "NA"], [0, 1, 0, None, None]),
        (SPAM_CLASSES, None, ["1.0", "0"], [1, 0]),
        (SPAM_CLASSES, None, ["cat", "dog"], None),
        (("Routine", "Urgent"), {"positive_label": ["urgent"]}, ["urgent", "routine", "odd"], [1, 0, None]),
        (("class 1", "class 0"), {"positive_label": ["0"]}, ["0", "1"], [1, 0]),
        (("class 0", "class 1 or class 2"), {"positive_label": ["1", "2"]}, ["2", "0", "1"], [1, 0, 1]),
        (("a or 3 others", "e"), {"positive_label": ["e"]}, ["c", "e", ""], [0, 1, None]),
        (("calm", "angry"), {"class_names": ("calm", "angry")}, ["0", "1", "angry"], [0, 1, 1]),
        (("kept", "junk"), {"class_names": ("kept", "junk"), "positive_label": ["no"]}, ["yes", "no"], [0, 1]),
        (("(blank)", "x"), {"positive_label": ["x"]}, ["", "x"], [0, 1]),
    ],
)
def test_labels_mean_what_they_meant_in_training(names, trained, cells, labels):
    assert read(delimited([("text", "label"), *(("a b", cell) for cell in cells)]), names, trained).labels == labels


@pytest.mark.parametrize("text", ["£100", "é", "日本", "naïve €5"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_text_is_decoded_right(text, encoding):
    assert read(f"{text}\n".encode(encoding)).texts == [text]


def test_unknown_labels_are_counted():
    notes = read(unquoted([*ROWS, ("NA", "a b"), ("NA", "c d"), ("eggs", "e f")])).notes
    assert notes[-1].endswith("not judged: 3 ('NA', 'eggs').") and "'ham' as non-spam (5)" in notes[-2]


def test_the_columns_of_training_are_found_by_name():
    content = delimited([("Betreff", "Inhalt", "Art", "Alt"), ("a long subject here", "the body", "spam", "ham")])
    found = read(content, trained={"text_column": "Inhalt", "label_column": "Art"})
    assert (found.texts, found.labels) == (["the body"], [1])
    unsettled = read(content, text_column="Inhalt")
    assert unsettled.labels is None and "--label-column: 'Art', 'Alt'" in unsettled.notes[-1]


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        ("", {}, "no messages"),
        ("text,label\n", {}, "no messages"),
        (SAMPLES / "mail.mbox", {}, "a mailbox"),
        ("<html>\n<p>Sign in</p>", {}, "web page.*--lines"),
        (FORMS["xlsx"], {"lines": True}, "--lines is for plain text"),
        ("a b\nc d\n", {"text_column": "body"}, "no columns"),
        ("a b\n", {"text_column": "1", "lines": True}, "Leave out --lines"),
        (FORMS["header"], {"text_column": "body"}, "choose from 'Category', 'Message'"),
        (FORMS["header"] + 'ham,"opens\nspam,between\nham,closes"\n', {}, "quote on line 12"),
        ("short\n" + "x" * (limits.MESSAGE_CHARACTERS + 1), {}, "line 2 has 100,001 characters"),
    ],
    ids=range(10),
)
def test_an_error_names_the_cause(content, options, complaint):
    with pytest.raises(RelulabError, match=complaint):
        read(content, **options)
