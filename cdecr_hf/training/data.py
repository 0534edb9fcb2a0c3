"""Labelled documents for training."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

import numpy as np

from cdecr_hf.documents import Document, InputError, Mention, sentence_spans
from cdecr_hf.training.detokenize import detokenize
from cdecr_hf.training.recipe import CorpusRecipe

IGNORED = -1


@dataclass(frozen=True)
class Corpus:
    """Documents from one file or dataset, each with its mentions in the order of their spans. Labels mean nothing
    outside their corpus. `ignore` holds patterns of labels that training does not learn from."""

    name: str
    documents: list[Document]
    ignore: Sequence[str] = ()
    recipe: CorpusRecipe = field(default_factory=CorpusRecipe)
    # For pairs of mentions, by their positions, the probabilities to learn in place of the labels.
    teacher: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = field(default=None, repr=False)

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

    def undated(self, share: float) -> "Corpus":
        chosen = np.random.default_rng(1).random(len(self.documents)) < share
        return replace(
            self, documents=[replace(d, date=None) if c else d for d, c in zip(self.documents, chosen, strict=True)]
        )

    def sample(self, mentions: int) -> "Corpus":
        """Random whole topics until they have this many mentions; subtopics, if there is but one topic."""
        groups = [document.topic for document in self.documents]
        if len(set(groups)) == 1:
            groups = [document.subtopic for document in self.documents]
        sizes: Counter[str | None] = Counter()
        for group, document in zip(groups, self.documents, strict=True):
            sizes[group] += len(document.mentions or ())
        names, kept, total = list(sizes), set(), 0
        for index in np.random.default_rng(0).permutation(len(names)):
            if total < mentions:
                kept.add(names[index])
                total += sizes[names[index]]
        return replace(self, documents=[d for d, group in zip(self.documents, groups, strict=True) if group in kept])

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


@dataclass(frozen=True)
class TrainingMentions:
    """Training corpora as one. A mention has a row without its summary and, if it has one, the next row with it."""

    corpora: Sequence[Corpus]
    documents: list[Document]
    # For each mention
    plain_row: np.ndarray
    has_summary: np.ndarray
    # For each row
    label: np.ndarray
    event_size: np.ndarray
    document: np.ndarray
    topic: np.ndarray
    corpus: np.ndarray

    @classmethod
    def of(cls, corpora: Sequence[Corpus]) -> "TrainingMentions":
        given = [document for corpus in corpora for document in corpus.documents]
        has_summary = np.array([m.summary is not None for d in given for m in d.mentions or ()])
        documents = [replace(d, mentions=tuple(_with_and_without_summaries(d.mentions or ()))) for d in given]
        document, rows, labels = _document_of_rows(documents), 1 + has_summary, labels_of(corpora)
        _, event, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        return cls(
            corpora=corpora,
            documents=documents,
            plain_row=np.cumsum(rows) - rows,
            has_summary=has_summary,
            label=labels.repeat(rows),
            event_size=sizes[event].repeat(rows),
            document=document,
            topic=np.unique([str(d.topic) for d in documents], return_inverse=True)[1][document],
            corpus=np.repeat(np.arange(len(corpora)), [len(corpus.documents) for corpus in corpora])[document],
        )

    def pick(self, summary_share: float, random: np.random.Generator) -> np.ndarray:
        """One row of each mention whose label counts; for about `summary_share` of them the one with the summary."""
        rows = self.plain_row + self.has_summary * (random.random(len(self.plain_row)) < summary_share)
        return rows[self.label[rows] != IGNORED]

    def targets(self, a: np.ndarray, b: np.ndarray, balance: float) -> np.ndarray:
        """For each pair of rows: the probability to learn, the bias of its logit, and its weight.

        A pair weighs the product of its events' sizes to the power of -`balance`, since the metrics count events and
        mentions, not pairs. It weighs nothing if the labels say nothing of it.
        """
        corpus, same = self.corpus[a], (self.label[a] == self.label[b]).astype(np.float32)
        within_topics = np.array([c.recipe.within_topics for c in self.corpora])[corpus]
        both_recur = np.minimum(self.event_size[a], self.event_size[b]) > 1
        unknown = (corpus != self.corpus[b]) | (within_topics & both_recur & (self.topic[a] != self.topic[b]))
        for index, teacher in enumerate(c.teacher for c in self.corpora):
            if teacher and (own := (corpus == index) & ~unknown).any():
                first_row = np.searchsorted(self.corpus, index)
                same[own] = teacher(a[own] - first_row, b[own] - first_row)
        weight = (self.event_size[a] * self.event_size[b]) ** -float(balance) * ~unknown
        return np.column_stack([same, np.array([c.recipe.bias for c in self.corpora])[corpus], weight]).astype("f4")


def _with_and_without_summaries(mentions: Iterable[Mention]) -> Iterator[Mention]:
    for mention in mentions:
        if mention.summary:
            yield replace(mention, summary=None)
        yield mention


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
