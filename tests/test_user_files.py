"""Files in the forms that people really save."""

import bz2
import csv
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unicodedata
import zipfile
from pathlib import Path

import hypothesis
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from relulab import RelulabError, Settings
from relulab.reader import limits
from relulab.reader.choices import Choices
from relulab.reader.reading import Survey, survey
from relulab.text.data.dataset import from_user_files

SAMPLES = Path(__file__).parent / "samples"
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


def sheet(rows, kind):
    content = io.BytesIO()
    if kind == "ods":
        pandas.DataFrame(rows).to_excel(content, engine="odf", header=False, index=False)
        return content.getvalue()
    cells = (book := xlwt.Workbook()).add_sheet("one")
    for down, row in enumerate(rows):
        for across, value in enumerate(row):
            cells.write(down, across, value)
    book.save(content)
    return content.getvalue()


def task(text, *choices, cancelled=False):
    annotation = {"result": [{"value": {"choices": [choice]}} for choice in choices], "was_cancelled": cancelled}
    return {"id": 1, "annotations": [annotation], "file_upload": "a1-items.csv", "data": {"text": text}, "meta": {}}


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(f"folder/{name}", member)
    return content.getvalue()


def repacked(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(**columns):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), content)
    return content.getvalue()


def tarred(text):
    content, member = io.BytesIO(), tarfile.TarInfo("a.csv")
    member.size = len(text.encode())
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def spoiled(content, at):
    return content[:at] + bytes(byte ^ 0x55 for byte in content[at : at + 12]) + content[at + 12 :]


def read_path(path, **options):
    return from_user_files(path, Settings(data=path, **options), lambda _: None)


