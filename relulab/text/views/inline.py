"""The public objects as a notebook shows them. Styles are inline, since Jupyter has no stylesheet of ours."""

from collections.abc import Iterable, Mapping, Sequence

from relulab.kit import numbers, page
from relulab.text.data.words import Vocabulary
from relulab.text.results.run import Run
from relulab.text.views import names, runs

_ORANGE, _BLUE = "232,124,30", "40,140,210"


def _table(rows: Iterable[Sequence[str]]) -> str:
    lines = (
        f'<tr><th style="text-align:left;padding-right:1em">{name}</th><td style="text-align:left">{value}</td></tr>'
        for name, value in rows
    )
    return f"<table>{''.join(lines)}</table>"


def run_html(run: Run) -> str:
    return f"<p><b>relulab run</b> {page.escape(run.archives.results.run_id)}</p>{_table(runs.facts(run).items())}"


def credit_html(vocabulary: Vocabulary, credit: Mapping[str, float]) -> str:
    strongest = max(map(abs, credit.values()), default=0) or 1

    def bar(value: float) -> str:
        colour, width = _ORANGE if value > 0 else _BLUE, 120 * abs(value) / strongest
        return f'<span style="display:inline-block;height:.8em;width:{width:.0f}px;background:rgb({colour})"></span>'

    rows = [
        (names.word(vocabulary, vocabulary.position[word], 40), f"{numbers.signed(value)} {bar(value)}")
        for word, value in credit.items()
    ]
    return _table(rows) if rows else "<p>The message has no counted word.</p>"
