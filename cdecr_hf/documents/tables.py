"""Rows to CSV, TSV and Parquet files. `columns` maps each column's name to its Arrow type, such as "int64"."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

Rows = Iterable[Sequence[Any]]
_ROW_GROUP = 50_000


def write_csv(columns: Mapping[str, str], rows: Rows, file: TextIO, delimiter: str = ",") -> None:
    file.write("\ufeff")  # Without it, Excel does not take the file for UTF-8.
    file.write(delimiter.join(columns) + "\r\n")
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_inert, row) for row in rows)


def write_parquet(columns: Mapping[str, str], rows: Rows, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, rows = pa.schema(columns.items()), iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))


def _inert(cell: Any) -> Any:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    if isinstance(cell, str) and (cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))):
        return f"'{cell}"
    return cell
