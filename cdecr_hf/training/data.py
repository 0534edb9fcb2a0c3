"""Labelled documents for training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from cdecr_hf.documents import Document, InputError, sentence_spans
from cdecr_hf.training.detokenize import detokenize

IGNORED = -1


@dataclass(frozen=True)
class Corpus:
    """Documents from one file or dataset, each with its mentions in the order of their spans. Labels mean nothing
    outside their corpus. `ignore` holds patterns of labels that training does not learn from."""

    name: str
    documents: list[Document]
    ignore: Sequence[str] = ()

    @classmethod
    def of(cls, name: str, documents: Iterable[Document], ignore: Sequence[str] = ()) -> "Corpus":
        ready = []
        for document in documents:
            if document.mentions is None:
                raise InputError(f'{name}: document "{document.id}" has no "mentions"; give [] if it has none')
            if unlabelled := [mention.id for mention in document.mentions if mention.cluster is None]:
                raise InputError(f'{name}: mention "{unlabelled[0]}" of document "{document.id}" has no "cluster"')
            mentions = tuple(sorted(document.mentions, key=lambda m: (m.start, m.end)))
            ready.append(replace(document, mentions=mentions, sentences=sentence_spans(document)))
        if sum(len(document.mentions or ()) for document in ready) < 2:
            raise InputError(f"{name} has fewer than two mentions")
        return cls(name, ready, ignore)

    @property
    def has_summaries(self) -> bool:
        return any(mention.summary for document in self.documents for mention in document.mentions or ())

    def detokenized(self, share: float) -> "Corpus":
        chosen = np.random.default_rng(0).random(len(self.documents)) < share
        return replace(self, documents=[detokenize(d) if c else d for d, c in zip(self.documents, chosen, strict=True)])

    def labels(self, order: Iterable[int] | None = None) -> np.ndarray:
        """A number for each mention's cluster, with the documents in `order`."""
        documents = self.documents if order is None else [self.documents[index] for index in order]
        numbers: dict[str | None, int] = {}
        mentions = [mention for document in documents for mention in document.mentions or ()]
        return np.array(
            [
                IGNORED
                if any(fnmatchcase(str(m.cluster), pattern) for pattern in self.ignore)
                else numbers.setdefault(m.cluster, len(numbers))
                for m in mentions
            ]
        )


@dataclass(frozen=True)
class Data:
    train: list[Corpus]
    validation: list[Corpus]
    encoded: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class TrainingMentions:
    """Training corpora as one, in which every mention stands twice: row 2n without its summary, 2n + 1 with it."""

    documents: list[Document]
    label: np.ndarray
    document: np.ndarray
    corpus: np.ndarray

    @classmethod
    def of(cls, corpora: Sequence[Corpus]) -> "TrainingMentions":
        documents = [
            replace(d, mentions=tuple(twin for m in d.mentions or () for twin in (replace(m, summary=None), m)))
            for corpus in corpora
            for d in corpus.documents
        ]
        document = _document_of_rows(documents)
        corpus = np.repeat(np.arange(len(corpora)), [len(corpus.documents) for corpus in corpora])[document]
        return cls(documents, labels_of(corpora).repeat(2), document, corpus)

    def pick(self, summary_share: float, random: np.random.Generator) -> np.ndarray:
        """One row of each mention whose label counts; about `summary_share` of them the one with the summary."""
        plain = np.flatnonzero(self.label != IGNORED)[::2]
        return plain + (random.random(len(plain)) < summary_share)


def labels_of(corpora: Sequence[Corpus]) -> np.ndarray:
    """The labels of several corpora's mentions, with none shared between two corpora."""
    labels = [corpus.labels() for corpus in corpora]
    return np.concatenate([np.where(x == IGNORED, IGNORED, x * len(labels) + n) for n, x in enumerate(labels)])


def rows_in_table(documents: Sequence[Document], order: Sequence[int]) -> np.ndarray:
    """For each mention of `documents`, its row in a table that has them in `order`."""
    position_in_table = _inverse_permutation(np.array(order))[_document_of_rows(documents)]
    return _inverse_permutation(np.argsort(position_in_table, kind="stable"))


def _inverse_permutation(permutation: np.ndarray) -> np.ndarray:
    return np.argsort(permutation)


def _document_of_rows(documents: Sequence[Document]) -> np.ndarray:
    return np.repeat(np.arange(len(documents)), [len(document.mentions or ()) for document in documents])
