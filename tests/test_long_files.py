"""A file that is read a stretch at a time gives the texts of one that is read whole."""

import csv
import io
import json

import pytest

from relulab.errors import DataError
from relulab.reader import stretches

TEXTS = [f'Text {number}, with {"a lone" if number % 7 else "two"} " mark' for number in range(900)]
LONGER = [f"{text}\nand a second line" if number % 3 else text for number, text in enumerate(TEXTS)]
LATE_ACCENT = [*TEXTS, "the café is closed"]


def as_csv(texts):
    csv.writer(content := io.StringIO()).writerows([("id", "text"), *enumerate(texts)])
    return content.getvalue()


FORMS = {
    "lines": (TEXTS, "\n".join(TEXTS).encode(), True),
    "csv": (LONGER, as_csv(LONGER).encode("utf-8-sig"), True),
    "json lines": (LONGER, "\n".join(json.dumps({"text": text}) for text in LONGER).encode(), True),
    "windows": (LATE_ACCENT, as_csv(LATE_ACCENT).encode("cp1252"), True),
    "json list": (TEXTS, json.dumps(TEXTS, separators=(",\n", ":")).encode(), False),
    "utf-16": (LONGER, as_csv(LONGER).encode("utf-16"), False),
}


@pytest.fixture
def sizes(monkeypatch):
    """Of all that the reader is given at once."""
    seen, read = [], stretches.read_texts

    def measured(source, **options):
        seen.append(len(source.content) if isinstance(source, tuple) else source.stat().st_size)
        return read(source, **options)

    monkeypatch.setattr(stretches, "STRETCH", 2000)
    monkeypatch.setattr(stretches, "read_texts", measured)
    return seen


@pytest.mark.parametrize("form", FORMS)
def test_the_texts_are_the_same_and_a_file_of_lines_is_never_held_whole(form, sizes, tmp_path):
    texts, content, is_cut = FORMS[form]
    (path := tmp_path / "texts").write_bytes(content)
    said = []
    assert list(stretches.each_text(path, said.append, None, None, False)) == texts
    assert said[0].startswith(f"Read {len(texts)} texts") and (max(sizes) < 5000) == is_cut
    assert any("café" in line for line in said) == (form == "windows")


def test_a_late_fault_is_named_by_its_line_in_the_whole_file(sizes, tmp_path):
    (path := tmp_path / "texts.csv").write_text(as_csv(TEXTS) + '900,"never" closed"\n901,"the, end"\n')
    with pytest.raises(DataError, match="line 902 has a quote"):
        list(stretches.each_text(path, print, None, None, False))
