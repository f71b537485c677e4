"""Test data, and ways to tamper with a saved run that do not use the product's own code."""

import csv
import hashlib
import json
import random
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RESULTS = "example-results.json"
ACTIVATIONS = "interpretability-results-activations.json"
INTERPRETATION = "interpretability-results.json"
FILES = (RESULTS, ACTIVATIONS, INTERPRETATION)

HOSTILE_TEXTS = [
    "<b>claim</b> <script>alert(1)</script> &amp; <img src=http://127.0.0.1:9/a.png>",
    "# **prize** [a](http://127.0.0.1:9/b) `code` _x_ ||(x||)",
    "win $5_$10 and $x^2$",
    "http://127.0.0.1:9/picture.png",
    "İ claim 🎉 𝒳 two  spaces\nsecond line",
    "=1+1",
]


def ticket_rows(count=120, seed=0):
    """Made-up support tickets as (label, text). A third are urgent."""
    chooser = random.Random(seed)
    words = {
        "urgent": ["outage", "server", "down", "failing", "now", "customers", "blocked"],
        "routine": ["invoice", "thanks", "question", "server", "update", "later", "address"],
    }
    filler = [
        f"{first}{second}"
        for first in ("re", "un", "de", "pre")
        for second in ("set", "do", "fix", "load", "mark", "view", "form", "cord")
    ]
    labels = ["urgent" if number % 3 == 0 else "routine" for number in range(count)]
    return [
        (label, f"ticket {seed}{number} {' '.join(chooser.choices(words[label], k=4))} {chooser.choice(filler)}")
        for number, label in enumerate(labels)
    ]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_tickets(path, extra=(), **options):
    return write_csv(path, [("label", "text"), *ticket_rows(**options), *extra])


def read_json(path):
    return json.loads(path.read_bytes())


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if path.name != ".relulab.lock")
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


@contextmanager
def forging(folder):
    """Edit the three files' contents, and have the hashes brought up to date afterwards."""
    files = {name: read_json(folder / name) for name in FILES}
    yield files
    for name, key in ((RESULTS, "results"), (ACTIVATIONS, "activation_archive")):
        content = json.dumps(files[name]).encode()
        (folder / name).write_bytes(content)
        files[INTERPRETATION][key] = {"sha256": hashlib.sha256(content).hexdigest()}
    (folder / INTERPRETATION).write_bytes(json.dumps(files[INTERPRETATION]).encode())
