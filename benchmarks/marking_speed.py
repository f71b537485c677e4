"""How marking grows from 80 to 800 students. Ten times the time would be in step with the class.

Each student misses half of their numbers, since those are the files that are held against everybody else's key.
It is the process's CPU time, from reading the key to the finished tables, without Python's start.
"""

import json
import random
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import report

from relulab.course import answer_key, hand_ins, mark_reports, marking
from relulab.course.answer_key import Answer, Entry
from relulab.course.sheets import Ticket

QUESTIONS = 6


def write_class(folder: Path, students: int) -> None:
    draw, entries = random.Random(0), []
    (folder / "in").mkdir(parents=True)
    for seed in range(students):
        ticket = Ticket(f"s{seed}", seed, "")
        answers = {f"q{at}": Answer("number", draw.uniform(-5, 5), 0.02) for at in range(QUESTIONS)}
        link = f"https://example.org/circles/?lesson=week&sheet={Ticket.write(ticket)}"
        entries.append(Entry(ticket, "week", link, answers | {"q_why": Answer("free")}))
        given = {name: f"{answer.right + at % 2:.2f}" for at, (name, answer) in enumerate(answers.items())}
        handed = {"relulab_homework": 1, "lesson": "week", "sheet": Ticket.write(ticket), "saved": "2027"}
        (folder / "in" / f"{seed}.json").write_text(json.dumps(handed | {"answers": given | {"q_why": "So. " * 50}}))
    (folder / answer_key.FILE).write_bytes(answer_key.written(entries, "secret"))


def seconds_to_mark(folder: Path) -> float:
    start = time.process_time()
    files, _ = hand_ins.collect(folder / "in", ())
    marks, _ = marking.mark(answer_key.read_key(folder / answer_key.FILE).entries, files)
    mark_reports.table(marks), mark_reports.summary(marks), mark_reports.reading_page(marks)
    assert all(each.mark == QUESTIONS // 2 for each in marks)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "80"), Path(scratch, "800")
        write_class(small, 80)
        write_class(large, 800)
        times = [(seconds_to_mark(large), seconds_to_mark(small)) for _ in range(7)]
    report("Marking 800 students, against 80", *map(median, zip(*times, strict=True)))


if __name__ == "__main__":
    main()
