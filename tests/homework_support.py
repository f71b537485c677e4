"""What the tests of homework share."""

import csv
import json
from urllib.parse import parse_qs, urlsplit

SITE = ("--site", "https://example.org/ai/index.html", "--output", "sheets")
KEY = ("--key", "sheets/answer-key.csv")
IDS = ["0071", "=ann", "o'neil~2", "zoë@uni.example"]

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (501),Current Score
    Points Possible,,,,,10.00,(read only)
"A, Student",700,0100,login0,Group 1,,
"B, Student",701,0101,login1,Group 1,,
"C, Student",702,0102,login2,Group 1,,
"Student, Test",799,,5f3a9c,Group 1,,
"""
BLACKBOARD = """\ufeff"Last Name","First Name","Username","Student ID","Last Access","Availability"
"A","Student","login0","s100","2026-10-01 09:00:00","Yes"
"B","Student","b_login0","s101","2026-10-02 09:00:00","Yes"
"C","Student","login2","","2026-10-03 09:00:00","Yes"
"""
MOODLE = """\ufeffVorname,Nachname,ID-Nummer,E-Mail-Adresse,Gruppen
Student,A,s100,s100@example.org,
Student,B,,s101@example.org,
Student,C,s102,s102@example.org,
"""

CODE_QUESTION = """
## q_mean
ask: Write the mean of each row.

start:
```python
def row_means(table):
    return ...
```

solution:
```python
def row_means(table):
    return table.sum(axis=1) / table.shape[1]
```

inputs:
```python
for rows in (1, 3):
    row_means(rng.normal(size=(rows, 4)) + rng.randint(100))
```
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def lesson_with(homework, lab="circles", keys="link: step=0&updates=1"):
    return f"# Mine\n\nlab: {lab}\n\n## Look\nLook.\n\n# Homework\n\n{keys}\n{homework}\n"


def query_of(row):
    return urlsplit(row["link"]).query


def file_of(row, saved="2027-01-05T10:00:00+00:00", results=None, **changes):
    """What a student hands in who gives the answers of this row of the key, but for the changes."""
    keys = {name: value for name, (value,) in parse_qs(query_of(row)).items()}
    names = [rule.partition("=")[0] for rule in row["marking"].split()]
    answers = {name: row.get(name, "Because.") for name in names} | changes
    handed = {"relulab_homework": 1, "lesson": keys["lesson"], "sheet": keys["sheet"], "saved": saved}
    return json.dumps(handed | {"answers": answers} | ({"results": results} if results else {})).encode()


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
