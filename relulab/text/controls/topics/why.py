"""Why a message has its score, and what would flip it."""

from relulab.kit import controls, page
from relulab.text.analysis.flipping import fewest_words
from relulab.text.controls.scene import Scene
from relulab.text.controls.topics import bench
from relulab.text.views import credit, names

_PHRASES = "The model also counts phrases. A phrase's credit is shared equally among its words."


def message_row(scene: Scene) -> str:
    """The bench's message, for a topic that is about it."""
    score, classes = scene.subject.score(scene.text), scene.subject.class_names
    negative, positive = (names.coloured_class(classes, label) for label in (0, 1))
    colours = f"A word's colour is where it pushes: {positive} or {negative}. Plain words are not counted."
    answer = page.coloured(f"<b>{names.standing(names.classes(classes), scene.subject.gives, score)}</b>", score or -1)
    summary = page.named("score", f"Score <b>{page.score(score)}</b>: {answer}. {colours}")
    shown = page.panel(
        f'<div class="rl-fixed-height">{bench.marked_message(scene)}</div>', summary, bench.about_the_message(scene)
    )
    return page.columns(bench.message_controls(scene, rows=3), shown, widths=(1, 2))


def _flip(scene: Scene, removing: bool) -> str:
    subject = scene.subject
    change = fewest_words(subject.network, subject.vocabulary, scene.text, removing)
    sentence = credit.flip_note(subject.vocabulary, subject.class_names, subject.gives, change, removing)
    button = (
        controls.setter(f"Try {'removing' if removing else 'adding'}", {"message": change.message}) if change else ""
    )
    return page.named("flip-remove" if removing else "flip-add", page.note(page.stack(sentence, button)))


def words(scene: Scene) -> str:
    bars = credit.word_bars(scene.subject.vocabulary, scene.text, scene.word_credit, scene.subject.score(""))
    flips = page.panel(
        page.heading("What would flip it?"),
        _flip(scene, removing=True),
        _flip(scene, removing=False),
        page.small("The browser's Back button undoes a try."),
    )
    has_phrases = bool(scene.run.imported and scene.run.imported.vectorizer.ngram_range[1] > 1)
    onward = controls.setter("Which training messages taught it this?", {"topic": "sources"}, "primary")
    credits = page.panel(
        page.heading("Each word's credit"), page.named("credit-bars", bars), page.small(_PHRASES if has_phrases else "")
    )
    return page.stack(
        message_row(scene), page.columns(credits, page.stack(flips, "" if scene.run.imported else onward))
    )
