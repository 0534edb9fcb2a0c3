"""The ids of documents that are named after their files. Monday's `1.txt` is not Tuesday's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from sqlite3 import Connection

from cdecr_hf.documents import Document, InputError
from cdecr_hf.documents.text_files import text_record
from cdecr_hf.resolve.store import records
from cdecr_hf.resolve.store.database import LIST, column, listed

# A corrected article has at least this share of its words in common with its earlier version.
CORRECTION_OVERLAP = 0.5


def renamed(db: Connection, documents: Sequence[Document], replacing: bool) -> dict[int, Document]:
    """By position, the documents from files that the store takes under another id, or in another form.

    A stored file has the id that it was given then. A new one whose name is taken gets more of its path.
    """
    ids, paths = [], {}
    for position, document in enumerate(documents):
        ids.append(document.id)
        if document.file:
            paths[position] = document.file
    taken = {name for position, name in enumerate(ids) if position not in paths}
    changed = {}

    def claim(position: int, names: list[str]) -> None:
        if name := next((name for name in names if name not in taken), None):
            taken.add(name)
            del paths[position]
            document = _as_stored(db, replace(documents[position], id=name))
            if document != documents[position]:
                changed[position] = document

    for position, path in list(paths.items()):
        query = "SELECT id FROM files JOIN documents ON number = document WHERE path = ?"
        claim(position, column(db, query, os.fsencode(path)))
    for position in list(paths):
        claim(position, _ids_of_same_article(db, documents[position], replacing))
    for position, path in list(paths.items()):
        longer = [tail for tail in _tails(path) if len(tail) > len(ids[position])]
        claim(position, [name for name in (ids[position], *longer) if records.number_of(db, name) is None])
    return changed


def _ids_of_same_article(db: Connection, given: Document, replacing: bool) -> list[str]:
    """Stored documents that this file is, although they came from a folder since moved, or from an unknown one."""
    query = "SELECT id FROM files JOIN documents ON number = document WHERE digest = ?"
    found = column(db, query, records.file_digest(given))
    query = f"SELECT number FROM documents LEFT JOIN files ON number = document WHERE path IS NULL AND id IN {LIST}"
    for number in column(db, query, listed(_tails(given.file or ""))):
        stored = records.stored(db, number)
        is_correction = replacing and stored.id == given.id and _overlap(stored, given) >= CORRECTION_OVERLAP
        if stored.text == given.text or _has_front_matter_too(stored, given) or is_correction:
            found.append(stored.id)
    return found


def _as_stored(db: Connection, given: Document) -> Document:
    number = records.number_of(db, given.id)
    return stored if number and _has_front_matter_too(stored := records.stored(db, number), given) else given


def _has_front_matter_too(stored: Document, given: Document) -> bool:
    """Stores of format version 1 took a file's front matter for part of its text."""
    with suppress(InputError):
        return stored.text != given.text and text_record(stored.text)["text"] == given.text
    return False


def _overlap(a: Document, b: Document) -> float:
    ours, theirs = set(a.text.split()), set(b.text.split())
    return len(ours & theirs) / max(1, len(ours | theirs))


def _tails(path: str) -> list[str]:
    """A file's name, then with its folder, and so on up to the whole path."""
    parts = PurePosixPath(path).parts
    return [str(PurePosixPath(*parts[start:])) for start in reversed(range(len(parts)))]
