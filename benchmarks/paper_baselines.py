"""What the paper measures without training: the lemma baseline (Table 5) and the summaries' lengths (Figure 5)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import Stemmer
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from cdecr_hf.documents import Document
from cdecr_hf.language.words import words_of
from cdecr_hf.models.lexical import bags, inverse_document_frequency
from cdecr_hf.scoring import score_documents

# Which of a mention's words stand for it: there is no parser to find its head.
WORDS = {"all words": slice(None), "first word": slice(1), "last word": slice(-1, None)}
SIMILARITIES = [n / 40 for n in range(21)]
LENGTH_STEP, LONGEST = 200, 1000


@dataclass(frozen=True)
class LemmaBaseline:
    """Mentions corefer if they have the same stems and their documents fall in one cluster.

    Documents are clustered by average linkage over TF-IDF cosines, for as long as those reach `similarity`.
    """

    idf: np.ndarray
    words: str
    similarity: float

    @classmethod
    def chosen_on(cls, train: Sequence[Document], validation: Sequence[Document]) -> "LemmaBaseline":
        idf = inverse_document_frequency(document.text for document in train)
        options = [cls(idf, *settings) for settings in product(WORDS, SIMILARITIES)]
        return max(options, key=lambda baseline: score_documents(validation, baseline(validation)).conll_f1)

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        rows, stem = bags([words_of(d.text) for d in documents], self.idf), Stemmer.Stemmer("english").stemWords
        distances = squareform((1 - (rows @ rows.T).toarray()).clip(0, 1), checks=False)
        stories = fcluster(linkage(distances, "average"), 1 - self.similarity, "distance") if len(distances) else [1]

        def labelled(document: Document, story: int) -> Document:
            mentions = [
                replace(
                    m, cluster=f"{story} {stem(words_of(document.text[m.start : m.end].lower())[WORDS[self.words]])}"
                )
                for m in document.mentions or ()
            ]
            return replace(document, mentions=tuple(mentions))

        return [labelled(*pair) for pair in zip(documents, stories, strict=True)]


def summary_lengths(documents: Sequence[Document]) -> tuple[float, list[float | None]]:
    """The mean words in a summary; and its mean share of its document's, for documents of each length."""
    lengths = [
        (len(words_of(mention.summary.text)), whole)
        for document in documents
        for whole in [max(1, len(words_of(document.text)))]
        for mention in document.mentions or ()
        if mention.summary
    ]
    summary, document = np.array(lengths).reshape(-1, 2).T
    step = np.minimum(document, LONGEST) // LENGTH_STEP
    shares = [(summary / document)[step == n] for n in range(LONGEST // LENGTH_STEP + 1)]
    return summary.sum() / max(1, len(summary)), [share.mean() if len(share) else None for share in shares]
