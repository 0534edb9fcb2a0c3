"""A collection of documents that waits on disk, so that a large one is checked whole before work starts."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from cdecr_hf.documents.document import Document
from cdecr_hf.documents.records import from_record, to_record


class Spool(Sequence[Document]):
    """Documents in a temporary file, read back by position."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool)
        self._offsets = [0]
        for document in documents:
            line = json.dumps([to_record(document), document.file]).encode()
            self._offsets.append(self._offsets[-1] + self._file.write(line))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        self._file.seek(self._offsets[index])
        record, file = json.loads(self._file.read(self._offsets[index + 1] - self._offsets[index]))
        return replace(from_record(record), file=file) if file else from_record(record)

    def __iter__(self) -> Iterator[Document]:
        return map(self.__getitem__, range(len(self)))

    def __del__(self) -> None:
        self._file.close()
