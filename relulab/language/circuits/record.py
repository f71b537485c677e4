"""A circuit as it is saved. It holds what was measured, pair by pair, and `evidence.py` derives all else from that."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from relulab.errors import ArchiveError
from relulab.kit import records
from relulab.kit.spreadsheet import to_csv
from relulab.language.behaviours import Texts
from relulab.nets.loading import where_it_is

KIND, FORMAT_VERSION = "circuit", 1
RECORD_FILE, EDGES_FILE, DIAGRAM_FILE = "circuit.json", "edges.csv", "diagram.svg"
SHIPPED_FOLDER = Path(__file__).with_name("shipped")

_NUMBER = "(0|[1-9][0-9]{0,2})"
Source = Annotated[str, Meta(pattern=rf"^(input|{_NUMBER}\.{_NUMBER}|mlp {_NUMBER})\Z")]
Target = Annotated[str, Meta(pattern=rf"^(logits|{_NUMBER}\.{_NUMBER} [qkv]|mlp {_NUMBER})\Z")]
Leads = Annotated[tuple[float, ...], Meta(min_length=1)]  # for each pair: the right answer's logit less the wrong one's
_Count = Annotated[int, Meta(ge=1, le=999)]


class Cut(Struct, frozen=True):
    """What it does to corrupt one edge, on the search's pairs."""

    effect: float  # how far the whole model's mean lead falls, which is what the edge's score estimates
    faithfulness: float  # of the circuit without the edge


class Edge(Struct, frozen=True, omit_defaults=True):
    source: Source
    target: Target
    score: float
    found_again: bool  # by a search on the held-out pairs
    cut: Cut | None = None


class Side(Struct, frozen=True):
    pairs: tuple[Texts, ...]
    clean: Leads
    corrupted: Leads
    circuit: Leads


class Size(Struct, frozen=True):
    edges: Annotated[int, Meta(ge=1)]
    leads: Leads


class Controls(Struct, frozen=True):
    """Other circuits, on the held-out pairs."""

    without: Leads  # only the circuit is corrupted
    by_score_alone: Leads
    random: Annotated[tuple[Leads, ...], Meta(min_length=1)]
    sizes: Annotated[tuple[Size, ...], Meta(min_length=1)]  # on the search's way down, the smallest first


class PartSeen(Struct, frozen=True):
    """A head or an MLP of the whole model on the example, at the place where it matters most to the circuit."""

    name: Source
    place: Annotated[int, Meta(ge=0)]
    looks: tuple[float, ...]  # a head's attention to each place up to there, on the clean text
    looks_when_corrupted: tuple[float, ...]
    raises: tuple[str, ...]  # the tokens that its clean output favours most, against its corrupted output
    lowers: tuple[str, ...]


class Example(Struct, frozen=True):
    pair: Texts
    clean: tuple[str, ...]  # tokens, for people to read
    corrupted: tuple[str, ...]
    parts: tuple[PartSeen, ...]


class ModelUsed(Struct, frozen=True, omit_defaults=True):
    name: str
    revision: str
    layers: _Count
    heads: _Count
    edges: int
    folder: str = ""  # the way from the record's folder to a model that is not from the Hub


class Settings(Struct, frozen=True):
    edges: int | None = None  # None asks for the smallest circuit that is faithful
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    cuts: int = 0  # so many of the strongest edges are cut, one at a time


class Record(Struct, frozen=True):
    format_version: int
    relulab_version: str
    title: str
    about: str
    notes: tuple[str, ...]  # on pairs that were left out
    model: ModelUsed
    settings: Settings
    edges: Annotated[tuple[Edge, ...], Meta(min_length=1)]  # the strongest first
    search: Side
    held_out: Side
    controls: Controls
    example: Example

    def __post_init__(self) -> None:
        controls, example = self.controls, self.example
        others = controls.without, controls.by_score_alone, *controls.random, *(size.leads for size in controls.sizes)
        for side, more in ((self.search, ()), (self.held_out, others)):
            if any(len(leads) != len(side.pairs) for leads in (side.clean, side.corrupted, side.circuit, *more)):
                raise ValueError("it does not have one lead for each pair")
            if sum(side.clean) <= sum(side.corrupted):
                raise ValueError("its leads have no gap")
        if len(example.clean) != len(example.corrupted) or any(
            each.place >= len(example.clean) or len(looks) not in (0, each.place + 1)
            for each in example.parts
            for looks in (each.looks, each.looks_when_corrupted)
        ):
            raise ValueError("its example does not fit its tokens")

    def edge(self, source: str, target: str) -> Edge | None:
        return next((edge for edge in self.edges if (edge.source, edge.target) == (source, target)), None)


class _Versioned(Struct):
    format_version: int


def as_json(record: Record) -> bytes:
    """A line for each field, so that a person can find their way in it."""
    lines = (
        b'"%s": %s' % (name.encode(), msgspec.json.encode(getattr(record, name))) for name in Record.__struct_fields__
    )
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def as_csv(record: Record) -> bytes:
    rows = (
        (edge.source, edge.target, edge.score, "yes" if edge.found_again else "no", edge.cut.effect if edge.cut else "")
        for edge in record.edges
    )
    return to_csv(["source", "target", "score", "found_again", "true_effect"], rows, for_excel=False)


def from_json(content: bytes, place: str) -> Record:
    try:
        if (version := msgspec.json.decode(content, type=_Versioned).format_version) > FORMAT_VERSION:
            raise ArchiveError(f"The circuit in {place} has format {version}, of a newer relulab. Upgrade relulab.")
        return msgspec.json.decode(content, type=Record)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise ArchiveError(f"{RECORD_FILE} in {place} is damaged ({error}). Find the circuit again.") from None


def holds(folder: Path) -> bool:
    return records.kind_in(folder) == KIND


def read(folder: Path) -> Record:
    """It checks the hashes, and runs no model."""
    return from_json(records.read_record(folder, KIND).get(RECORD_FILE, b""), str(folder))


def shipped() -> Record:
    """GPT-2's circuit for the indirect object."""
    files = records.checked(KIND, lambda name: (SHIPPED_FOLDER / name).read_bytes(), "relulab's own files")
    return from_json(files[RECORD_FILE], "relulab's own files")


def model_of(folder: Path) -> str:
    """The name or the folder by which to load a saved circuit's model."""
    model = read(folder).model
    place = str((folder.resolve() / model.folder).resolve()) if model.folder else None
    return where_it_is(model.name, model.revision, place)
