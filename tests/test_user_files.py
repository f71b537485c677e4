"""Files in the forms that people really save."""

import csv
import io
import json
import tempfile
import zipfile
from pathlib import Path

import hypothesis
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relulab import RelulabError, Settings
from relulab.text import limits
from relulab.text.data.dataset import from_user_files

ROWS = [
    ("ham", "See you at the café, around six"),
    ("spam", 'Win £500 now; reply "YES" today'),
    ("ham", "I'll bring the long ladder"),
    ("spam", "Your parcel waits, pay a fee"),
    ("ham", "Running late again, sorry all"),
    ("spam", "Free tickets for the first caller"),
    ("ham", "Did the cat get fed"),
    ("spam", "Last chance to collect it"),
    ("ham", "Rain tomorrow so no match"),
    ("spam", "Text STOP to end these offers"),
]
EXPECTED = sorted((text, int(label == "spam")) for label, text in ROWS)
FLIPPED = [(text, label) for label, text in ROWS]


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def unquoted(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


def relabelled(negative, positive):
    return [(text, positive if label == "spam" else negative) for label, text in ROWS]


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(f"folder/{name}", member)
    return content.getvalue()


def read(content, test=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = {}
        for field, data in (("data", content), ("test_data", test)):
            if data is not None:
                paths[field] = Path(folder, f"{field}.csv")
                paths[field].write_bytes(data if isinstance(data, bytes) else data.encode())
        settings = Settings(**paths, **options)
        return from_user_files(settings.data, settings, lambda _: None)


def messages(dataset):
    return sorted(dataset.train + dataset.test)


HEADED = [("Category", "Message"), *ROWS]
SPILLED = [["v1", "v2", "", ""]] + [([label, *text.split(",")] + [""] * 2)[:4] for label, text in ROWS]
FORMS = {
    "header": delimited(HEADED),
    "no header": delimited(ROWS),
    "label last": delimited([("text", "label"), *FLIPPED]),
    "all quoted": delimited([("type", "text"), *ROWS], quoting=csv.QUOTE_ALL),
    "unknown header": delimited([("Art", "Nachricht"), *ROWS], ";"),
    "tabs without quoting": unquoted(ROWS),
    "commas without quoting": unquoted(ROWS, ","),
    "commas without quoting, label last": unquoted(FLIPPED, ","),
    "spilled cp1252": delimited(SPILLED).encode("cp1252"),
    "BOM": delimited(HEADED).encode("utf-8-sig"),
    "UTF-16": delimited(HEADED, "\t").encode("utf-16"),
    "title and empty rows": "Export, March\n\n" + delimited(HEADED).replace("\r\n", "\r\n,\r\n\r\n"),
    "letter case and spaces": delimited(
        [(f" {label.upper()} " if at % 3 else label, text) for at, (label, text) in enumerate(ROWS)]
    ),
    "0 and 1": unquoted(relabelled("0", "1")),
    "a column called spam": delimited([("text", "spam"), *relabelled("0.0", "1.0")]),
    "five columns": delimited(
        [("ID", "AUTHOR", "DATE", "CONTENT", "CLASS")]
        + [(f"z{at}", f"user {at}", f"2024-01-1{at}", *row) for at, row in enumerate(relabelled("0", "1"))]
    ),
    "two label columns": delimited(
        [("Mesaj", "Grup", "GrupAdi")]
        + [(text, 1 + (label == "Normal"), label) for text, label in relabelled("Normal", "Spam")],
        ";",
    ),
    "R's row names": delimited([HEADED[0], *((at, *row) for at, row in enumerate(ROWS))], "\t"),
    "JSON Lines": "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in relabelled(False, True)),
    "xlsx": workbook([("A title",), (), ("text", "label"), *relabelled(0, 1)]),
    "zip": zipped(readme="About this", SMSSpamCollection=unquoted(ROWS), **{".DS_Store": "x"}),
    "zipped xlsx": zipped(**{"a.xlsx": workbook(HEADED)}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form):
    assert messages(read(FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("write", "texts"),
    [
        (unquoted, ['"opens and never closes', "next\x85line", "mid\ufeffmark"]),
        (unquoted, ['"opens here', "in between", 'closes here"']),
        (delimited, ["two\nlines", "bare\rreturn", "coming?\nHam, I think", "İNDİRİM var", "今天天气很好"]),
    ],
)
def test_awkward_texts_arrive_unchanged(write, texts):
    plain = [(label, text.replace('"', "")) for label, text in ROWS]
    dataset = read(write([*plain, *(("ham", text) for text in texts)]))
    assert sorted(text for text, _ in messages(dataset)) == sorted([*(text for _, text in plain), *texts])


def test_a_number_in_a_workbook_is_a_message():
    assert ("645", 0) in messages(read(workbook([*HEADED, ("ham", 645)])))


def test_every_dropped_row_is_counted_with_its_reason():
    extra = [("ham", " "), ("ham", "did the  CAT get fed"), ("ham", "either way"), ("spam", "Either way"), HEADED[0]]
    dataset = read(delimited([*HEADED, *extra]))
    assert messages(dataset) == EXPECTED
    assert "15 rows" in dataset.notes[0] and "'Message'" in dataset.notes[1]
    assert "1 empty, 1 repeated header, 1 duplicate, 2 one text under both labels" in dataset.notes[-1]
    assert len(messages(read(delimited([*HEADED, *extra]), keep_duplicates=True))) == 13


def test_a_test_file_is_held_out_without_what_training_has():
    dataset = read(delimited(ROWS[:6]), delimited(ROWS[5:]))
    assert (len(dataset.train), len(dataset.test)) == (6, 4) and "1 in both files" in dataset.notes[-1]
    with pytest.raises(RelulabError, match=r"test_data\.csv: line 1 has the label '0'"):
        read(delimited(ROWS), delimited(relabelled("0", "1")))


THREE = delimited([("text", "label"), *((text, at % 3) for at, (_, text) in enumerate(ROWS))])


def test_flags_settle_what_is_unclear():
    assert read(THREE, positive_label=["1", " 2"]).class_names == ("class 0", "class 1 or class 2")
    assert read(delimited(relabelled("Routine", "Urgent")), positive_label=["URGENT"]).class_names == (
        "Routine",
        "Urgent",
    )
    beside = delimited(
        [("category", "text", "priority"), *((at // 5, *row) for at, row in enumerate(relabelled("low", "high")))]
    )
    assert messages(read(beside, positive_label=["high"])) == EXPECTED
    two_texts = delimited([("a", "b", "c"), *((text[::-1], text, label) for label, text in ROWS)])
    with pytest.raises(RelulabError, match=r"--text-column: 'a'.*'b'"):
        read(two_texts)
    assert messages(read(two_texts, text_column="B")) == messages(read(two_texts, text_column=2)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        (THREE, {}, r"'0'.*'1'.*'2'.*--positive-label"),
        (delimited(HEADED), {"positive_label": ["junk"]}, r"'junk'.*'ham'.*'spam'"),
        (delimited(HEADED), {"label_column": "kind"}, r"--label-column choose from 'Category', 'Message'"),
        (delimited([(text, label, at // 5) for at, (label, text) in enumerate(ROWS)]), {}, "--label-column"),
        (delimited(HEADED[:1] + ROWS[::2]), {}, "only one class"),
        (delimited(HEADED[:4]), {}, "Too few rows"),
        (delimited([*HEADED, ("", "who sent this")]), {}, "line 12 has no label"),
        (unquoted(ROWS) + "the rest of a message\n", {}, "line 11 holds only"),
        (delimited(HEADED) + 'ham,"opens\nspam,between\nham,closes"\n', {}, "quote on line 12"),
        (delimited(HEADED) + 'ham,"cut off in mid', {}, "line 12 has a quote"),
        ("<!DOCTYPE html>\n<html>a,b</html>", {}, "web page"),
        (delimited([("n/a", "Is this the right number"), *ROWS]), {}, r"'n/a' \(line 1\)"),
        (delimited([(1, *row) for row in ROWS]) + '1,ham,"opens\n2,spam,mid\n3,ham,closes"\n', {}, "quote on line 11"),
        (delimited(FLIPPED) + '"opens,ham\nmid,spam\ncloses",ham\n', {}, "quote on line 11"),
        (
            delimited([("Email", "Label", "Comment"), *((*row, "seen" * (row[1] == "ham")) for row in FLIPPED)]),
            {},
            "--text-column",
        ),
        (
            delimited([("type", "text", "fraud"), *((at // 5, *row) for at, row in enumerate(relabelled(0, 1)))]),
            {},
            "--label-column",
        ),
        ("", {}, "empty"),
        ("label,text\n", {}, "no rows"),
        ('{"text": "a", "label": 1}\n{"text": ', {}, "line 2"),
        ('{"text": {"0": "a", "1": "b"}, "label": {"0": 0, "1": 1}}', {}, "Save it as JSON Lines"),
        ('{"text": ["a", "b"], "label": [0, 1]}', {}, "Save it as JSON Lines"),
        (zipped(a=unquoted(ROWS), b=unquoted(ROWS)), {}, "2 tables"),
        (FORMS["xlsx"][:900], {}, "damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_error_names_the_cause(content, options, complaint):
    with pytest.raises(RelulabError, match=complaint):
        read(content, **options)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("FILE_BYTES", 100, FORMS["header"]),
        ("FILE_BYTES", 5000, zipped(a=FORMS["header"] * 100)),
        ("ROWS", 5, FORMS["header"]),
        ("ROWS", 5, FORMS["JSON Lines"]),
        ("MESSAGE_CHARACTERS", 20, FORMS["header"]),
    ],
    ids=["bytes", "unpacked", "rows", "json rows", "message"],
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(RelulabError, match="limit"):
        read(content)


@hypothesis.settings(max_examples=300)
@given(
    st.sampled_from(list(FORMS)),
    st.floats(0, 1),
    st.integers(0, 400),
    st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",,", b"\r"]),
)
def test_a_damaged_file_is_read_or_gives_one_of_our_errors(form, where, removed, inserted):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    at = int(where * len(content))
    try:
        assert {label for _, label in read(content[:at] + inserted + content[at + removed :]).test} == {0, 1}
    except RelulabError as error:
        assert str(error).startswith(("data.csv: ", "Too few rows"))
