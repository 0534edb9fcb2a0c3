"""Documents to files."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from cdecr_hf.documents.atomic import atomic_path
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.records import to_record


def check_output(path: str | Path | None) -> None:
    """Refuse, before a long run starts, a path that `write_documents` could not write."""
    if path is not None and Path(path).is_dir():
        raise InputError(f"{path} is a folder; name a file")


def write_documents(documents: Iterable[Document], path: str | Path | None) -> None:
    lines = (json.dumps(to_record(d), ensure_ascii=False) + "\n" for d in documents)
    if path is None or path == "-":
        sys.stdout.writelines(lines)
        return
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(lines)
