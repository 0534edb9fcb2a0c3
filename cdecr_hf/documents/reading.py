"""Documents from whatever users have."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cdecr_hf.documents.document import Document
from cdecr_hf.documents.records import from_record


def read_documents(*paths: str | Path) -> Iterator[Document]:
    """Stream the checked documents of files and folders."""
    for path in paths:
        with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
            yield from (from_record(json.loads(line)) for line in file)


def as_documents(items: Iterable[Any]) -> Iterator[Document]:
    """Stream checked documents from strings, dicts, `Document`s or a `datasets.Dataset`."""
    for n, item in enumerate(items):
        if isinstance(item, Document):
            yield item
        else:
            yield from_record({"id": str(n)} | ({"text": item} if isinstance(item, str) else item))
