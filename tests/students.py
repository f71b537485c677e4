"""A student who takes a lesson without a browser, and what the lesson's file says that each step needs."""

import os
import re
from urllib.parse import parse_qsl

import pytest
from labs import Reader, text_of
from language_models import PYTHIA, real

from relulab.course import shelf, sitting, strip
from relulab.course.formulas import Setting
from relulab.course.guide import Guided

LESSONS = {lesson.name: lesson for lesson in shelf.shipped()}


@pytest.fixture
def as_in_a_browser(monkeypatch):
    """Only a browser runs a student's code."""
    for module in (sitting, strip):
        monkeypatch.setattr(module, "IN_BROWSER", True)


def student(lesson, step="", **options):
    """`step` is a number or a title."""
    titles = [each.title.text for each in lesson.steps]
    number = titles.index(step) + 1 if isinstance(step, str) and step else step
    guided = Guided(lesson.lab.made(), own=[] if lesson in shelf.shipped() else [lesson])
    return Reader(guided, f"lesson={lesson.name}{number and f'&lesson_step={number}'}", **options)


def said(reader):
    """From the verdict on an attempt to the strip's end."""
    return text_of(reader.html.split('id="lesson-said" role="status">')[1].split("</aside>")[0])


def in_the_strip(reader):
    return text_of(reader.html.split("</aside>")[0])


def in_the_lab(reader):
    return text_of(reader.html.split("</aside>")[1])


def needs_the_real_model(lesson):
    return lesson.lab.name == "language" or any("model=real" in step.link for step in lesson.steps)


def fetch_what_it_needs(lesson):
    """Skips the test where the model cannot be had."""
    if needs_the_real_model(lesson):
        model = real(PYTHIA)
        if lesson.name == "features" and not os.environ.get("RELULAB_FEATURES"):
            from relulab.language.features import supply
            from relulab.nets.public import inner

            supply.usual_study(inner(model))


def solving_keys(lab, step):
    return dict(parse_qsl(Setting(lab, "").at(step.fields["solution"]).link, keep_blank_values=True))


def wrong_answer(step, answer):
    others = (each for each in step.choices if each.casefold() != answer.casefold())
    return next(others, "987654" if re.fullmatch(r"[-−]?[\d.]+", answer) else "zzz")
