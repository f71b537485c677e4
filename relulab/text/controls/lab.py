"""How the SMS lab answers its reader."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from relulab.errors import RelulabError
from relulab.kit import browser, controls, page
from relulab.kit.edits import Cell
from relulab.kit.frame import Topic
from relulab.kit.lab import Lab, quoted_for_python
from relulab.kit.messages import Action
from relulab.kit.process import IN_BROWSER
from relulab.kit.state import Text, spelled
from relulab.kit.tasks import if_ready
from relulab.text.controls import models, new_run, privacy, settling, uploads
from relulab.text.controls.library import FIRST, FULL, TINY, AbsentRunError, Library
from relulab.text.controls.scene import Scene, donor_number
from relulab.text.controls.state import SmsState
from relulab.text.controls.topics import editing, header, learned
from relulab.text.controls.value import Bench, bench_of
from relulab.text.network.weights import Forward, forward
from relulab.text.results import derive, encoding, export, locations, saving, training, zips
from relulab.text.results.run import Run
from relulab.text.views import census_map, runs


class SmsLab(Lab[SmsState]):
    name, state_type = "sms", SmsState
    follows_edits = ("workbench", "messages", "editor", "replay", "pair")
    topic_keys = (
        *follows_edits,
        "words",
        "sources",
        "ceiling",
        "neurons",
        "probes",
        "linear",
        "how",
        "census",
        "train",
    )
    shown_in_python = "message score activations after"
    cell = Cell("forward", forward)

    def __init__(
        self, topics: Sequence[Topic] = (), own_forward: Forward = forward, notebook_folder: Path | None = None
    ) -> None:
        super().__init__("relulab", "", topics, own_forward)
        self.library = Library(*locations.lab_folders(notebook_folder))
        self._last_opened: tuple[str, str] | None = None  # a run's key and its edition

    def scene(self, state: SmsState) -> Scene:
        follows_edits = (state.topic or "workbench") in self.follows_edits
        return Scene(state, self.library, self.cell, follows_edits, self.narrow, self.is_playing)

    def value(self, state: SmsState) -> Bench:
        return bench_of(replace(self.scene(state), follows_edits=True), self.link(state))

    def opened_on(self, run: Path | Run, workspace: Path) -> Self:
        if not isinstance(run, Path | Run):
            raise TypeError(f"`run` takes a folder or a Run, not a {type(run).__name__}.")
        self.library = Library(run, workspace)
        return self

    def edition(self, state: SmsState) -> str:
        results, _, interpretation = self.library.open(state.run).archives
        return f"{results.run_id} {interpretation.results.sha256}"

    def from_link_call(self, state: SmsState) -> str:
        state = settling.reset(state, "census", "compare", "theme", *settling.FORM_KEYS)  # not about the bench
        if state.run in (TINY, FULL):
            return super().from_link_call(state)
        on_its_own = settling.reset(state, "run", "recipe")
        folder = self.library.folder(state.run)
        where = str(folder.absolute()) if folder and not IN_BROWSER else "FOLDER OF THE DOWNLOADED RUN"
        return f"from_link({quoted_for_python(self.link(on_its_own))}, run={quoted_for_python(where)})"

    def heading(self, scene: Scene) -> str:
        return header.heading(scene)

    def banner(self, scene: Scene) -> str:
        return header.banner(scene)

    def trouble(self, error: RelulabError, state: SmsState) -> str:
        if isinstance(error, AbsentRunError) and state.recipe:
            train = controls.action("Train this run", "train-recipe", look="primary")
            other = controls.setter("Open the main run instead", {"run": None, "recipe": None})
            return page.named("absent", runs.absent(state.recipe, page.row(train, other)))
        cause = page.problem("This run cannot be verified, so none of its results are shown.", str(error))
        choices = page.toolbar(
            controls.action("Try again", "again", look="primary"), header.run_picker(self.scene(state))
        )
        return page.named("trouble", page.stack(cause, choices))

    def apply(self, state: SmsState, changes: Sequence[tuple[str, str | None]]) -> SmsState:
        for name, text in changes:
            if name.startswith(editing.BOX_PREFIX):
                state = self._with_weight(state, name, text or "")
            elif name == "message" and text is not None:
                state = self._with_message(state, text)
            elif name == "donor" and text is not None:
                state = self._with_donor(state, text)
            elif name == "example":
                state = super().apply(settling.reset(state, "message", "edits"), [(name, text)])
            else:
                state = super().apply(state, [(name, text)])
        return state

    def _with_weight(self, state: SmsState, box: str, text: str) -> SmsState:
        try:
            return editing.with_typed(self.scene(state), box, text)
        except ValueError as wanted:
            self.notify(f"A weight must be {wanted}. It stays as it was.", box)
            return state

    def _with_message(self, state: SmsState, text: str) -> SmsState:
        scene = self.scene(state)
        if text == scene.text:
            return state
        if private := privacy.message_by_number(scene, text):
            return self._if_it_fits_a_link(private, state, "message")
        return super().apply(state, [("message", text)])

    def _with_donor(self, state: SmsState, text: str) -> SmsState:
        scene = self.scene(state)
        if private := privacy.donor_by_number(scene, text):
            return self._if_it_fits_a_link(private, state, "donor")
        typed = super().apply(state, [("donor", text)])
        is_refused = typed.donor != text or (donor_number(text) or 0) >= scene.run.subject.message_count
        return typed if is_refused else settling.reset(typed, "donor_edits")

    def _if_it_fits_a_link(self, edited: SmsState, state: SmsState, box: str) -> SmsState:
        if max(len(spelled(edited, name)) for name in ("edits", "donor_edits")) <= Text().longest:
            return edited
        self.notify("Those edits are too long for a link, so the message stays as it was.", box)
        return state

    def settle(self, state: SmsState, before: SmsState | None) -> SmsState:
        if state.run == TINY and self.library.opens_on_tiny:
            state = replace(state, run=FIRST)  # one spelling for one page
        if not self.library.has(state.run) and state.recipe:
            if (same := self.library.with_settings(state.recipe)) is None:
                return state  # the page offers to train it
            state = replace(state, run=same)
        if before and not self.library.has(before.run):
            before = None  # the link's other choices were meant for the run that is now here
        if not self.library.has(state.run):
            self.notify(
                "The link's run is not here, so this is the main one. Ask its maker to download it for you.", "run"
            )
            state, before = replace(state, run=FIRST), state  # as if the reader had switched, which resets its keys
        for upload in (state.new_data, state.new_test_data):
            uploads.named(upload)  # so that the store keeps it while the reader is in another topic
        if before:
            if (before.weights or before.edits) and state.run != before.run:
                self.notify("Your edits belong to the other run, so they are gone. The browser's Back restores them.")
            state = settling.with_consequences(state, before)
        return if_ready(lambda: self._fitted_to_the_run(state, before)) or state

    def _first_misfit(self, state: SmsState) -> tuple[str, str] | None:
        return next(settling.misfits(self.scene(state)), None)

    def _fitted_to_the_run(self, state: SmsState, before: SmsState | None) -> SmsState:
        try:
            self._notice_a_change_on_disk(state)
            privacy.prepare(self.scene(state))
        except RelulabError:
            return state  # drawing the page meets the same, and shows it
        if state.word is not None:
            state = replace(state, word=settling.counted_word(self.scene(state), state.word))
        earlier = before if before and before.run == state.run else None
        while misfit := if_ready(partial(self._first_misfit, state)):
            name, why = misfit
            # The earlier value can stay, unless it is what no longer fits.
            can_go_back = earlier and spelled(earlier, name) != spelled(state, name)
            state = self.refuse(state, name, why, earlier if can_go_back else None)
        return settling.tidied(self.scene(state))

    def _notice_a_change_on_disk(self, state: SmsState) -> None:
        opened = state.run, self.edition(state)
        if self._last_opened and self._last_opened[0] == state.run and self._last_opened != opened:
            self.notify("This run's files changed on disk. The page now shows the new ones, verified again.", "run")
        self._last_opened = opened

    def act(self, action: Action, state: SmsState) -> SmsState:
        scene = self.scene(state)
        match action.name:
            case "train-seed" | "census" | "retrain" | "train" if scene.run.imported:
                self.notify("That needs relulab's own training, and this model was imported.")
            case "pick-seed" if scene.census:
                return replace(state, seed=census_map.seed_at(models.atlas_of(scene.census), action.point))
            case "train-seed":
                self.start(models.training_of.on(scene.run, scene.seed), action, state)
            case "census":
                self.start(training.take_census.on(scene.run, models.larger_census_size(scene.run)), action, state)
            case "retrain":
                chosen, _ = learned.strongest_pushers(scene)
                self.start(models.retraining_of.on(scene.run, scene.seed, chosen), action, state)
            case "preset":
                return new_run.with_preset(scene.form, action.value, self.notify)
            case "upload-data" | "upload-test-data":
                return self._take_upload(action, state)
            case "train":
                filled_in = SmsState(**{name: getattr(state, name) for name in settling.FORM_KEYS})
                self.start(new_run.train.on(scene.form._replace(state=filled_in)), action, state)
            case "train-recipe" if state.recipe:
                self.start(new_run.train_on_the_corpus.on(state.recipe, self.library), action, state)
            case "open-run":
                upload = uploads.keep(action.value, action.content)
                self.start(new_run.open_download.on(upload, self.library), action, state)
            case "forget":
                return self._forget_the_run(state, confirmed=action.value)
            case "download":
                self._download_part(scene, action.value)
        return state

    def _forget_the_run(self, state: SmsState, confirmed: str) -> SmsState:
        """Only the button under the warning names the run."""
        if confirmed != state.run or not self.library.can_forget(state.run):
            return state
        if place := self.library.folder(state.run):
            browser.delete(place)
        self.notify("The run is no longer kept in this browser.")
        return settling.with_consequences(replace(state, run=FIRST), state)

    def frames(self, state: SmsState) -> tuple[str, Sequence[int]]:
        return "epoch", models.epochs_of(self.scene(state).run)

    def finished(self, action: str, result: Any, asked_in: SmsState, state: SmsState) -> SmsState:
        if action == "census" and state.run == asked_in.run:
            return replace(state, census=models.larger_census_size(self.scene(state).run))
        if action == "train-recipe" and state.run == asked_in.run:
            self.notify(f"The link's run is on the bench. {result.remarks}")
            return replace(state, run=result.key, recipe=None)
        return self._open_new_run(asked_in, state, result) if action in ("train", "open-run") else state

    def _take_upload(self, action: Action, state: SmsState) -> SmsState:
        key = uploads.keep(action.value, action.content)
        return replace(state, new_data=key) if action.name == "upload-data" else replace(state, new_test_data=key)

    def _open_new_run(self, sent: SmsState, state: SmsState, trained: new_run.Trained) -> SmsState:
        """The form starts afresh, and the workbench opens, unless the reader has since done otherwise."""
        # Edits belong to the open run. So does a message of the reader's own data, in which they may be typing.
        if state.topic != sent.topic and (state.weights or self.scene(state).run.settings.data is not None):
            name = self.library.choices()[trained.key]
            self.notify(
                f"The new run is ready: choose “{name}” under “Run”. {trained.remarks}",
                "run",
                lambda now: now.run != trained.key,
            )
            return state
        self.notify(f"The new run is on the bench. {trained.remarks}")
        is_untouched = all(getattr(state, name) == getattr(sent, name) for name in settling.FORM_KEYS)
        if is_untouched:
            state = settling.reset(state, *settling.FORM_KEYS, *(["topic"] if state.topic == sent.topic else []))
        return replace(state, run=trained.key)

    def _download_part(self, scene: Scene, part: str) -> None:
        results = scene.run.archives.results
        if part == "run":
            self.offer(f"{saving.run_name(results)}.zip", zips.zipped(encoding.encode(scene.run.archives)))
        elif part == "census":
            rows = derive.sweep_rows(scene.census) if scene.census else []
            self.offer("sweep.csv", export.sweep_csv(rows, results.vocabulary, results.settings.hidden))
        else:
            epoch = "" if scene.state.epoch is None else f"-epoch{scene.state.epoch}"
            is_edited = bool(scene.state.weights or scene.subject.edited_forward)
            model = "imported" if scene.run.imported else f"seed{scene.seed}{epoch}"
            self.offer(f"records-{model}{'-edited' if is_edited else ''}.csv", export.records_csv(scene.subject))
