"""`find_circuit`, and the circuit that it returns."""

import base64
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from relulab.kit import page, records
from relulab.kit.checks import whole_number
from relulab.kit.files import user_path, way_to
from relulab.kit.numbers import counted, fixed
from relulab.language.circuits import inputs, study
from relulab.language.circuits.evidence import evidence_of
from relulab.language.circuits.files import given_as
from relulab.language.circuits.record import KIND, Record, Settings
from relulab.language.views import circuit_diagram, circuit_report, circuit_words
from relulab.nets.models import Model
from relulab.nets.public import LanguageModel, inner, with_progress


def save(record: Record, model: Model, folder: Path) -> Path | None:
    """Returns where a different, earlier circuit in that folder has moved to."""
    if model.folder:
        record = replace(record, model=replace(record.model, folder=way_to(model.folder, folder) or ""))
    return records.save_record(folder, KIND, circuit_report.record_files(record))


class Circuit:
    """A circuit with its evidence. docs/circuits.md lists the fields."""

    def __init__(self, record: Record, model: Model) -> None:
        self._record, self._model = record, model
        self.edges = list(record.edges)
        self.search_pairs, self.held_out_pairs = list(record.search.pairs), list(record.held_out.pairs)
        self.evidence = evidence_of(record)
        self.faithfulness, self.verdict = self.evidence.faithfulness.value, self.evidence.verdict

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Whole or not at all, as `relulab circuit` does it."""
        save(self._record, self._model, path := user_path(folder))
        return path

    def svg(self, edges: int = circuit_diagram.AT_FIRST) -> str:
        """The diagram of so many of the strongest edges."""
        whole_number("The number of edges", edges, 1, inputs.MOST_EDGES)
        return circuit_diagram.as_svg(self._record, edges).decode()

    def __str__(self) -> str:
        return "\n".join(circuit_words.summary(self._record))

    def __repr__(self) -> str:
        return f"Circuit({counted(len(self.edges), 'edge')}, faithfulness {fixed(self.faithfulness)}, {self.verdict})"

    def _repr_html_(self) -> str:
        headline, reason = circuit_words.verdict(self._record)
        rows = [
            (each.title, page.escape(f"{each.answer}. {each.figures}"))
            for each in circuit_words.questions(self._record)
        ]
        picture = base64.b64encode(self.svg().encode()).decode()
        return (
            f"<p><b>{headline}</b> {page.escape(reason)} {circuit_words.CAVEAT}</p>{page.bare_table(rows)}"
            f'<img alt="The circuit\'s strongest edges" width="740" src="data:image/svg+xml;base64,{picture}">'
        )


def find_circuit(
    model: LanguageModel,
    pairs: Iterable[Sequence[Any]] | str | os.PathLike[str],
    edges: int | None = None,
    seed: int = 0,
) -> Circuit:
    """Find the edges of a model that carry a behaviour, and test them on pairs that the search never saw.

    `pairs` is a list of (clean, corrupted, right, wrong), a table of those, a behaviour's TOML file, or the name of a
    shipped behaviour. Half are held out. Without `edges`, the circuit is the smallest faithful one.
    """
    inside = inner(model)
    inputs.check_settings(Settings(edges, seed))
    settings = Settings(None if edges is None else int(edges), int(seed))
    steps = study.find.begin(inside, given_as(pairs), settings, inputs.USUAL_PAIRS)
    return Circuit(with_progress(study.find.title, steps), inside)
