"""A printable sheet for each student, and the answer key."""

from collections.abc import Sequence
from urllib.parse import urlencode

from relulab.kit import page
from relulab.kit.spreadsheet import to_csv
from relulab.text.analysis.homework import Assignment
from relulab.text.results.run import Run
from relulab.text.views import names, runs

_STYLE = """
body { max-width: 720px; margin: 28px auto; padding: 0 20px; background: white; }
.rl { font-size: 15px; } .rl li { margin-bottom: 64px; }
article { display: grid; gap: 14px; break-after: page; margin-bottom: 40px; }
article:last-child { break-after: auto; }"""


def link(site: str, task: Assignment) -> str:
    return f"{site}/sms/index.html?{urlencode({'message': task.message, 'seed': task.seed})}"


def _sheet(run: Run, number: int, task: Assignment, site: str) -> str:
    address, classes = page.verbatim(link(site, task)), names.classes(run.subject.class_names)
    questions = [
        f"Your link opens the workbench on the message {page.quoted(task.message)}. From its weights, work out neuron "
        f"{task.neuron}'s value on paper. The page shows the result, so it is your sum that counts.",
        f"What is the score, and so the class: {classes.positive} or {classes.negative}? Show your sum.",
        f"Set neuron {task.neuron} to zero. How many held-out messages change class?",
        f"What is the held-out cross-entropy with neuron {task.neuron} at zero, and at its training mean? "
        "Why do the two differ?",
        f"Untick the neuron, and type {page.quoted(task.disputed)}. What score and class does your network give it? "
        "Ask a classmate for theirs. Both networks learned from the same messages, so why might they differ?",
    ]
    parts = [
        f"<h1>relulab homework: sheet {number}</h1>",
        "<p>Name: ________________________________</p>",
        f'<p>Your network is <b>seed {task.seed}</b>. Open <a href="{address}">{address}</a> and check that the page '
        "says so. Numbers on the page are rounded, so your last digit may differ.</p>",
        f"<ol>{''.join(f'<li>{question}</li>' for question in questions)}</ol>",
        runs.credit(run) if run.settings.data is None else "",
    ]
    return f"<article>{''.join(parts)}</article>"


def _answers(run: Run, number: int, task: Assignment, site: str) -> dict[str, object]:
    classes = run.subject.class_names
    return {
        "student": number,
        "seed": task.seed,
        "link": link(site, task),
        "message": task.message,
        "neuron": task.neuron,
        "q1_activation": round(float(task.activation), 2),
        "q2_score": round(task.score, 2),
        "q2_class": classes[task.score > 0],
        "q3_changed": task.changed_at_zero,
        "q4_cross_entropy_zero": round(task.loss_at_zero, 4),
        "q4_cross_entropy_mean": round(task.loss_at_mean, 4),
        "q5_message": task.disputed,
        "q5_score": round(task.disputed_score, 2),
        "q5_class": classes[task.disputed_score > 0],
    }


def files(run: Run, tasks: Sequence[Assignment], site: str) -> dict[str, bytes]:
    def document(title: str, body: str) -> bytes:
        return page.document(title, f'<main class="rl" data-theme="light">{body}</main>', _STYLE).encode()

    sheets = {number: _sheet(run, number, task, site) for number, task in enumerate(tasks, 1)}
    key = [_answers(run, number, task, site) for number, task in enumerate(tasks, 1)]
    return {
        **{f"sheet-{number:03}.html": document(f"Homework sheet {number}", sheet) for number, sheet in sheets.items()},
        "all-sheets.html": document("Homework sheets", "".join(sheets.values())),
        "answer-key.csv": to_csv(list(key[0]), [list(row.values()) for row in key]),
    }
