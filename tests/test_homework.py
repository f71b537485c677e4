import csv

from labs import Reader, lab_of, text_of
from support import snapshot

from relulab.kit.numbers import signed

CLASS_OF_80 = ("homework", "--students", 80, "--site", "https://example.org/ai/index.html", "--output", "sheets")


def test_each_student_gets_another_network_and_the_lab_gives_the_keys_answers(command, tmp_path):
    assert command(*CLASS_OF_80).status == 0
    with (tmp_path / "sheets" / "answer-key.csv").open(encoding="utf-8-sig") as file:
        key = list(csv.DictReader(file))
    assert (
        len({row["seed"] for row in key})
        == len({(row["q2_score"], row["q1_activation"], row["q5_score"]) for row in key})
        == 80
    )
    assert {row["q5_class"] for row in key} == {"spam", "non-spam"}

    lab = lab_of("notebook.py")
    for row in key[::8]:
        sheet = text_of((tmp_path / "sheets" / f"sheet-{int(row['student']):03}.html").read_text(encoding="utf-8"))
        assert row["link"] in sheet and row["q4_cross_entropy_zero"] not in sheet
        reader = Reader(lab, row["link"].removeprefix("https://example.org/ai/sms/?"))
        assert f"seed {row['seed']}." in reader.text and f"score {signed(float(row['q2_score']))}" in reader.text
        assert f"Neuron {row['neuron']} holds {float(row['q1_activation']):.2f}" in reader.html
        assert f"change class {int(row['q3_changed']):,} " in reader.set(neurons=row["neuron"]).text
        assert f"{float(row['q4_cross_entropy_zero']):.4f}" in reader.text
        assert f"{float(row['q4_cross_entropy_mean']):.4f}" in reader.set(method="mean").text
        assert f"score {signed(float(row['q5_score']))}" in reader.set(neurons=None, message=row["q5_message"]).text


def test_what_cannot_be_done_changes_nothing(command, tmp_path):
    assert command(*CLASS_OF_80).status == command(*CLASS_OF_80).status == 0
    before = snapshot(tmp_path)
    assert "already holds" in command(*CLASS_OF_80, "--students", 3).err
    assert "larger --sweep" in command(*CLASS_OF_80, "--students", 1000).err
    assert "front page" in command(*CLASS_OF_80, "--site", "javascript:alert(1)").err
    assert snapshot(tmp_path) == before
