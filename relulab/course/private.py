"""A lesson as students may have it: with nothing that answers its homework."""

from dataclasses import replace

from relulab.course.formulas import formulas_in, names_in
from relulab.course.lessons import Lesson, Part, Written
from relulab.course.sheets import CLASS_FIGURE, form_of, known_choices


def without_answers(lesson: Lesson) -> Lesson:
    """For a site, which shows the questions. It names what stays, so that a new kind of field cannot slip through."""
    if lesson.homework is None:
        return lesson
    head = _with_only(lesson.homework, "link", *_shown_variables(lesson, lesson.homework))
    return replace(lesson, homework=head, questions=list(map(_question, lesson.questions)))


def text_without_homework(text: str, lesson: Lesson) -> str:
    """The lesson's file, for students to have beside its exercises."""
    if lesson.homework is None:
        return text
    lines, start = text.splitlines(keepends=True), _line_of(lesson.homework)
    later = [line for part in (lesson.problem_set, lesson.ending) if part and (line := _line_of(part)) > start]
    return "".join([*lines[:start], *lines[min(later, default=len(lines)) :]])


def _line_of(part: Part) -> int:
    """Counted from 0."""
    return int(part.title.where.rpartition(" ")[2]) - 1


def _with_only(part: Part, *names: str) -> Part:
    fields = {name: written for name, written in part.fields.items() if name in names}
    return Part(part.kind, part.title, part.prose, fields, choice_labels=part.choice_labels)


def _shown_variables(lesson: Lesson, head: Part) -> list[str]:
    """Those that a question or a link shows, and those that they rest on. The others serve only the answers."""
    needed, kept = set[str](), []
    for part in (head, *lesson.questions):
        texts = [part.says("link"), *(part.fields["ask"].formulas if "ask" in part.fields else ())]
        formulas = (each for text in texts for each in formulas_in(part.title._replace(text=text, html="")))
        needed = needed.union(*map(names_in, formulas))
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
    if "within" in question.fields:
        public.fields["within"] = Written("0", question.title.where)
    return public
