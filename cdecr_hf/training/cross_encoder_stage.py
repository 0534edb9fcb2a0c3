"""The paper's second stage, and the last of `accurate`: a cross-encoder learns on the pairs that it will be asked."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cdecr_hf.linking.networks import LinkerScorer
from cdecr_hf.linking.retrieval import nearest
from cdecr_hf.linking.scorers import Pairs, bounded_logit
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.pairing import pairs_of
from cdecr_hf.models.runtime import TorchNetworks
from cdecr_hf.training.data import IGNORED
from cdecr_hf.training.mining import SUMMARY_SHARES, PairMiner
from cdecr_hf.training.stage import Stage
from cdecr_hf.training.validation import EncodedSplit, encoded_splits, figures_of

logger = logging.getLogger(__name__)


class CrossEncoderStage(Stage):
    """An example is a mention and one of its neighbours, mined once.

    With a linker, the logit is blended with the linker's.

    Args:
        neighbours: Neighbours mined for each mention.
        pairs: With a linker, how many of those pairs each epoch draws, the doubtful ones first; by default all.
        summary_shares: With a linker, pairs are mined once with each of these shares of the summaries.
        choose_by: The figure that chooses the epoch: "b_cubed" as in the paper, or "conll".
    """

    parts = ("cross_encoder",)

    def __init__(
        self,
        *args: Any,
        neighbours: int,
        pairs: int | None = None,
        summary_shares: Sequence[float] = SUMMARY_SHARES,
        choose_by: str = "conll",
    ) -> None:
        super().__init__(*args)
        assert self.model.cross_encoder
        self.collator = Collator(self.tokenizer, self.model.cross_encoder.config.max_tokens)
        self.batch_tokens = TorchNetworks(self.model).batch_tokens * 3 // 2
        self.drawn, self.choose_by = pairs, choose_by
        if self.model.linker:
            self._mine_doubtful(neighbours, summary_shares)
        else:
            self._mine_all(neighbours)
        logger.info("Mined %d pairs, of which %d corefer.", len(self.same), self.same.sum())

    def _mine_all(self, neighbours: int) -> None:
        """The paper's ordered pairs."""
        self.pairs, same = [], []
        for split in encoded_splits(self.resolver(), self.data.train):
            rows = np.flatnonzero(split.gold != IGNORED)
            found = nearest(split.table.keys, rows, neighbours)
            a, b = rows.repeat(neighbours)[found.ravel() >= 0], found[found >= 0]
            self.pairs += [(split.table.places[x], split.table.places[y]) for x, y in zip(a, b, strict=True)]
            same.append(split.gold[a] == split.gold[b])
        self.same = np.concatenate(same).astype(np.float32)
        self.prior, self.chance = np.zeros_like(self.same), np.ones(len(self.same))

    def _mine_doubtful(self, neighbours: int, summary_shares: Sequence[float]) -> None:
        miner = PairMiner.of(self.model, self.tokenizer, self.data.train, progress=self.progress)
        picks = miner.picks(np.random.default_rng(0), summary_shares)
        a, b = pairs_of(np.unique(np.concatenate([miner.near(picked, neighbours) for picked in picks])))
        self.same = (miner.mentions.label[a] == miner.mentions.label[b]).astype(np.float32)
        a, b, corpus = miner.rows[a], miner.rows[b], miner.mentions.corpus[a]
        linked = LinkerScorer(TorchNetworks(self.model))(Pairs(miner.table, a, b))
        self.pairs = [(miner.table.places[x], miner.table.places[y]) for x, y in zip(a, b, strict=True)]
        self.prior = self.model.config.blend[0] * bounded_logit(linked)
        # A few mentions are in most of the doubtful pairs, and would be all that is learnt.
        doubt = (linked * (1 - linked)).astype(float) + 1e-6
        load = np.bincount(np.concatenate([a, b]), np.tile(doubt, 2))
        self.chance = doubt / (1 + load[a] + load[b]) ** 0.5
        self.chance /= np.bincount(corpus, self.chance)[corpus]

    def epoch(self, number: int, random: np.random.Generator) -> np.ndarray:
        if self.drawn is None or self.drawn >= len(self.pairs):
            return random.permutation(len(self.pairs))
        chosen = random.choice(len(self.pairs), self.drawn, replace=False, p=self.chance / self.chance.sum())
        return random.permutation(chosen)

    def loss(self, examples: np.ndarray) -> Tensor:
        assert self.model.cross_encoder
        sizes = [self.collator.pair_size(*self.pairs[n]) for n in examples]
        groups = [examples[group] for group in by_length(sizes, self.batch_tokens)]
        inputs = (self.tensors(self.collator.pairs([self.pairs[n] for n in group])) for group in groups)
        logits, examples = torch.cat([self.model.cross_encoder(**x) for x in inputs]), np.concatenate(groups)
        logits = logits.float() + self.tensor(self.prior[examples])
        return functional.binary_cross_entropy_with_logits(logits, self.tensor(self.same[examples]))

    def validate(self) -> dict[str, float]:
        return figures_of(self.resolver(), self.splits, self.choose_by)

    @cached_property
    def splits(self) -> list[EncodedSplit]:
        return encoded_splits(self.resolver(), self.data.validation)
