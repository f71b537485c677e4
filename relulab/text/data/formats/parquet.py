"""Parquet, which needs the optional extra of that name."""

from collections.abc import Iterator
from typing import Any

from relulab.errors import DataError
from relulab.text.data.formats.rows import Row, Table, as_text, check_row_count, check_size, collect


def from_parquet(content: bytes) -> Table:
    try:
        import pyarrow  # type: ignore[import-untyped, import-not-found, unused-ignore]
        import pyarrow.parquet  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise DataError(
            'it is a Parquet file, which needs an extra. Run pip install ".[parquet]" in your clone of relulab, '
            "or save the messages as CSV."
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        check_row_count(file.metadata.num_rows)
        check_size(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
        rows, blank_lines = collect(enumerate(_cells(file), 1))
        header = Row(0, file.schema_arrow.names)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())
        raise DataError(f"it is a damaged Parquet file ({cause}). Save or download it again.") from None
    return Table([header, *rows] if rows else [], blank_lines, "Parquet", has_header=True, place="row {}".format)


def _cells(file: Any) -> Iterator[list[str]]:
    size = 0
    for batch in file.iter_batches(batch_size=1000):
        size += batch.nbytes  # a text that recurs is stored once, so the file's own figure can be far too low
        check_size(size)
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            # Some writers do not mark their strings as text.
            yield [value.decode(errors="replace") if isinstance(value, bytes) else as_text(value) for value in values]