def read(content, test=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = {}
        for field, data in (("data", content), ("test_data", test)):
            if data is not None:
                paths[field] = Path(folder, f"{field}.csv")
                paths[field].write_bytes(data if isinstance(data, bytes) else data.encode())
        settings = Settings(**paths, **options)
        return from_user_files(paths["data"], settings, lambda _: None)


def messages(dataset):
    return sorted(dataset.train + dataset.test)


HEADED = [("Category", "Message"), *ROWS]
SPILLED = [["v1", "v2", "", ""]] + [([label, *text.split(",")] + [""] * 2)[:4] for label, text in ROWS]
IN_FOLDERS = {f"{label}/{at}.txt": text + "\n" for at, (label, text) in enumerate(ROWS)}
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
    "zip with a packed copy": zipped(**{"a.csv": delimited(HEADED), "a.csv.gz": b"x"}),
    "LZMA zip": repacked({"a.csv": delimited(HEADED)}, zipfile.ZIP_LZMA),
    "bzip2 zip": repacked({"a.csv": delimited(HEADED)}, zipfile.ZIP_BZIP2),
    "gzip": gzip.compress(delimited(HEADED).encode(), mtime=0),
    "gzip in a zip": zipped(**{"a.csv.gz": gzip.compress(delimited(HEADED).encode(), mtime=0)}),
    "JSON list": json.dumps([{"label": [label], "text": text} for label, text in ROWS], indent=1),
    "JSON list of lists": json.dumps(HEADED),
    "class folders": zipped(**IN_FOLDERS, **{"README.txt": "About", "urls.txt": "x", "ham/.DS_Store": "x"}),
    "fastText": "".join(f"__label__{label} {text}\n" for label, text in ROWS),
    "fastText with tabs": "".join(f"__label__{label}\t{text}\n" for label, text in ROWS),
    "label and space": "".join(f"{label} {text}\r\n" for text, label in relabelled(0, 1)),
    "label and space, with a header": "label text\n" + unquoted(ROWS, " "),
    "a space before the quote": "label, text\n"
    + "".join(f"{label}, {delimited([[text]], quoting=csv.QUOTE_ALL)}" for label, text in ROWS),
    "R's write.table": '"type" "text"\n'
    + "".join(f'"{at}" "{label}" {json.dumps(text, ensure_ascii=False)}\n' for at, (label, text) in enumerate(ROWS)),
    "ods": sheet(HEADED, "ods"),
    "xls": sheet(HEADED, "xls"),
    "Label Studio": json.dumps([task(text, label) for label, text in ROWS]),
    "beside a nested object and a constant": json.dumps(
        [
            {
                "meta": {"about": f"a long note {at} with many more words than any message has"},
                "source": "one and the same long sentence in each and every row of the file",
                "kind": "a",
                "said": text,
                "verdict": label,
            }
            for at, (label, text) in enumerate(ROWS)
        ]
    ),
    "Parquet": parquet(text=[text for _, text in ROWS], label=[float(label == "spam") for label, _ in ROWS]),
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
        (unquoted(FLIPPED) + "the start of a message\nand its end\tham\n", {}, "line 11 holds only"),
        (delimited([("text", "label"), *relabelled("NA", "NA")]), {}, "no message has a label"),
        (unquoted(ROWS) + "the rest of a message\n", {}, "line 11 holds only"),
        (delimited(HEADED) + 'ham,"opens\nspam,between\nham,closes"\n', {}, "quote on line 12"),
        (delimited(HEADED) + 'ham,"cut off in mid', {}, "line 12 has a quote"),
        ("<!DOCTYPE html>\n<html>a,b</html>", {}, "web page"),
        (delimited([("odd", "Is this the right number"), *ROWS]), {}, r"'odd' \(line 1\)"),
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
        (spoiled(FORMS["LZMA zip"], 60), {}, "damaged or locked zip"),
        (spoiled(FORMS["bzip2 zip"], 60), {}, "damaged or locked zip"),
        (spoiled(FORMS["gzip"], 40), {}, "damaged gzip"),
        (FORMS["gzip"][:-20], {}, "damaged gzip"),
        (FORMS["Parquet"][:-20], {}, "damaged Parquet"),
        (FORMS["JSON list"][:-20], {}, "starts as a JSON list"),
        (json.dumps({"version": 1, "rows": [{"text": "a", "label": 0}]}), {}, "one JSON object, not a list"),
        (json.dumps({"version": 1, "rows": [{"text": "a", "label": 0}]}, indent=1), {}, "one JSON object, not a list"),
        (FORMS["fastText"] + "__label__ham __label__spam a b\n", {"positive_label": ["spam"]}, "line 11 has several"),
        (tarred(delimited(HEADED)), {}, "a tar archive"),
        (bz2.compress(b"a,b"), {}, "bzip2"),
        (repacked({"mimetype": "a", "META-INF/manifest.xml": "b"}), {}, "OpenDocument"),
        ('<?xml version="1.0"?><rows/>', {}, "it is XML"),
        (delimited(HEADED[3:6:2]).encode("utf-16-le"), {}, "--encoding utf-16-le"),
        ("Dear all\nwe meet at six\nbring food, or drink\nsee you\nBob\n", {}, "starts with 'Dear all'"),
        (repacked({"train/a.csv": "a", "train/b.csv": "b", "test/a.csv": "c"}), {}, "3 tables"),
        (
            repacked({f"{split}/{name}": text for split in ("test", "train") for name, text in IN_FOLDERS.items()}),
            {},
            "test/ham, test/spam, train/ham",
        ),
        (
            repacked(IN_FOLDERS | {"ham/x.txt": b"caf\xe9"}),
            {"encoding": "utf-8"},
            r"ham/x\.txt: line 1 is not utf-8.*--encoding",
        ),
        (delimited(HEADED), {"class_names": ("spam", "ham")}, "negative class first"),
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
        ("FILE_BYTES", 5000, gzip.compress(FORMS["header"].encode() * 100)),
        ("FILE_BYTES", 5000, parquet(text=["a long text " * 50] * 100, label=[0, 1] * 50)),
        ("ROWS", 5, FORMS["JSON list"]),
        ("ROWS", 5, FORMS["class folders"]),
        ("ROWS", 5, FORMS["Parquet"]),
        ("ROWS", 5, FORMS["fastText"]),
        ("ROWS", 5, FORMS["header"]),
        ("ROWS", 5, FORMS["JSON Lines"]),
        ("MESSAGE_CHARACTERS", 20, FORMS["header"]),
    ],
    ids=[
        "bytes",
        "unpacked",
        "gzip",
        "parquet",
        "list",
        "folders",
        "parquet rows",
        "fasttext",
        "rows",
        "json rows",
        "message",
    ],
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(RelulabError, match="limit"):
        read(content)


@hypothesis.settings(max_examples=300, deadline=None)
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


