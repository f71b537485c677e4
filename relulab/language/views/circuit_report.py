"""A circuit as files: one HTML page that needs nothing else, and the record with its table and its diagram."""

from relulab.kit import numbers, page
from relulab.language.circuits import record as saved
from relulab.language.circuits.record import Record
from relulab.language.circuits.scoring import STEPS
from relulab.language.views import circuit_diagram, circuit_evidence, circuit_parts
from relulab.language.views.circuit_words import arrow

HOW_TO_READ = (
    "The text enters at the bottom. A box is a head, named by its layer and number, or an MLP. A line is an edge: it "
    "carries what one part writes to a later part that reads it. A head reads through its query (q), key (k) and "
    "value (v). An edge's score estimates how much of the logit difference it carries, and a wider line has more."
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"  # the browser itself refuses any request
_PAGE_STYLE = """
body { max-width: 1060px; margin: 28px auto; padding: 0 20px; background: white; }
.rl h1 { white-space: normal; }
.rl-section { border-top: 1px solid var(--rl-line); margin-top: 14px; }
@media print { body { zoom: .68; max-width: none; margin: 0; } }"""


def record_files(record: Record) -> dict[str, bytes]:
    return {
        saved.RECORD_FILE: saved.as_json(record),
        saved.EDGES_FILE: saved.as_csv(record),
        saved.DIAGRAM_FILE: circuit_diagram.as_svg(record),
    }


def _diagrams(record: Record) -> str:
    edges, most = record.edges, min(len(record.edges), circuit_diagram.MOST_DRAWN)
    table = circuit_parts.edge_table(edges[:12], abs(edges[0].score))
    whole = page.folded(f"The diagram with {most} edges", circuit_diagram.diagram(record, most, width=960))
    return page.section(
        "diagram",
        "Which parts do it?",
        HOW_TO_READ,
        page.columns(circuit_diagram.diagram(record), table, widths=(7, 3)),
        whole if most > circuit_diagram.AT_FIRST else "",
    )


def _parts(record: Record) -> str:
    seen = {each.name: each for each in record.example.parts}
    names = [name for name in dict.fromkeys(edge.source for edge in record.edges) if name in seen]
    cards = [
        page.panel(circuit_parts.title_of(name), circuit_parts.part_seen(record, seen[name])) for name in names[:6]
    ]
    rows = [page.columns(*cards[first : first + 2], widths=(1, 1)) for first in range(0, len(cards), 2)]
    return page.section("parts", "What do the strongest parts do?", "", *rows) if rows else ""


def _provenance(record: Record) -> str:
    settings = record.settings
    size = "the smallest faithful circuit" if settings.edges is None else numbers.counted(settings.edges, "edge")
    facts = [
        ("Model", page.literal(f"{record.model.name}, revision {record.model.revision}")),
        ("Pairs", f"{len(record.search.pairs):,} for the search, and {len(record.held_out.pairs):,} held out"),
        ("Search", f"EAP-IG in {STEPS} steps, refined by running the circuit; {size}; seed {settings.seed}"),
        ("Written by", page.literal(f"relulab {record.relulab_version}")),
    ]
    edges = [
        (
            arrow(each),
            page.signed(each.score, 3),
            page.signed(each.cut.effect, 3) if each.cut else "",
            "yes" if each.found_again else "no",
        )
        for each in record.edges
    ]
    pairs = [
        (*map(page.literal, pair), name)
        for name, side in (("search", record.search), ("held out", record.held_out))
        for pair in side.pairs
    ]
    return page.section(
        "provenance",
        "How was it made?",
        "",
        page.table([], facts, "rl-prose rl-short"),
        page.folded("Every edge", page.table(["edge", "score", "true effect", "found again"], edges)),
        page.folded("Every pair", page.table(["clean", "corrupted", "right", "wrong", "used for"], pairs, "rl-prose")),
    )


def report_page(record: Record) -> str:
    title = f"{record.title}, in {record.model.name}"
    opening = page.stack(
        f"<h1>{page.escape(title)}</h1>",
        page.lead(page.escape(record.about)) if record.about else "",
        circuit_parts.pair(record.example.pair),
        circuit_evidence.verdict(record),
        circuit_evidence.notes(record),
    )
    evidence = page.section("evidence", "Can I trust it?", "", circuit_evidence.evidence(record))
    parts = opening + _diagrams(record) + evidence + _parts(record) + _provenance(record)
    head = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    return page.document(title, f'<main class="rl" data-theme="light">{parts}</main>', _PAGE_STYLE, head)
