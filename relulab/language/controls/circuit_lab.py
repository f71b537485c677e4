"""How the language lab answers about circuits."""

import io
import zipfile

from relulab.errors import RelulabError
from relulab.kit import records
from relulab.kit.frame import Topic, grouped
from relulab.kit.lab import Lab, Undoes
from relulab.kit.messages import Action
from relulab.language.circuits.record import EDGES_FILE, KIND, Record, as_csv
from relulab.language.controls import circuit_topics
from relulab.language.controls.circuit_scene import record_of, saved_folder, search_of
from relulab.language.controls.state import LanguageState
from relulab.language.views import circuit_report

TOPICS: list[Topic] = grouped(
    "Find the circuit",
    Topic(
        "circuit",
        "Which parts do it?",
        circuit_topics.diagram,
        "",
        "A <i>circuit</i> is the few parts of a model that produce a behaviour, and the <i>edges</i> by which one "
        "reads what another wrote. A head reads through its query (q), key (k) and value (v). An edge's <i>score</i> "
        "estimates how much of the logit difference it carries, and sets its width.",
    ),
    Topic(
        "evidence",
        "Is it the real thing?",
        circuit_topics.evidence,
        "",
        "A search always finds something. To test it, we <i>run the circuit</i>: its edges carry the clean text, and "
        "every other edge carries the corrupted one. The test uses <i>held-out</i> pairs, which the search never saw.",
    ),
)

_WHICH_CIRCUIT = ("circuit", "behaviour", "own", "edges", "pair_seed")


def _zipped(record: Record) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in records.with_list(KIND, circuit_report.record_files(record)).items():
            archive.writestr(name, file)
    return content.getvalue()


class CircuitLab(Lab[LanguageState]):
    undoes: Undoes = (([*_WHICH_CIRCUIT, "part", "cut"], ["part", "cut", "guess"]), (["predict"], ["guess"]))

    def settle(self, state: LanguageState, before: LanguageState | None) -> LanguageState:
        if state.circuit == "saved" and not saved_folder():
            state = self.refuse(state, "circuit", "No saved circuit is open here. Give its folder to relulab open.")
        return super().settle(state, before)

    def act(self, action: Action, state: LanguageState) -> LanguageState:
        if action.name not in ("find-circuit", "save-circuit"):
            return super().act(action, state)
        scene = self.scene(state)
        try:
            if action.name == "find-circuit":
                self.start(search_of(scene), action, state)
            elif action.value == "report":
                self.offer("circuit-report.html", circuit_report.report_page(record_of(scene)).encode())
            elif action.value == "edges":
                self.offer(EDGES_FILE, as_csv(record_of(scene)))
            else:
                self.offer("circuit.zip", _zipped(record_of(scene)))
        except RelulabError as error:
            self.notify(str(error))
        return state