@pytest.mark.parametrize(
    ("name", "options", "a_positive"),
    [
        ("na_labels.csv", {"positive_label": ["Yes"]}, "win a free prize today"),
        ("blank_labels.csv", {"positive_label": ["Yes"]}, "win a free prize today"),
        ("doccano_unlabelled.jsonl", {}, "win a free prize today"),
        ("doccano_unlabelled.jsonl", {"positive_label": ["['spam']"]}, "win a free prize today"),
        ("hindi.csv", {}, "आज इनाम पाइए"),
        ("vietnamese_nfc.csv", {}, "nhận quà miễn phí"),
        ("cp1251.csv", {"encoding": "cp1251"}, "выиграй приз бесплатно"),
        ("cp1254.csv", {"encoding": "cp1254"}, "büyük fırsat şimdi"),
        ("hidden_sheet.xlsx", {}, "win a prize notes 11"),
        ("r_write_table.txt", {}, "win a free prize today"),
        ("table.csv.gz", {}, "free cash, reply to win"),
        ("array.json", {}, "free cash, reply to win"),
        ("folders.zip", {}, "free cash, reply to win"),
        ("fasttext.txt", {}, "free cash, reply to win"),
        ("space_label.txt", {}, "free cash, reply to win"),
        ("table.parquet", {}, "win a free £500 prize – it’s easy"),
    ],
)
def test_a_sample_gives_twelve_messages_and_six_positives(name, options, a_positive):
    found = messages(read_path(SAMPLES / name, **options))
    assert (len(found), sum(label for _, label in found)) == (12, 6)
    assert (a_positive, 1) in found


@pytest.mark.parametrize(
    ("name", "options", "count", "one"),
    [
        ("label_studio.json", {"positive_label": ["Positive"]}, 20, ("The kettle works well and looks lovely", 1)),
        ("quote_after_space.csv", {}, 40, ("claim a prize, friend 1", 1)),
        ("items.xls", {}, 20, None),
    ],
)
def test_a_larger_sample_is_half_positive(name, options, count, one):
    found = messages(read_path(SAMPLES / name, **options))
    assert (len(found), sum(label for _, label in found)) == (count, count / 2) and one in (None, *found)


def test_tasks_without_a_label_are_dropped_and_counted():
    tasks = [*(task(text, label) for label, text in ROWS), task("skipped", "spam", cancelled=True), task("not yet")]
    dataset = read(json.dumps([*tasks, {"annotations": [], "data": {"text": "nobody came"}}]))
    assert messages(dataset) == EXPECTED and "3 without a label" in dataset.notes[-1]


@pytest.mark.parametrize("several", ["[0 1]", "[0. 1.]", "['0' '1']", "[0, 1]", '["0","1"]', "(0, 1)", "[ 0 10]"])
def test_a_list_of_labels_is_one_however_it_is_printed(several):
    rows = [("text", "label"), *relabelled("[1]", "['0']")]
    assert messages(read(delimited(rows), positive_label=["0"])) == EXPECTED
    with pytest.raises(RelulabError, match="line 12 has several labels"):
        read(delimited([*rows, ("both at once", several)]), positive_label=["0"])


def test_a_nested_object_is_never_the_text_or_the_label():
    records = [{"id": f"a{at}", "data": {"text": text}, "label": label} for at, (label, text) in enumerate(ROWS)]
    for options, complaint in (({}, "not clear which column holds the text"), ({"text_column": "data"}, "nested")):
        with pytest.raises(RelulabError, match=complaint):
            read(json.dumps(records), **options)


def test_a_space_before_a_quote_in_only_some_rows():
    assert ("one, two", 0) in messages(read(delimited(HEADED) + 'ham, "one, two"\n'))
    assert ('He said, "no"', 0) in messages(read(unquoted([*ROWS, ("ham", 'He said, "no"')], ",")))


def test_messages_named_like_notes_are_kept_and_what_is_passed_over_is_counted():
    more = {"ham/license-renewal.txt": "renew it", "spam/readme-first.txt": "read me", "ham/README.md": "a", ".x": "b"}
    dataset = read(repacked(IN_FOLDERS | more))
    assert (
        messages(dataset) == sorted([*EXPECTED, ("renew it", 0), ("read me", 1)])
        and "2 passed over" in dataset.notes[0]
    )


