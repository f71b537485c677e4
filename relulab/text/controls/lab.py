"""How the SMS lab answers its reader."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from relulab.errors import RelulabError
from relulab.kit import controls, page
from relulab.kit.edits import Cell
from relulab.kit.frame import IN_BROWSER, Topic
from relulab.kit.gradual import UnfinishedError
from relulab.kit.lab import Action, Lab, quoted_for_python
from relulab.kit.numbers import counted
from relulab.kit.state import Text, spelled
from relulab.text.analysis.influence import retrain
from relulab.text.controls import models, new_run, privacy, settling, uploads
from relulab.text.controls.library import FIRST, FULL, Library
from relulab.text.controls.scene import Scene, donor_number
from relulab.text.controls.state import SmsState
from relulab.text.controls.topics import editing, header, learned
from relulab.text.controls.value import Bench, bench_of
from relulab.text.network.weights import Forward, forward
from relulab.text.results import derive, encoding, export, locations
from relulab.text.results.run import Run
from relulab.text.results.saving import run_name
from relulab.text.results.training import take_census
from relulab.text.views import census_map

_MOST_FRAMES = 40  # in one replay
_REPLAY_MILLISECONDS = 4000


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

    def __init__(self, topics: Sequence[Topic], own_forward: Forward, notebook_folder: Path | None = None) -> None:
        super().__init__("relulab", "", topics, Cell("forward", own_forward, forward))
        self.library = Library(*locations.lab_folders(notebook_folder))
        self._last_opened: tuple[str, str] | None = None  # a run's key and its edition

    def scene(self, state: SmsState) -> Scene:
        follows_edits = (state.topic or "workbench") in self.follows_edits
        return Scene(state, self.library, self.cell, follows_edits, self.narrow, self.play_button())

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
        if state.run == FULL:
            return super().from_link_call(state)
        on_its_own = settling.reset(state, "run")
        folder = self.library.folder(state.run)
        where = str(folder.absolute()) if folder and not IN_BROWSER else "FOLDER OF THE DOWNLOADED RUN"
        return f"from_link({quoted_for_python(self.link(on_its_own))}, run={quoted_for_python(where)})"

    def heading(self, scene: Scene) -> str:
        return header.heading(scene)

    def banner(self, scene: Scene) -> str:
        return header.banner(scene)

    def trouble(self, error: RelulabError, state: SmsState) -> str:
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
        if max(len(spelled(edited, name)) for name in ("edits", "donor_edits")) <= Text.longest:
            return edited
        self.notify("Those edits are too long for a link, so the message stays as it was.", box)
        return state

    def settle(self, state: SmsState, before: SmsState | None) -> SmsState:
        if not self.library.has(state.run):
            gone = " A run trained in the browser lasts until its page is closed or reloaded." if IN_BROWSER else ""
            self.notify(f"The link's run is not here, so this is the main one.{gone}", "run")
            state, before = replace(state, run=FIRST), state  # as if the reader had switched, which resets its keys
        if before:
            if (before.weights or before.edits) and state.run != before.run:
                self.notify("Your edits belong to the other run, so they are gone. The browser's Back restores them.")
            state = settling.with_consequences(state, before)
        try:
            self._notice_a_change_on_disk(state)
            privacy.prepare(self.scene(state))
        except (RelulabError, UnfinishedError):
            return state  # drawing the page meets the same, and shows it
        if state.word is not None:
            state = replace(state, word=settling.counted_word(self.scene(state), state.word))
        earlier = before if before and before.run == state.run else None
        with suppress(UnfinishedError):
            while misfit := next(settling.misfits(self.scene(state)), None):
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
            case "pick-seed" if scene.census:
                return replace(state, seed=census_map.seed_at(models.atlas_of(scene.census), action.point))
            case "play":
                return self._replay_training(scene)
            case "train-seed":
                self.start(f"Training seed {scene.seed}", models.train_seed(scene.run, scene.seed))
            case "census":
                self._take_census(scene.run, state)
            case "retrain":
                self._retrain(scene)
            case "preset":
                return new_run.with_preset(scene, action.value, self.notify)
            case "upload-data" | "upload-test-data":
                return self._take_upload(action, state)
            case "train":
                self.start("Training", new_run.train(scene), partial(self._open_new_run, state))
            case "download":
                self._download_part(scene, action.value)
        return state

    def _replay_training(self, scene: Scene) -> SmsState:
        first, *between, last = [epoch for epoch in models.epochs_of(scene.run) if epoch >= (scene.state.epoch or 0)]
        stride = 1 + len(between) // _MOST_FRAMES
        self.play("epoch", [*between[::stride], last], _REPLAY_MILLISECONDS // max(10, len(between) // stride))
        return replace(scene.state, epoch=first)

    def _take_census(self, run: Run, asked_in: SmsState) -> None:
        size = models.larger_census_size(run)
        self.start(
            f"Training {counted(size, 'seed')}",
            models.censuses.keeping((run, size), take_census(run, size)),
            lambda state, _: replace(state, census=size) if state.run == asked_in.run else state,
        )

    def _retrain(self, scene: Scene) -> None:
        chosen, _ = learned.strongest_pushers(scene)
        steps = retrain(scene.subject, scene.seed, scene.run.settings, chosen)
        self.start("Training again without them", models.retrainings.keeping((scene.run, scene.seed, chosen), steps))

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
            self.offer(f"{run_name(results)}.zip", encoding.zipped(scene.run.archives))
        elif part == "census":
            rows = derive.sweep_rows(scene.census) if scene.census else []
            self.offer("sweep.csv", export.sweep_csv(rows, results.vocabulary, results.settings.hidden))
        else:
            epoch = "" if scene.state.epoch is None else f"-epoch{scene.state.epoch}"
            is_edited = bool(scene.state.weights or scene.subject.edited_forward)
            self.offer(f"records-seed{scene.seed}{epoch}{'-edited' * is_edited}.csv", export.records_csv(scene.subject))


def without_notebook() -> SmsLab:
    return SmsLab([], forward)
