"""Pairs of training mentions, found as resolving would find them, with the encoder frozen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cdecr_hf.linking.candidates import neighbour_keys
from cdecr_hf.linking.retrieval import nearest
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.data import Corpus, TrainingMentions, rows_in_table
from cdecr_hf.training.scattering import scatter

SUMMARY_SHARES = (0, 0.75)


@dataclass(frozen=True)
class PairMiner:
    """The training mentions, encoded. `rows` says where the table has each of their rows."""

    mentions: TrainingMentions
    table: MentionTable
    rows: np.ndarray

    @classmethod
    def of(cls, model: CdecrModel, tokenizer: Any, corpora: Sequence[Corpus], *, progress: bool) -> "PairMiner":
        """Encoded at the precision that resolving will use."""
        mentions = TrainingMentions.of(corpora)
        order, table = Resolver(model, tokenizer).encode(mentions.documents, progress=progress)
        return cls(mentions, table, rows_in_table(mentions.documents, order))

    def scattered(self, idf: np.ndarray, random: np.random.Generator) -> "PairMiner":
        """The same mentions in other articles. They keep their vectors, which come from their sentences."""
        evidence = Evidence.of(scatter(self.mentions.documents, random), idf)
        table = replace(self.table, vectors=self.table.vectors[self.rows], evidence=evidence)
        return replace(self, table=table, rows=np.arange(len(table)))

    def picks(self, random: np.random.Generator, shares: Sequence[float] = SUMMARY_SHARES) -> list[np.ndarray]:
        """A row of every mention, once for each share of summaries."""
        return [self.mentions.pick(share, random) for share in (shares if self.mentions.has_summary.any() else (0,))]

    def near(self, picked: np.ndarray, neighbours: int) -> np.ndarray:
        """The keys of the pairs of a picked row and its neighbours among the picked ones of its corpus."""
        corpora = [picked[self.mentions.corpus[picked] == corpus] for corpus in np.unique(self.mentions.corpus)]
        found = [nearest(lambda n: self.table.keys(self.rows[n]), rows, neighbours) for rows in corpora]
        return neighbour_keys(np.concatenate(corpora), np.concatenate(found))
