"""The form that trains a new run, and the comparison of two runs."""

from relulab.errors import RelulabError
from relulab.kit import browser, controls, page
from relulab.kit.frame import when_ready
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import keys_of
from relulab.reader import limits
from relulab.reader.labels import are_shares
from relulab.text.controls import new_run, uploads
from relulab.text.controls.library import FIRST, KEPT, NOT_KEPT, TINY
from relulab.text.controls.scene import Scene
from relulab.text.views import runs

_TOKENIZERS = {"words": "words", "shapes": "words, punctuation and numbers' lengths"}


def _number(scene: Scene, name: str, placeholder: str = "") -> str:
    try:
        new_run.number(scene.form, name)
        error = ""
    except ValueError as wanted:
        error = f"Must be {wanted}."
    label = keys_of(scene.state)[f"new_{name}"].label
    return controls.box(
        f"new_{name}", label, new_run.field(scene.form, name), new_run.NUMBERS[name], placeholder, error
    )


def _about_the_upload(scene: Scene) -> str:
    state = scene.state
    encoding = controls.text(state, "new_encoding", placeholder="UTF-8 if it fits")
    try:
        found = uploads.survey(state.new_data, state.new_encoding, state.new_text_column, state.new_label_column)
    except RelulabError as error:
        return page.stack(page.note(page.literal(new_run.in_form_words(str(error))), True), page.toolbar(encoding))
    columns = dict(found.columns)
    labels = {at: f"{label[:60]} ({rows:,})" for at, (label, rows) in enumerate(found.labels)}
    if are_shares([label for label, _ in found.labels]) or state.new_label_threshold is not None:
        choice = page.small("The labels are points on a scale. Those at or above the threshold are detected.")
        choice += page.toolbar(controls.number(state, "new_label_threshold", placeholder="such as 0.5"))
    else:
        choice = page.small("Labels to detect. With none ticked, it looks for a label such as spam, 1 or yes.")
        choice += controls.checkboxes(state, "new_positive_label", labels)
    held_out = uploads.named(state.new_test_data)
    return page.stack(
        page.toolbar(
            controls.dropdown("new_text_column", "Text column", columns, found.text_column or ""),
            controls.dropdown("new_label_column", "Label column", columns, found.label_column or ""),
            encoding,
        ),
        choice if labels else "",
        page.row(
            f"Held out: {page.literal(held_out or 'a file that is gone')}",
            controls.setter("Remove", {"new_test_data": None}),
        )
        if state.new_test_data
        else controls.upload("upload-test-data", "Held-out file, if you have one", limits.FILE_BYTES),
    )


def _data(scene: Scene) -> str:
    state, own, source = scene.state, scene.run.settings.data, new_run.source(scene.form)
    options = ({"": f"{own}, as split in the open run"} if own else {}) | {new_run.CORPUS: "the SMS Spam Collection"}
    if new_run.is_upload(scene.form):
        options[source] = uploads.named(source) or "a file that is no longer here"
    forms = "CSV, text, JSON or zip" if IN_BROWSER else "CSV, text, xlsx, JSON or zip"
    upload = controls.upload("upload-data", f"or choose your own: {forms}", limits.FILE_BYTES)
    class_names = controls.text(
        state, "new_class_names", None, new_run.field(scene.form, "class_names"), "negative, positive"
    )
    splitting = [
        _number(scene, "test_fraction") if new_run.makes_a_split(scene.form) else "",
        controls.tick("new_keep_duplicates", "Keep duplicates", new_run.field(scene.form, "keep_duplicates"))
        if source
        else "",
        class_names if source != new_run.CORPUS else "",
    ]
    return page.panel(
        page.heading("The messages"),
        page.toolbar(controls.undoable(controls.dropdown("new_data", "Data", options, source)), upload),
        when_ready("upload", lambda: _about_the_upload(scene)) if new_run.is_upload(scene.form) else "",
        page.toolbar(*splitting),
        page.small(
            ("Your file is read here, and never leaves this browser. " if IN_BROWSER else "")
            + ("" if source == new_run.CORPUS else "The saved run will hold your messages in full.")
        ),
    )


def _model(scene: Scene) -> str:
    state, count = scene.state, new_run.field(scene.form, "count")
    words = page.wide(
        controls.text(state, "new_words", "Words, with commas between", new_run.field(scene.form, "words"))
    )
    return page.panel(
        page.row(
            page.heading("The model"),
            "Start from",
            controls.action("the three words", "preset", "default"),
            controls.action("the full preset", "preset", "full"),
        ),
        page.toolbar(
            controls.select(state, "new_count", {"words": "these words", "top": "the most telling words"}, value=count),
            words if count == "words" else _number(scene, "top_words"),
        ),
        page.toolbar(
            controls.select(state, "new_tokenizer", _TOKENIZERS, value=new_run.field(scene.form, "tokenizer")),
            *(_number(scene, name) for name in ("hidden", "epochs", "learning_rate", "batch_size", "seed")),
            _number(scene, "sweep", "automatic"),
        ),
    )


def _comparison(scene: Scene) -> str:
    state, library = scene.state, scene.library
    options = {key: words for key, words in library.choices().items() if key != state.run}
    chosen = ("" if state.run == FIRST else FIRST) if state.compare is None else state.compare
    picker = controls.dropdown(
        "compare", "Compare with", {"": "no other run", **options}, chosen if chosen in options else ""
    )
    if chosen not in options:
        return page.stack(picker, runs.results_table({"this run": scene.run}))
    try:
        return page.stack(picker, runs.comparison(scene.run, library.open(chosen)))
    except RelulabError as error:
        problem = page.note(
            f"<b>The other run cannot be verified.</b> This one is sound. {page.literal(str(error))}", True
        )
        return page.stack(picker, page.named("comparison", problem), runs.results_table({"this run": scene.run}))


def _deleting(scene: Scene) -> str:
    key = scene.state.run
    if not scene.library.can_forget(key):
        return ""
    warning = "This cannot be undone. Unless you have downloaded the run, this browser has the only copy."
    question = page.note(page.stack(warning, controls.action("Delete it for good", "forget", key)), warning=True)
    # The name makes it a new element for each run, so that it never stands open for the next one.
    return page.named(f"deleting-{key}", page.folded("Delete it from this browser", question))


def open_run(scene: Scene) -> str:
    run = scene.run
    return page.panel(
        page.heading("The open run"),
        _comparison(scene),
        page.folded(
            "Its data, and what the import checked" if run.imported else "Its data, and the command that trains it",
            runs.notes(run.archives.results.dataset.notes) + runs.command(run),
        ),
        page.row(controls.action("Download this run", "download", "run")),
        _deleting(scene),
        controls.upload("open-run", "Open a run that was downloaded", limits.FILE_BYTES),
    )


def imported_run(scene: Scene) -> str:
    onward = page.stack(
        "relulab did not train this model, so it cannot train it again. The form starts from another run.",
        page.row(controls.setter("Open the three-word model and its form", {"run": TINY})),
    )
    return page.columns(open_run(scene), page.note(onward), widths=(3, 2))


def form(scene: Scene) -> str:
    how = (
        f"The run goes on the bench. {KEPT if browser.keeps_files() else NOT_KEPT}"
        if IN_BROWSER
        else "It is saved under <code>runs/</code>, and goes on the bench."
    )
    send = page.row(controls.action("Train and open", "train", look="primary"), page.small(how))
    return page.columns(page.stack(_data(scene), _model(scene)), page.stack(send, open_run(scene)), widths=(3, 2))
