"""The second stage of `fast`: with the encoder frozen, the linker learns on the pairs that retrieval finds."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cdecr_hf.linking import Pairs
from cdecr_hf.linking.candidates import neighbour_keys
from cdecr_hf.linking.networks import LINKER_BLOCK, LinkerScorer
from cdecr_hf.models.pairing import pairs_of
from cdecr_hf.models.runtime import TorchNetworks
from cdecr_hf.models.shards import sharded
from cdecr_hf.training.mining import PairMiner
from cdecr_hf.training.samplers import related_runs
from cdecr_hf.training.stage import Stage, pair_loss
from cdecr_hf.training.validation import EncodedSplit, encoded_splits, figures_of

RUN, OTHERS = 32, 5
NOISES = 1 << 15
# In an epoch, so that a new linker also learns from a small corpus.
FEWEST_STEPS = 64


class LinkerStage(Stage):
    """An example is a mention and one of its `neighbours` or of its story: without summaries, with them, or mixed.

    The encoder knows its training mentions far better than it will know any others. Noise on the linker's inputs
    keeps it from trusting them as much.

    Args:
        mentions: About how many mentions of each corpus are mined, in whole topics.
        balance: How much less the pairs of large events weigh.
        neighbours: Neighbours mined for each mention.
        scattered: Neighbours mined for each once more, after its sentence has moved into a random article.
        noise: Standard deviations of the noise on the comparison of vectors, and on the lexical evidence.
        afresh: Forget what the linker learnt beside the encoder. A run that starts from a checkpoint never does.
    """

    parts = ("linker",)

    def __init__(
        self,
        *args: Any,
        neighbours: int,
        scattered: int,
        noise: tuple[float, float],
        afresh: bool,
        mentions: int = 10_000,
        balance: float = 0,
    ) -> None:
        super().__init__(*args)
        assert self.model.linker
        for layer in self.model.linker.modules() if afresh else ():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
        self.fewest = FEWEST_STEPS * self.batch_size if afresh else 0
        random = np.random.default_rng(0)
        corpora = [corpus.sample(mentions) for corpus in self.data.train if not corpus.teacher]
        miner, self.balance = PairMiner.of(self.model, self.tokenizer, corpora, progress=self.progress), balance
        found = []
        for picked in miner.picks(random):
            # Merge checks and small inputs also ask about mentions of one story that are nothing alike.
            runs = related_runs(miner.mentions, picked, RUN, random)
            others = np.stack([random.permuted(runs, axis=1).ravel() for _ in range(OTHERS)], axis=1)
            found += [miner.near(picked, neighbours)]
            found += [neighbour_keys(runs.ravel(), np.where(others == runs.reshape(-1, 1), -1, others))]
        parts = [self._examples(miner, np.concatenate(found))]
        if scattered:
            moved = miner.scattered(self.model.linker.idf.cpu().numpy(), random)
            found = [moved.near(picked, scattered) for picked in moved.picks(random)]
            parts.append(self._examples(moved, np.concatenate(found)))
        *self.inputs, self.targets = (torch.cat(x) for x in zip(*parts, strict=True))
        comparison, evidence = (random.normal(size=(NOISES, x.shape[1])) for x in self.inputs)
        evidence[:, len(self.model.config.features) :] = 0
        self.noises = [torch.tensor(scale * x).float() for scale, x in zip(noise, (comparison, evidence), strict=True)]

    def _examples(self, miner: PairMiner, keys: np.ndarray) -> tuple[Tensor, ...]:
        """The linker's two inputs for these pairs of mentions, and their targets."""
        a, b = pairs_of(keys)
        pairs, scorer = Pairs(miner.table, miner.rows[a], miner.rows[b]), LinkerScorer(TorchNetworks(self.model))

        def inputs(start: int) -> tuple[Tensor, ...]:
            return tuple(map(torch.from_numpy, scorer.inputs(pairs[start : start + LINKER_BLOCK])))

        columns = map(torch.cat, zip(*sharded(inputs, range(0, len(a), LINKER_BLOCK)), strict=True))
        return *columns, torch.from_numpy(miner.mentions.targets(a, b, self.balance))

    def epoch(self, number: int, random: np.random.Generator) -> np.ndarray:
        """An example's number also names its noise, which is then the same however a batch is divided."""
        pairs = np.resize(random.permutation(len(self.targets)), max(len(self.targets), self.fewest))
        return pairs * NOISES + random.integers(NOISES, size=len(pairs))

    def loss(self, examples: np.ndarray) -> Tensor:
        assert self.model.linker
        pairs, noises = np.divmod(examples, NOISES)
        inputs = (self.tensor(x[pairs] + noise[noises]) for x, noise in zip(self.inputs, self.noises, strict=True))
        return pair_loss(self.model.linker(*inputs), self.tensor(self.targets[pairs])).mean()

    def validate(self) -> dict[str, float]:
        return figures_of(self.resolver(), self.splits)

    @cached_property
    def splits(self) -> list[EncodedSplit]:
        return encoded_splits(self.resolver(), self.data.validation)
