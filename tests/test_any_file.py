"""Whatever the messages and the form, `train`, `predict` and the upload get exactly them, or a refusal with a cause."""

import gzip
import json

import hypothesis
import pytest
from hypothesis import strategies as st
from test_user_files import delimited, parquet, repacked, sheet, task, workbook

from relulab import RelulabError
from relulab.reader.choices import Choices
from relulab.reader.messages import SPAM_CLASSES
from relulab.reader.reading import read_for_training, read_new_messages
from relulab.text.controls import uploads

PIECES = [
    *["see", "you", "at", "win", "a", "free", "prize", "text", "label", "spam", "12", "£5", "é", "日本", "🎉"],
    *[",", ";", "|", '"', "'", "\\", "[", "{", "<b>", "No,"],
    "\t",
    "\n",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(lambda pieces: f"so {' '.join(pieces)} then")
TABLES = {
    "csv": lambda rows, mark: delimited(rows, mark).encode(),
    "csv from Excel": lambda rows, mark: delimited(rows, mark).encode("utf-8-sig"),
    "quoted UTF-16": lambda rows, mark: delimited(rows, mark, quoting=1).encode("utf-16"),
    "gzip": lambda rows, mark: gzip.compress(delimited(rows, mark).encode()),
    "zip": lambda rows, mark: repacked({"a.csv": delimited(rows, mark)}),
    "xlsx": lambda rows, _: workbook(rows),
    "xls": lambda rows, _: sheet(rows, "xls"),
}
RECORDS = {
    "JSON Lines": lambda pairs: "".join(
        json.dumps({"text": text, "label": label}) + "\n" for text, label in pairs
    ).encode(),
    "JSON": lambda pairs: json.dumps([{"label": label, "body": text} for text, label in pairs], indent=1).encode(),
    "Label Studio": lambda pairs: json.dumps([task(*pair) for pair in pairs], ensure_ascii=False).encode(),
    "Parquet": lambda pairs: parquet(text=[text for text, _ in pairs], label=[label for _, label in pairs]),
    "folders": lambda pairs: repacked({f"{label}/{at:02}.txt": text for at, (text, label) in enumerate(pairs)}),
    "ods": lambda pairs: sheet([("text", "label"), *pairs], "ods"),
    "fastText": lambda pairs: "".join(f"__label__{label} {text}\n" for text, label in pairs).encode(),
}


@pytest.mark.parametrize("form", [*TABLES, *RECORDS])
@hypothesis.settings(max_examples=40, phases=[hypothesis.Phase.generate])
@hypothesis.given(st.data())
def test_every_caller_gets_the_messages(form, data):
    texts = data.draw(st.lists(TEXTS, min_size=6, max_size=12, unique=True))
    if form in ("fastText", "ods"):  # one cannot hold these, and pandas writes them wrongly into the other
        texts = [text.replace("\n", "n").replace("\t", "t") for text in texts]
    names = data.draw(st.sampled_from([("ham", "spam"), ("0", "1"), ("No", "Yes")]))
    classes = [at % 2 for at in range(len(texts))]
    pairs, has_header = [(text, names[label]) for text, label in zip(texts, classes, strict=True)], True
    if form in RECORDS:
        content = RECORDS[form](pairs)
    else:
        has_header, order = data.draw(st.booleans()), data.draw(st.sampled_from([1, -1]))
        rows = [pair[::order] for pair in [("Message", "Label")] * has_header + pairs]
        rows.insert(data.draw(st.integers(1, 5)), data.draw(st.sampled_from([(), ("", "")])))
        title = data.draw(st.sampled_from([[], [("Export",), ()], [("Export, March; final",)]])) * has_header
        content = TABLES[form]([*title, *rows], data.draw(st.sampled_from(",;\t|")))
    source, expected = uploads.source(key := uploads.keep("mine", content)), sorted(zip(texts, classes, strict=True))
    try:
        trained = read_for_training(source, Choices())
        scored = read_new_messages(source, Choices(), SPAM_CLASSES)
    except RelulabError as error:  # only text that is cut from lines can be ambiguous
        assert form in list(TABLES)[:5] and any(cause in str(error) for cause in ("a quote on line", "--text-column"))
        assert not has_header or "a quote" in str(error)
        return
    assert sorted((text, int(label == names[1].lower())) for text, label in trained.messages) == expected
    assert sorted(pair for pair in zip(scored.texts, scored.labels, strict=True) if pair[0]) == expected
    assert dict(uploads.survey(key, "", "", "").labels) == {name: classes.count(at) for at, name in enumerate(names)}