CAPPED = """
import resource, sys
from relulab import cli
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
cli.main()
"""
PAST_A_LIMIT = {
    "short rows": lambda: gzip.compress(b"label,text\n" + b"1,a\n0,b\n" * 20_000_000, 1),
    "blank lines": lambda: gzip.compress(b"label,text\n1,a\n" + b"\n" * 150_000_000, 1),
    "one long line": lambda: gzip.compress(b"a," * 90_000_000, 1),
    "one row too many, with an emoji": lambda: gzip.compress(
        "label,text\n1,🎉\n".encode() + (b"0," + b"ab " * 60 + b"\n") * 1_000_000, 1
    ),
    "JSON Lines": lambda: b'{"text": "a", "label": 1}\n' * 1_000_001,
    "a JSON list": lambda: gzip.compress(b"[" + b'["a",1],' * 20_000_000 + b'["a",1]]', 1),
    "repeated rows of a sheet": lambda: repacked(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "content.xml": '<table><table-row table:number-rows-repeated="900000">'
            '<table-cell table:number-columns-repeated="900" office:value-type="float"/></table-row></table>',
        }
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
@pytest.mark.parametrize("form", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_within_a_gigabyte(form, tmp_path):
    (tmp_path / "big").write_bytes(PAST_A_LIMIT[form]())
    arguments = ["predict", "big"] if len(form) % 2 else ["train", "--data", "big"]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 1 and "limit of" in done.stderr and "Traceback" not in done.stderr


def test_composed_and_decomposed_samples_hold_the_same_messages():
    composed, decomposed = (messages(read_path(SAMPLES / f"vietnamese_{form}.csv")) for form in ("nfc", "nfd"))
    assert sorted((unicodedata.normalize("NFC", text), label) for text, label in decomposed) == composed


@pytest.mark.parametrize(
    ("name", "options", "complaint"),
    [
        ("stray_cell.xlsx", {}, "cell CQ1048576"),
        ("table_dump.xml", {}, "it is XML"),
        ("mail.mbox", {}, "a mailbox"),
        ("numpy_label_lists.csv", {"positive_label": ["0"]}, r"several labels, '\[0 1\]'"),
        ("many_labels.csv", {"positive_label": ["stool"]}, r"choose from 'stool_re\w+' [^']*'stool_re"),
        ("weka.arff", {}, "Weka ARFF"),
        ("lfs_pointer.tsv", {}, "Git LFS pointer"),
        ("not_found.csv", {}, "starts with '404: Not Found'"),
        ("utf8_one_bad_byte.csv", {"encoding": "utf-8"}, "line 3 is not utf-8"),
    ],
)
def test_a_sample_is_refused_with_its_real_cause(name, options, complaint):
    with pytest.raises(RelulabError, match=f"^{name}: .*{complaint}"):
        read_path(SAMPLES / name, **options)


@pytest.mark.parametrize(("name", "garbled"), [("utf8_one_bad_byte.csv", "'cafÃ©'"), ("cp1254.csv", "'öðle'")])
def test_text_that_is_not_utf8_gets_a_warning_that_shows_its_words(name, garbled):
    dataset = read_path(SAMPLES / name)
    (warning,) = (note for note in dataset.notes if note.startswith("Warning"))
    assert garbled in warning and "--encoding" in warning and len(messages(dataset)) == 12


def test_utf8_gets_no_warning_whatever_a_message_declares():
    dataset = read(delimited([*HEADED, ("spam", "Content-Type: text/html; charset=windows-1252")]))
    assert set(EXPECTED) < set(messages(dataset)) and not any("Warning" in note for note in dataset.notes)
    assert messages(read(FORMS["BOM"], encoding="utf-8")) == EXPECTED


def test_parquet_without_its_extra_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(RelulabError, match=r'Parquet.*pip install "\.\[parquet\]"'):
        read_path(SAMPLES / "table.parquet")


@pytest.mark.parametrize("spelling", ["NA", "n/a", "NULL", "nan", "[]", "#N/A", "", " "])
def test_rows_without_a_label_are_dropped_and_counted(spelling):
    dataset = read(delimited([*HEADED, (spelling, "nobody read this one"), (spelling, ROWS[1][1])]))
    assert messages(dataset) == EXPECTED and dataset.notes[-1].endswith("Dropped: 2 without a label.")


def test_missing_labels_in_other_places():
    assert "1 without a label" in read(delimited([("NA", "hello there"), *ROWS])).notes[-1]
    assert messages(read(FORMS["JSON Lines"] + '{"text": "a \\"NaN\\"", "label": NaN}\n')) == EXPECTED
    assert messages(read(FORMS["fastText"] + "nobody read this one\n")) == EXPECTED
    held_out = read(delimited(ROWS[:6]), delimited([*ROWS[6:], ("NA", "nobody read this one")]))
    assert len(held_out.test) == 4 and "1 without a label" in held_out.notes[-1]


def test_a_spelling_of_no_label_can_be_a_class():
    def with_header(rows):
        return delimited([("text", "label"), *rows])

    regions = with_header([*relabelled("EU", "NA"), ("from nowhere", "")])
    assert messages(read(regions, positive_label=["NA"])) == EXPECTED
    only_spam_marked = read(with_header(relabelled("", "spam")))
    assert messages(only_spam_marked) == EXPECTED and only_spam_marked.class_names == ("(blank)", "spam")
    assert messages(read(with_header(relabelled("NA", "EU")), positive_label=["EU"])) == EXPECTED
    with_none = with_header([*relabelled("ok", "rude"), ("no opinion", "none")])
    assert ("no opinion", 0) in messages(read(with_none, positive_label=["rude"]))


def test_a_space_separates_only_where_nothing_else_does():
    stars = unquoted([(label, text) for text, label in relabelled("1 star", "5 stars")], ",")
    assert messages(read(stars, positive_label=["5 stars"])) == EXPECTED
    all_with_commas = "".join(f"{label} {text} , {at}\n" for at, (text, label) in enumerate(relabelled(0, 1)))
    assert ("Did the cat get fed , 6", 0) in messages(read(all_with_commas))
    words = unquoted([(label, text) for text, label in relabelled("calm", "urgent")], " ")
    assert messages(read(words, positive_label=["urgent"])) == EXPECTED


def test_a_folder_is_read_like_its_zip_and_hashed_by_its_content(tmp_path):
    shutil.unpack_archive(SAMPLES / "folders.zip", tmp_path / "mail")
    shutil.copytree(tmp_path / "mail", tmp_path / "copy")
    (tmp_path / "copy" / ".DS_Store").write_text("x")
    folder, packed = read_path(tmp_path / "mail"), read_path(SAMPLES / "folders.zip")
    assert (folder.name, folder.train, folder.test) == ("mail", packed.train, packed.test)
    assert read_path(tmp_path / "copy").sha256 == folder.sha256
    (tmp_path / "copy" / "ham" / "0.txt").rename(tmp_path / "copy" / "spam" / "0.txt")
    assert read_path(tmp_path / "copy").sha256 != folder.sha256
    with pytest.raises(RelulabError, match="ham: it is a folder, but"):
        read_path(tmp_path / "mail" / "ham")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_can_be_saved(tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    (tmp_path / f"{odd}.csv").write_text(delimited(HEADED))
    shutil.unpack_archive(SAMPLES / "folders.zip", tmp_path / odd)
    (tmp_path / odd / "ham").rename(tmp_path / odd / odd)
    for path, name in ((tmp_path / f"{odd}.csv", "caf?.csv"), (tmp_path / odd, "caf?")):
        dataset = read_path(path)
        assert dataset.name == name and b"caf?" in "".join([*dataset.notes, *dataset.class_names]).encode()


def test_a_far_cell_does_no_harm_in_a_hidden_sheet_or_without_a_value():
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(HEADED))), io.BytesIO()
    book.active["ZZ900000"].font = openpyxl.styles.Font(bold=True)
    hidden = book.create_sheet("Old")
    hidden["A1"], hidden["ZZ900000"], hidden.sheet_state = "a", "b", "hidden"
    book.save(content)
    dataset = read(content.getvalue())
    assert messages(dataset) == EXPECTED and "hidden, so not read: 'Old'" in dataset.notes[0]


def test_class_names_replace_the_labels():
    dataset = read(FORMS["0 and 1"], class_names=("calm", "urgent"))
    assert dataset.class_names == ("calm", "urgent") and "(5 urgent)" in dataset.notes[-1]


def test_a_survey_offers_columns_and_labels(tmp_path):
    def surveyed(content, **options):
        (tmp_path / "a.csv").write_text(content)
        return survey(tmp_path / "a.csv", Choices(**options))

    assert surveyed(delimited([*HEADED, ("SPAM", "one more"), ("", "and another")])) == Survey(
        [("Category", "Category"), ("Message", "Message")], "Message", "Category", [("spam", 6), ("ham", 5)]
    )
    two_labels = delimited([(text, label, at // 7) for at, (label, text) in enumerate(ROWS)])
    numbered = [("1", "column 1"), ("2", "column 2"), ("3", "column 3")]
    assert surveyed(two_labels) == surveyed(two_labels, label_column="gone") == Survey(numbered, "1", None, [])
    assert surveyed(two_labels, label_column="3") == Survey(numbered, "1", "3", [("0", 7), ("1", 3)])
    assert surveyed("text,label\n") == Survey([("text", "text"), ("label", "label")], None, None, [])
    many = surveyed(delimited([("label", "text"), *((at, "some words") for at in range(60))]))
    assert len(many.labels) == 50
    with pytest.raises(RelulabError, match=r"a\.csv: it is a web page"):
        surveyed("<html>")


def test_the_corpus_needs_none_of_the_readers():
    readers = "{'bs4', 'python_calamine', 'pyarrow'}"
    check = f"import sys, relulab.text.data.dataset; sys.exit(bool({readers} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
