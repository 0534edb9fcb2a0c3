"""Lexical evidence about pairs of mentions. It depends on their two documents and the frozen IDF alone."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date

import numpy as np
from scipy import sparse

from cdecr_hf.documents import Document, Span, sentence_spans
from cdecr_hf.models.lexical import BUCKETS, KINDS, bags, block_sums, sketch, words_of
from cdecr_hf.models.windows import sentences_of

LEAD_WORDS = 40
NEAR_WORDS = 5
DAY_STEPS = (1, 3, 7, 30, 180)

FEATURES = (
    *(f"document {kind}" for kind in (*KINDS, "lead")),
    *(f"sentence {kind}" for kind in KINDS),
    *(f"summary {kind}" for kind in KINDS),
    *(f"mention {kind}" for kind in ("stems", "letters", "before", "after", "near")),
    *(f"{part} both {kind}" for part in ("sentence", "summary") for kind in KINDS),
    *(f"{part} in other document {kind} {side}" for part in ("sentence", "summary") for side in "<>" for kind in KINDS),
    *(f"trigger in other {part} {side}" for part in ("document", "sentence", "summary") for side in "<>"),
    *(f"{trait} {side}" for side in "<>" for trait in ("rarity", "length", "repeats", "depth", "capital", "summary")),
    "same document",
    "same sentence",
    "closeness",
)


@dataclass(frozen=True)
class Evidence:
    """Sparse rows for documents, sentences and mentions, and the rows that belong to each mention."""

    document: np.ndarray
    sentence: np.ndarray
    traits: np.ndarray
    days: np.ndarray
    sketches: np.ndarray
    documents: sparse.csr_array
    sentences: sparse.csr_array
    summaries: sparse.csr_array
    mentions: sparse.csr_array

    @classmethod
    def of(cls, documents: Sequence[Document], idf: np.ndarray) -> "Evidence":
        texts = [words_of(f"{document.title or ''} {document.text}") for document in documents]
        sentences: list[list[str]] = []
        rows, triggers, before, after, summaries, traits = [], [], [], [], [], []
        for index, document in enumerate(documents):
            text, spans = document.text, sentence_spans(document) if document.mentions else ()
            row_of: dict[Span, int] = {}
            for mention in document.mentions or ():
                start, end = span = sentences_of(spans, mention.start, mention.end)
                if row_of.setdefault(span, len(sentences)) == len(sentences):
                    sentences.append(words_of(text[start:end]))
                rows.append((index, row_of[span]))
                triggers.append(words_of(text[mention.start : mention.end]))
                before.append(words_of(text, max(start, mention.start - 80), mention.start)[-NEAR_WORDS:])
                after.append(words_of(text, mention.end, min(end, mention.end + 80))[:NEAR_WORDS])
                summaries.append(words_of(mention.summary.text) if mention.summary else [])
                traits.append((min(np.log1p(start / 100) / 4, 1), text[mention.start].isupper(), bool(mention.summary)))
        document_rows, sentence_rows = np.array(rows, np.int32).reshape(-1, 2).T
        whole = sparse.hstack([bags(texts, idf, by_kind=True), bags([t[:LEAD_WORDS] for t in texts], idf)], "csr")
        stems = bags(triggers, idf)
        letters = [_trigrams(words) for words in triggers]
        near = [a + b for a, b in zip(before, after, strict=True)]
        parts = [stems, bags(letters, None), bags(before, idf), bags(after, idf), bags(near, idf)]
        rarity = (stems.power(2) @ idf) / idf.max()
        length = np.minimum([len(words) for words in triggers], 4) / 4
        repeats = np.sqrt(_lookup(stems, np.arange(len(rows)), whole, document_rows, presence=False)[:, 0])
        return cls(
            document=document_rows,
            sentence=sentence_rows,
            traits=np.column_stack([rarity, length, repeats, np.array(traits).reshape(-1, 3)]).astype(np.float32),
            days=np.array([date.fromisoformat(d.date[:10]).toordinal() if d.date else np.nan for d in documents]),
            sketches=sketch(whole),
            documents=whole,
            sentences=bags(sentences, idf, by_kind=True),
            summaries=bags(summaries, idf, by_kind=True),
            mentions=sparse.hstack(parts, "csr"),
        )

    @classmethod
    def join(cls, parts: Sequence["Evidence"]) -> "Evidence":
        columns = {field.name: [getattr(part, field.name) for part in parts] for field in fields(cls)}
        for rows, table in (("document", "documents"), ("sentence", "sentences")):
            starts = np.cumsum([0] + [matrix.shape[0] for matrix in columns[table][:-1]]).tolist()
            columns[rows] = [part + start for part, start in zip(columns[rows], starts, strict=True)]
        return cls(
            **{k: sparse.vstack(v, "csr") if sparse.issparse(v[0]) else np.concatenate(v) for k, v in columns.items()}
        )

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """A row of FEATURES and DAY_STEPS for each pair; the same whichever mention comes first."""
        doc, sen, me = self.document, self.sentence, np.arange(len(self.document))
        stems = self.mentions[:, :BUCKETS]

        def both_ways(small: sparse.csr_array, rows: np.ndarray, large: sparse.csr_array, others: np.ndarray) -> list:
            return _sides(_lookup(small, rows[a], large, others[b]), _lookup(small, rows[b], large, others[a]))

        def both_have(table: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
            return (block_sums(table[rows[a]]) > 0) & (block_sums(table[rows[b]]) > 0)

        same_document = doc[a] == doc[b]
        columns = [
            np.sqrt(_cosines(self.documents, doc[a], doc[b])),
            np.sqrt(_cosines(self.sentences, sen[a], sen[b])),
            np.sqrt(_cosines(self.summaries, a, b)),
            _cosines(self.mentions, a, b),
            both_have(self.sentences, sen),
            both_have(self.summaries, me),
            *both_ways(self.sentences, sen, self.documents, doc),
            *both_ways(self.summaries, me, self.documents, doc),
            *both_ways(stems, me, self.documents, doc),
            *both_ways(stems, me, self.sentences, sen),
            *both_ways(stems, me, self.summaries, me),
            *_sides(self.traits[a], self.traits[b]),
            same_document,
            sen[a] == sen[b],
            same_document * (1 - np.abs(self.traits[a, 3] - self.traits[b, 3])),
            np.abs(self.days[doc[a]] - self.days[doc[b]])[:, None] > DAY_STEPS,
        ]
        return np.column_stack(columns).astype(np.float32)


def _trigrams(words: list[str]) -> list[str]:
    text = f" {' '.join(words).lower()} "
    return [text[n : n + 3] for n in range(len(text) - 2)]


def _sides(a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    return [np.minimum(a, b), np.maximum(a, b)]


def _cosines(table: sparse.csr_array, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The cosine of each block of rows `a` and `b`; many pairs of mentions share one pair of rows."""
    keys, inverse = np.unique(np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b), return_inverse=True)
    return block_sums(table[keys >> 32].multiply(table[keys & 0xFFFFFFFF]))[inverse]


def _lookup(
    small: sparse.csr_array, a: np.ndarray, large: sparse.csr_array, b: np.ndarray, presence: bool = True
) -> np.ndarray:
    """For each block, the share of the weight of `small`'s row `a` whose words also occur in `large`'s row `b`."""
    keys, inverse = np.unique(a.astype(np.int64) << 32 | b, return_inverse=True)
    rows = small[keys >> 32]
    if rows.nnz:
        found = large[np.repeat(keys & 0xFFFFFFFF, np.diff(rows.indptr)), rows.indices]
        rows.data = rows.data**2 * (found > 0 if presence else found)
    return block_sums(rows)[inverse]
