"""What is known of each mention from its words, its sentence and its document. `features` compares two of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from cdecr_hf.documents import Document, Mention, Span, sentence_spans, sentences_of
from cdecr_hf.language.words import GENDERS, REPORTING_VERBS, is_year, words_of
from cdecr_hf.models.lexical import BUCKETS, bags, block_sums, cosines, rare_names, sketch

LEAD_WORDS = 40
# A summary's first words say who did what; the rest is background.
HEAD_WORDS = 16
NEAR_WORDS = 5
NEAR_CHARACTERS = 60
LONG_TRIGGER = 4  # words
LONG_DOCUMENT = 1000  # words
# Whom an event befalls is mostly said this near to it, though often in the sentence before.
RECENT_BEFORE, RECENT_AFTER = 160, 40  # characters


@dataclass(frozen=True)
class Evidence:
    """Named bags of words, with a row for each document, each sentence that has mentions, or each mention."""

    of_documents: dict[str, sparse.csr_array]
    of_sentences: dict[str, sparse.csr_array]
    of_mentions: dict[str, sparse.csr_array]
    # For each mention: its document's row, its sentence's row, and named numbers from 0 to 1.
    document: np.ndarray
    sentence: np.ndarray
    traits: dict[str, np.ndarray]
    # For each document
    sketches: np.ndarray
    days: np.ndarray

    def bag(self, name: str, mentions: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """A bag, and these mentions' rows in it."""
        if name in self.of_documents:
            return self.of_documents[name], self.document[mentions]
        if name in self.of_sentences:
            return self.of_sentences[name], self.sentence[mentions]
        return self.of_mentions[name], mentions

    def cosines(self, name: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For each pair of mentions, the cosine of their bags: a column for each kind of word that the bag has."""
        return cosines(*self.bag(name, a), self.bag(name, b)[1])

    @classmethod
    def of(cls, documents: Sequence[Document], idf: np.ndarray) -> "Evidence":
        texts = [words_of(f"{document.title or ''} {document.text}") for document in documents]
        sentence_words: list[list[str]] = []
        echoed: list[list[str]] = []
        rows, mentions, around, recent, genders = [], [], [], [], []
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
                earlier = words_of(document.text, max(0, mention.start - RECENT_BEFORE), mention.start)
                later = words_of(document.text, mention.end, min(span[1], mention.end + RECENT_AFTER))
                recent.append([word for word in earlier[1:] + later if not word.islower()])
                genders.append(list(islice(filter(None, map(GENDERS.get, map(str.lower, earlier[::-1] + later))), 1)))
        document_rows, sentence_rows, starts, capitals = np.array(rows, np.int32).reshape(-1, 4).T
        before, own, after = ([words[n] for words in around] for n in range(3))

        whole, sentences = bags(texts, idf, by_kind=True), bags(sentence_words, idf, by_kind=True)
        heads = [words_of(m.summary.text, m.summary.end)[:HEAD_WORDS] if m.summary else () for m in mentions]
        stems = bags(own, idf)
        traits = {
            "depth": np.minimum(np.log1p(starts / 100) / 4, 1),  # 1 from about 5,000 characters on
            "capital": capitals,
            "length": np.minimum([len(words) for words in own], LONG_TRIGGER) / LONG_TRIGGER,
            "rarity": stems.power(2) @ idf / idf.max(),
            "repeats": np.sqrt(_weight_in(stems, whole, document_rows)),
            "belonging": block_sums(sentences[:, :BUCKETS].multiply(bags(echoed, idf)))[sentence_rows, 0],
            "summary": [mention.summary is not None for mention in mentions],
            "reporting": [not REPORTING_VERBS.isdisjoint(map(str.lower, words)) for words in own],
            "size": np.minimum(np.sqrt([len(words) / LONG_DOCUMENT for words in texts]), 1)[document_rows],
        }
        leads = [words[:LEAD_WORDS] for words in texts]
        return cls(
            of_documents={
                "document": whole,
                "lead": bags(leads, idf, by_kind=True),
                "rare lead names": rare_names(leads, idf),
            },
            of_sentences={
                "sentence": sentences,
                # Without the first word, whose capital says nothing.
                "rare names": rare_names([words[1:] for words in sentence_words], idf),
                "years": bags([[*filter(is_year, words)] for words in sentence_words], None),
            },
            of_mentions={
                "summary": bags([words_of(m.summary.text) if m.summary else () for m in mentions], idf, by_kind=True),
                "head": bags(heads, idf, by_kind=True),
                "stems": stems,
                "letters": bags([*map(_trigrams, own)], None),
                "before": bags(before, idf),
                "after": bags(after, idf),
                "near": bags([left + right for left, right in zip(before, after, strict=True)], idf),
                "recent": bags(recent, idf, by_kind=True),
                "gender": bags(genders, None),
            },
            document=document_rows.copy(),
            sentence=sentence_rows.copy(),
            traits={name: np.array(values, np.float32) for name, values in traits.items()},
            sketches=sketch(whole),
            days=np.array([date.fromisoformat(d.date[:10]).toordinal() if d.date else np.nan for d in documents]),
        )

    @classmethod
    def join(cls, parts: Sequence["Evidence"]) -> "Evidence":
        columns = {field.name: [getattr(part, field.name) for part in parts] for field in fields(cls)}
        for rows, tables in (("document", "of_documents"), ("sentence", "of_sentences")):
            starts = np.cumsum([0] + [table[rows].shape[0] for table in columns[tables][:-1]]).tolist()
            columns[rows] = [part + start for part, start in zip(columns[rows], starts, strict=True)]
        return cls(**{name: _stacked(values) for name, values in columns.items()})


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], dict):
        return {name: _stacked([part[name] for part in parts]) for name in parts[0]}
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def _around(text: str, mention: Mention, sentence: Span) -> tuple[list[str], list[str], list[str]]:
    """The words just before a mention in its sentence, its own, and those just after."""
    before = words_of(text, max(sentence[0], mention.start - NEAR_CHARACTERS), mention.start)
    after = words_of(text, mention.end, min(sentence[1], mention.end + NEAR_CHARACTERS))
    return before[-NEAR_WORDS:], words_of(text, mention.start, mention.end), after[:NEAR_WORDS]


def _trigrams(words: list[str]) -> list[str]:
    text = f" {' '.join(words).lower()} "
    return [text[n : n + 3] for n in range(len(text) - 2)]


def _weight_in(stems: sparse.csr_array, documents: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """The weight that each trigger's words have in its document."""
    entries = stems.tocoo()
    found = documents[rows[entries.row], entries.col] if entries.nnz else 0
    return np.bincount(entries.row, entries.data**2 * found, len(rows))
