"""The rows of CSV, TSV and Parquet files."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain, islice
from typing import IO, Any, TextIO

from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.entries import Entry, decoded, numbered_lines, table_record
from cdecr_hf.documents.errors import InputError, located, printable, shown
from cdecr_hf.documents.values import MAX_RECORD, check_distinct, parse_json

log = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_JSON_COLUMNS = ("mentions", "title_mentions", "sentences", "annotated")
# An address, a date or a sentence, which no column is named as.
_DATA = re.compile(r"https?://\S+|\d{4}-\d\d-\d\d\b.*|(\S+ ){4}.*\.", re.DOTALL)


def csv_entries(file: TextIO, name: str, columns: Columns, usual_delimiter: str) -> Iterator[Entry]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = (line for _, line in numbered_lines(file, name))
    head = list(islice(lines, _HEADER_WITHIN))
    if not "".join(head).strip():
        return
    skipped, delimiter = _find_header(head, columns, usual_delimiter + _DELIMITERS)
    with located(f"{name}, line {skipped + 1}"):
        cells = _cells(decoded(head[skipped]), delimiter)
        header = [cell.strip() for cell in cells]
        data = next(filter(_DATA.fullmatch, header), None)
        if data and columns.chosen.get("text", "text").lower() not in map(str.lower, header):
            raise InputError(
                f"there is no header: this line holds data, such as {shown(data)}; add a first line that names "
                'the columns, with "text" for the article'
            )
        check_distinct(filter(None, header), "column")
        columns.check_header(filter(None, header))
    if "".join(head[:skipped]).strip():
        log.warning("%s: the header is on line %d; the lines above it are not read", name, skipped + 1)
    # Spaces after the delimiter are part of the text, unless the header shows that they are the file's habit.
    padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    if padded:
        header = [cell.strip('"') for cell in header]
    rows = _rows(chain(head[skipped + 1 :], lines), name, skipped + 2, delimiter, padded, len(cells))
    for number, source, row in rows:
        if row is None or (any(map(str.strip, row)) and row != cells):
            yield Entry(f"{name}, line {number}", source, partial(_record, header, row))


def parquet_entries(file: IO[bytes], name: str, columns: Columns) -> Iterator[Entry]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file if file.seekable() else BytesIO(file.read()))
        with located(name):
            check_distinct(table.schema_arrow.names, "column")
            columns.check_header(table.schema_arrow.names)
        rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(batch_size=256))
        for number, row in enumerate(rows, 1):
            yield Entry(f"{name}, row {number}", row, partial(table_record, columns))
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"{name}: not a Parquet file that can be read ({printable(str(error))})") from None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter), [])


def _find_header(lines: list[str], columns: Columns, delimiters: str) -> tuple[int, str]:
    """The index and delimiter of the first line that names a text column and is wider than any title above it."""
    lone = None
    for n, line in enumerate(lines):
        for delimiter in sorted(delimiters, key=line.count, reverse=True):
            if any(map(columns.is_text, _cells(line, delimiter))):
                *above, width = (len(_cells(row.rstrip().rstrip(delimiter), delimiter)) for row in lines[: n + 1])
                if width > max([1, *above]):
                    return n, delimiter
                if not any(above):  # One cell: the header of a single column, or else a title such as "Story".
                    lone = lone or (n, delimiter)
    if lone:
        return lone
    first = next(n for n, line in enumerate(lines) if line.strip())
    return first, max(delimiters, key=lines[first].count)


def _rows(
    lines: Iterable[str], name: str, number: int, delimiter: str, padded: bool, width: int
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Each row's first line number, source and cells; the cells are None where its quotes make no sense."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=delimiter, skipinitialspace=padded, strict=True)
    while True:
        row: list[str] | None
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            row = None
        # Many TSV files quote nothing, and a text may well open with a quotation.
        if delimiter == "\t" and (row is None if len(taken) == 1 else _are_whole_rows(taken, width)):
            yield from ((n, line, line.rstrip("\r\n").split("\t")) for n, line in enumerate(taken, number))
        elif row is None and len(taken) > 1:  # There is no telling where the next row starts.
            raise InputError(f"{name}, line {number}: a quoted cell is not closed properly")
        else:
            yield number, "".join(taken), row
        number += len(taken)
        taken.clear()


def _are_whole_rows(lines: list[str], width: int) -> bool:
    return width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())


def _record(header: list[str], row: list[str] | None, source: str) -> dict[str, Any]:
    decoded(source)
    if row is None:
        raise InputError('a quoted cell is not closed properly; inside one, write " as ""')
    if any(header[len(row) :]) or any(map(str.strip, row[len(header) :])):
        raise InputError(
            f"the row has {len(row)} cells, but the header has {len(header)}; "
            "a cell that holds the delimiter or a line break must be in double quotes"
        )
    record: dict[str, Any] = {}
    for n, (column, cell) in enumerate(zip(header, row, strict=False), 1):
        if column.lower() in _JSON_COLUMNS:
            with located(f'column "{column}"'):
                record[column] = parse_json(cell) if cell.strip() else None
        elif column:
            record[column] = cell
        elif cell:
            record[f"column_{n}"] = cell
    return record
