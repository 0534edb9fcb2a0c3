"""Everything that linking needs to know about a collection's mentions, in arrays."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cdecr_hf.documents import Document, Mention
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.windows import Place

# A sentence alone cannot tell one shooting from another, so a search key also has a sketch of the document's words.
# This is the weight of the sketches' cosine beside that of the events'.
DOCUMENT_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class MentionTable:
    """A row for each mention, document by document; `counts` says how many each has.

    `evidence` and `view_size` are there for a linker, and `places` for a cross-encoder.
    """

    documents: Sequence[Document]
    counts: np.ndarray
    spans: np.ndarray
    vectors: np.ndarray
    view_size: int | None
    evidence: Evidence | None
    places: list[Place]

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def document_of(self) -> np.ndarray:
        """For each row, its document's position in `documents`."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def mention(self, row: int) -> tuple[Document, Mention]:
        """A row's document and mention. One that was detected has no id yet."""
        document, span = self.documents[int(self.document_of[row])], self.spans[row].tolist()
        given = (mention for mention in document.mentions or () if [mention.start, mention.end] == span)
        return document, next(given, Mention("", *span))

    def rows(self) -> list[slice]:
        """The rows of each document's mentions."""
        return [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(self.counts).tolist()])]

    @classmethod
    def join(cls, parts: Iterable["MentionTable"], documents: Sequence[Document]) -> "MentionTable":
        """One or more tables as one, whose vectors live in a temporary file. `documents` are those of all parts."""
        counts, spans, evidence, places = [], [], [], []
        with tempfile.TemporaryFile() as file:
            for part in parts:
                file.write(part.vectors.tobytes())
                counts.append(part.counts)
                spans.append(part.spans)
                evidence += [part.evidence] if part.evidence else []
                places += part.places
            file.flush()
            vectors = part.vectors
            if file.tell():
                vectors = np.memmap(file, vectors.dtype, "r").reshape(-1, vectors.shape[1]).view(np.ndarray)
        joined = Evidence.join(evidence) if evidence else None
        return cls(documents, np.concatenate(counts), np.concatenate(spans), vectors, part.view_size, joined, places)

    def keys(self, rows: np.ndarray) -> np.ndarray:
        """What retrieval compares: the whole vector, or for a linker its event view and its document."""
        if self.evidence is None:
            return self.vectors[rows].astype(np.float32)
        event = _unit(self.vectors[rows, : self.view_size].astype(np.float32))
        return np.hstack([event, DOCUMENT_WEIGHT**0.5 * _unit(self.evidence.sketches[self.evidence.document[rows]])])


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
