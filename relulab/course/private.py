"""A lesson as a site may carry it: with its homework's questions, and nothing that answers them."""

from dataclasses import replace

from relulab.course.formulas import formulas_in, names_in
from relulab.course.lessons import Lesson, Part, Written
from relulab.course.sheets import CLASS_FIGURE, form_of, known_choices


def without_answers(lesson: Lesson) -> Lesson:
    """It names what stays, so that a new kind of field cannot slip through."""
    if lesson.homework is None:
        return lesson
    head = _with_only(lesson.homework, "link", *_shown_variables(lesson, lesson.homework))
    return replace(lesson, homework=head, questions=list(map(_question, lesson.questions)))


def _with_only(part: Part, *names: str) -> Part:
    fields = {name: written for name, written in part.fields.items() if name in names}
    return Part(part.kind, part.title, part.prose, fields, choice_labels=part.choice_labels)


def _shown_variables(lesson: Lesson, head: Part) -> list[str]:
    """Those that a question or a link shows, and those that they rest on. The others serve only the answers."""
    needed, kept = set[str](), []
    for part in (head, *lesson.questions):
        for name in part.fields.keys() & {"link", "ask"}:
            needed = needed.union(*map(names_in, formulas_in(part.fields[name], is_link=name == "link")))
    for name in reversed(head.fields):
        if name.startswith("let ") and name.removeprefix("let ") in needed:
            needed |= names_in(head.fields[name])
            kept.append(name)
    return kept


def _question(question: Part) -> Part:
    """In place of the answer stands one of the same form, from which the sheet knows which box to show."""
    public, form = _with_only(question, "link", "ask", "choices", "start", "inputs"), form_of(question)
    if "answer" in question.fields:
        if form == "choice" and (choices := known_choices(question)):
            stand_in = "0" if question.choices else f"pick(0, {', '.join(map(repr, choices))})"
        else:
            stand_in = {"choice": CLASS_FIGURE, "word": "top_word"}.get(form, "0")
        public.fields["answer"] = Written(stand_in, question.title.where)
    return public
