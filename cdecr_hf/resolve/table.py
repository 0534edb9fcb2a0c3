"""Everything that linking needs to know about a collection's mentions, in arrays."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cdecr_hf.documents import Document
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.heads import TRAITS, VIEWS
from cdecr_hf.models.windows import Place
from cdecr_hf.resolve.asides import formulas
from cdecr_hf.resolve.boilerplate import in_boilerplate
from cdecr_hf.resolve.reporting import is_reporting, other_statements

# A sentence alone cannot tell one shooting from another, so a search key also has a sketch of the document's words.
# This is the weight of the sketches' cosine beside that of the events'.
DOCUMENT_WEIGHT = 0.5


@dataclass(frozen=True)
class MentionTable:
    """Mentions in document order. `evidence` is there for a linker, and `places` for a cross-encoder."""

    counts: np.ndarray
    spans: np.ndarray
    vectors: np.ndarray
    evidence: Evidence | None
    places: list[Place]

    def __len__(self) -> int:
        return len(self.spans)

    def ruled_out(self, a: np.ndarray, b: np.ndarray, rules: Sequence[str]) -> np.ndarray:
        """Which pairs no score can link: those with a mention in boilerplate, different statements, and formulas."""
        out = np.zeros(len(a), bool)
        if self.evidence is None or not len(a):
            return out
        boilerplate, reporting = self._kinds
        if "boilerplate" in rules:
            out |= boilerplate[a] | boilerplate[b]
        if "statements" in rules:
            out[other_statements(self.evidence, reporting, a, b)] = True
        if "formulas" in rules:
            out |= formulas(self.evidence, a, b)
        return out

    @cached_property
    def _kinds(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.evidence
        return in_boilerplate(self.evidence), is_reporting(self.evidence)

    def rows(self) -> list[slice]:
        """The rows of each document's mentions."""
        return [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(self.counts).tolist()])]

    @classmethod
    def of(
        cls, documents: Sequence[Document], vectors: np.ndarray, idf: np.ndarray | None, places: list[Place]
    ) -> "MentionTable":
        counts = np.array([len(document.mentions or ()) for document in documents], np.int64)
        spans = np.array([(m.start, m.end) for d in documents for m in d.mentions or ()], np.int32).reshape(-1, 2)
        return cls(counts, spans, vectors, None if idf is None else Evidence.of(documents, idf), places)

    @classmethod
    def join(cls, parts: Iterable["MentionTable"]) -> "MentionTable":
        """One or more tables as one, whose vectors live in a temporary file."""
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
        return cls(np.concatenate(counts), np.concatenate(spans), vectors, joined, places)

    def keys(self, rows: np.ndarray) -> np.ndarray:
        """What retrieval compares: the whole vector, or for a linker its event view and its document."""
        if self.evidence is None:
            return self.vectors[rows].astype(np.float32)
        size = (self.vectors.shape[1] - TRAITS) // len(VIEWS)
        event = _unit(self.vectors[rows, :size].astype(np.float32))
        return np.hstack([event, DOCUMENT_WEIGHT**0.5 * _unit(self.evidence.sketches[self.evidence.document[rows]])])


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
