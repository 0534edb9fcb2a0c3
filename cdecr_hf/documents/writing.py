"""Documents to files."""

import json
from collections.abc import Iterable
from pathlib import Path

from cdecr_hf.documents.atomic import atomic_path
from cdecr_hf.documents.document import Document
from cdecr_hf.documents.records import to_record


def write_documents(documents: Iterable[Document], path: str | Path) -> None:
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(to_record(d), ensure_ascii=False) + "\n" for d in documents)
