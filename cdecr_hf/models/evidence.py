"""Lexical evidence about pairs of mentions. It depends on their two documents and the frozen IDF alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date

import numpy as np
from scipy import sparse

from cdecr_hf.documents import Document, Mention, Span, sentence_spans, sentences_of
from cdecr_hf.models.lexical import BUCKETS, KINDS, bags, block_sums, cosines, rare_names, sketch, words_of

LEAD_WORDS = 40
# A summary's first words say who did what; the rest is background.
HEAD_WORDS = 16
NEAR_WORDS = 5
NEAR_CHARACTERS = 60
DAY_STEPS = (1, 3, 7, 30, 180)

TRAITS = ("depth", "capital", "length", "rarity", "repeats", "belonging", "summary")
FEATURES = (
    *(f"document {kind}" for kind in (*KINDS, "lead")),
    *(f"{part} {kind}" for part in ("sentence", "summary", "head") for kind in KINDS),
    *(f"trigger {kind}" for kind in ("stems", "letters", "before", "after", "near")),
    # Where both have names, say, and none in common, they conflict; where one has none, nothing is known.
    *(f"both {part} {kind}" for part in ("sentence", "summary") for kind in KINDS[1:]),
    *(f"{trait} {side}" for side in ("least", "most") for trait in TRAITS),
    "same document",
    "same sentence",
    "closeness",
)


@dataclass(frozen=True)
class Evidence:
    """Sparse rows for documents, sentences and mentions, and the rows that belong to each mention."""

    # One row a mention
    document: np.ndarray
    sentence: np.ndarray
    traits: np.ndarray
    has_kind: np.ndarray
    summaries: sparse.csr_array
    triggers: sparse.csr_array
    # One row a sentence that has mentions
    sentences: sparse.csr_array
    names: sparse.csr_array  # without the first word, whose capital says nothing
    # One row a document
    documents: sparse.csr_array
    sketches: np.ndarray
    days: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Document], idf: np.ndarray) -> "Evidence":
        texts = [words_of(f"{document.title or ''} {document.text}") for document in documents]
        sentence_words: list[list[str]] = []
        echoed: list[list[str]] = []
        rows, mentions, around = [], [], []
        for index, document in enumerate(documents):
            spans = sentence_spans(document) if document.mentions else ()
            row_of: dict[Span, int] = {}
            counts = Counter(texts[index])
            for mention in document.mentions or ():
                span = sentences_of(spans, mention.start, mention.end)
                if row_of.setdefault(span, len(sentence_words)) == len(sentence_words):
                    sentence_words.append(words_of(document.text, *span))
                    # The sentence's words that its document also has elsewhere: an aside has few.
                    echoed.append([word for word, n in Counter(sentence_words[-1]).items() if counts[word] > n])
                rows.append((index, row_of[span], span[0], document.text[mention.start].isupper()))
                mentions.append(mention)
                around.append(_around(document.text, mention, span))
        document_rows, sentence_rows, starts, capitals = np.array(rows, np.int32).reshape(-1, 4).T
        before, own, after = ([words[n] for words in around] for n in range(3))

        whole = _beside(bags(texts, idf, by_kind=True), bags([words[:LEAD_WORDS] for words in texts], idf))
        sentences, stems = bags(sentence_words, idf, by_kind=True), bags(own, idf)
        summaries = bags([words_of(m.summary.text) if m.summary else () for m in mentions], idf, by_kind=True)
        heads = [words_of(m.summary.text, m.summary.end)[:HEAD_WORDS] if m.summary else () for m in mentions]
        near = [left + right for left, right in zip(before, after, strict=True)]
        traits = [
            np.minimum(np.log1p(starts / 100) / 4, 1),
            capitals,
            np.minimum([len(words) for words in own], 4) / 4,
            stems.power(2) @ idf / idf.max(),
            np.sqrt(_weight_in(stems, whole, document_rows)),
            block_sums(sentences[:, :BUCKETS].multiply(bags(echoed, idf)))[sentence_rows, 0],
            [mention.summary is not None for mention in mentions],
        ]
        return cls(
            document=document_rows.copy(),
            sentence=sentence_rows.copy(),
            traits=np.column_stack(traits).astype(np.float32),
            has_kind=np.hstack([block_sums(sentences)[sentence_rows, 1:], block_sums(summaries)[:, 1:]]) > 0,
            summaries=_beside(summaries, bags(heads, idf, by_kind=True)),
            triggers=_beside(stems, bags([*map(_trigrams, own)], None), *(bags(x, idf) for x in (before, after, near))),
            sentences=sentences,
            names=rare_names([words[1:] for words in sentence_words], idf),
            documents=whole,
            sketches=sketch(whole),
            days=np.array([date.fromisoformat(d.date[:10]).toordinal() if d.date else np.nan for d in documents]),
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
        documents, sentences = (self.document[a], self.document[b]), (self.sentence[a], self.sentence[b])
        traits, same_document = (self.traits[a], self.traits[b]), np.equal(*documents)
        columns = [
            np.sqrt(cosines(self.documents, *documents)),
            np.sqrt(cosines(self.sentences, *sentences)),
            np.sqrt(cosines(self.summaries, a, b)),
            cosines(self.triggers, a, b),
            self.has_kind[a] & self.has_kind[b],
            np.minimum(*traits),
            np.maximum(*traits),
            same_document,
            np.equal(*sentences),
            same_document * (1 - np.abs(traits[0][:, 0] - traits[1][:, 0])),
            np.abs(self.days[documents[0]] - self.days[documents[1]])[:, None] > DAY_STEPS,
        ]
        return np.column_stack(columns).astype(np.float32, copy=False)


def _around(text: str, mention: Mention, sentence: Span) -> tuple[list[str], list[str], list[str]]:
    """The words just before a mention in its sentence, its own, and those just after."""
    before = words_of(text, max(sentence[0], mention.start - NEAR_CHARACTERS), mention.start)
    after = words_of(text, mention.end, min(sentence[1], mention.end + NEAR_CHARACTERS))
    return before[-NEAR_WORDS:], words_of(text, mention.start, mention.end), after[:NEAR_WORDS]


def _trigrams(words: list[str]) -> list[str]:
    text = f" {' '.join(words).lower()} "
    return [text[n : n + 3] for n in range(len(text) - 2)]


def _beside(*blocks: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack(blocks, "csr")


def _weight_in(stems: sparse.csr_array, documents: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """The weight that each trigger's words have in its document."""
    entries = stems.tocoo()
    found = documents[rows[entries.row], entries.col] if entries.nnz else 0
    return np.bincount(entries.row, entries.data**2 * found, len(rows))
