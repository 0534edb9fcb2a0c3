"""From paths to their entries: folders, endings, and the ids that files' names give."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.decoding import check_encoding, file_name, opened, opened_bytes
from cdecr_hf.documents.endings import ending_of
from cdecr_hf.documents.entries import Entry, Source
from cdecr_hf.documents.errors import InputError, printable, shown
from cdecr_hf.documents.json_files import json_entries
from cdecr_hf.documents.table_files import csv_entries, parquet_entries
from cdecr_hf.documents.text_files import text_record
from cdecr_hf.documents.values import MAX_TEXT

log = logging.getLogger(__name__)

INPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "txt")
_FORMAT_OF = {f".{name}": name for name in INPUT_FORMATS} | {".ndjson": "jsonl", ".md": "txt", ".pq": "parquet"}
_ADVICE = {
    ending: advice
    for endings, advice in {
        ".xlsx .xlsm .xls .ods .numbers": "spreadsheets are not read; save the sheet as CSV (UTF-8)",
        ".docx .doc .odt .rtf .pages": "word-processor files are not read; save each article as plain text (.txt)",
        ".pdf": "PDF files are not read; extract each article's text to a .txt file, with pdftotext for example",
        ".html .htm .xhtml .mhtml": "web pages are not read; extract each article's text to a .txt file, with "
        "trafilatura for example",
        ".zip .tar .tgz .7z .bz2 .xz .zst": "this archive is not read; unpack it first",
    }.items()
    for ending in endings.split()
}


@dataclass(slots=True)
class _File:
    """A file to read. If its name is to serve as an id, that id is the last `id_parts` parts of `absolute`."""

    path: Path | None
    format: str
    absolute: Path = Path()
    id_parts: int = 0

    @property
    def id(self) -> str:
        return Path(*self.absolute.parts[-self.id_parts :]).as_posix()


def file_sources(
    paths: Iterable[str | Path], columns: Columns, encoding: str, input_format: str | None
) -> list[Source]:
    """A source for each file, folder or "-". A path that cannot be read is refused before any is read."""
    check_encoding(encoding)
    if input_format not in (None, *INPUT_FORMATS):
        raise InputError(f"the input format must be one of {', '.join(INPUT_FORMATS)}, not {shown(input_format)}")
    groups = [_files(path, input_format) for path in paths]
    _make_ids_distinct([file for files in groups for file in files if file.id_parts])
    return [
        Source(partial(_all_entries, files, columns, encoding), all(f.path and f.path.is_file() for f in files))
        for files in groups
    ]


def _files(given: str | Path, input_format: str | None) -> list[_File]:
    if given == "-":
        return [_File(None, input_format or "jsonl")]
    path, name = Path(given), printable(str(given))
    if not name or not path.exists():
        raise InputError(f"{name}: no such file or folder")
    if path.is_dir():
        return _folder_files(path)
    kind = input_format or _format(path) or (None if path.is_file() else "jsonl")
    if kind is None:
        unknown = f"the ending is none of {', '.join(_FORMAT_OF)}; if it holds one of these, give --input-format"
        raise InputError(f"{name}: {_ADVICE.get(ending_of(path), unknown)}")
    return [_File(path, kind, path.parent.resolve() / path.name, int(kind == "txt"))]


def _format(path: Path) -> str | None:
    return _FORMAT_OF.get(ending_of(path))


def _folder_files(folder: Path) -> list[_File]:
    """The folder's text files or, if it has none but a README, its .json files."""
    name, paths = printable(str(folder)), list(_walk(folder, set()))
    formats = {_format(path) for path in paths if path.stem.upper() not in ("README", "LICENSE")}
    kind = "json" if "json" in formats and "txt" not in formats else "txt"
    if others := [path for path in paths if _format(path) != kind]:
        example = printable(str(others[0]))
        if len(others) == len(paths):
            advice = _ADVICE.get(ending_of(others[0]), "name such files singly")
            raise InputError(f"{name}: the folder has no .txt or .md file, and no .json; it has {example}: {advice}")
        read = ".json" if kind == "json" else ".txt and .md"
        log.warning("%s: only %s files are read; %d left out, such as %s", name, read, len(others), example)
    root, inner = folder.resolve(), (path.relative_to(folder) for path in paths if _format(path) == kind)
    return [_File(folder / path, kind, root / path, len(path.parts)) for path in inner]


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """The files that are not hidden, in order of name. Links are followed, but no folder is read twice."""
    if folder.resolve() not in visited:
        visited.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if not path.name.startswith("."):
                yield from _walk(path, visited) if path.is_dir() else [path]


def _make_ids_distinct(files: Sequence[_File]) -> None:
    """Different files of one name take in their folders' names, until their ids differ."""
    while True:
        counts = Counter(name for name, _ in {(file.id, file.absolute) for file in files})
        if not (clashing := [file for file in files if counts[file.id] > 1]):
            return
        for file in clashing:
            file.id_parts += 1


def _all_entries(files: Iterable[_File], columns: Columns, encoding: str) -> Iterator[Entry]:
    for file in files:
        entries = _entries(file, columns, encoding)
        first = list(islice(entries, 2 if file.id_parts else 0))
        if len(first) == 1:  # A file's name is the id of its only record.
            first = [first[0]._replace(id=file.id, file=file.absolute.as_posix())]
        yield from chain(first, entries)


def _entries(file: _File, columns: Columns, encoding: str) -> Iterator[Entry]:
    name = file_name(file.path)
    if file.format == "parquet":
        with opened_bytes(file.path) as binary:
            yield from parquet_entries(binary, name, columns)
        return
    with opened(file.path, encoding) as text:
        if file.format == "txt":
            yield Entry(name, text.read(MAX_TEXT + 1), partial(text_record, chosen=columns.chosen), has_columns=False)
        elif file.format in ("csv", "tsv"):
            yield from csv_entries(text, name, columns, "," if file.format == "csv" else "\t")
        else:
            yield from json_entries(text, name)
