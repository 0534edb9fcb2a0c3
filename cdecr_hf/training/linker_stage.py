"""The second stage of `fast`: with the encoder frozen, the linker learns on the pairs that retrieval finds."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cdecr_hf.linking import Pairs
from cdecr_hf.linking.candidates import neighbour_keys
from cdecr_hf.linking.networks import LINKER_BLOCK, LinkerScorer
from cdecr_hf.models.pairing import pairs_of
from cdecr_hf.models.shards import sharded
from cdecr_hf.training.mining import PairMiner
from cdecr_hf.training.samplers import related_runs
from cdecr_hf.training.stage import Stage
from cdecr_hf.training.validation import encoded_splits, figures_of

RUN, OTHERS = 32, 5
NOISES = 1 << 15
# In an epoch, so that a new linker also learns from a small corpus.
FEWEST_STEPS = 64


class LinkerStage(Stage):
    """An example is a mention and one of its `neighbours` or of its story: without summaries, with them, or mixed.

    The encoder knows its training mentions far better than it will know any others. Noise on the linker's inputs
    keeps it from trusting them as much.

    Args:
        neighbours: Neighbours mined for each mention.
        scattered: Neighbours mined for each once more, after its sentence has moved into a random article.
        noise: Standard deviations of the noise on the comparison of vectors, and on the lexical evidence.
        afresh: Forget what the linker learnt beside the encoder. A run that starts from a checkpoint never does.
    """

    parts = ("linker",)

    def __init__(self, *args: Any, neighbours: int, scattered: int, noise: tuple[float, float], afresh: bool) -> None:
        super().__init__(*args)
        assert self.model.linker
        for layer in self.model.linker.modules() if afresh else ():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
        self.fewest = FEWEST_STEPS * self.batch_size if afresh else 0
        resolver, random = self.resolver(), np.random.default_rng(0)
        miner = PairMiner.of(self.model, self.tokenizer, self.data, progress=self.progress)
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
        *self.inputs, self.same = (torch.cat(x) for x in zip(*parts, strict=True))
        comparison, evidence = (random.normal(size=(NOISES, x.shape[1])) for x in self.inputs)
        evidence[:, len(self.model.config.features) :] = 0
        self.noises = [torch.tensor(scale * x).float() for scale, x in zip(noise, (comparison, evidence), strict=True)]
        self.splits = encoded_splits(resolver, self.data.validation)

    def _examples(self, miner: PairMiner, keys: np.ndarray) -> tuple[Tensor, ...]:
        """The linker's two inputs for these pairs of mentions, and whether they corefer."""
        a, b = pairs_of(keys)
        pairs = Pairs(miner.table, miner.rows[a], miner.rows[b])

        def inputs(start: int) -> tuple[Tensor, ...]:
            return tuple(x.cpu() for x in LinkerScorer(self.model).inputs(pairs[start : start + LINKER_BLOCK]))

        columns = map(torch.cat, zip(*sharded(inputs, range(0, len(a), LINKER_BLOCK)), strict=True))
        return *columns, torch.from_numpy(miner.mentions.label[a] == miner.mentions.label[b]).float()

    def epoch(self, random: np.random.Generator) -> np.ndarray:
        """An example's number also names its noise, which is then the same however a batch is divided."""
        pairs = np.resize(random.permutation(len(self.same)), max(len(self.same), self.fewest))
        return pairs * NOISES + random.integers(NOISES, size=len(pairs))

    def loss(self, examples: np.ndarray) -> Tensor:
        assert self.model.linker
        pairs, noises = np.divmod(examples, NOISES)
        inputs = (self.tensor(x[pairs] + noise[noises]) for x, noise in zip(self.inputs, self.noises, strict=True))
        return functional.binary_cross_entropy_with_logits(self.model.linker(*inputs), self.tensor(self.same[pairs]))

    def validate(self) -> dict[str, float]:
        return figures_of(self.resolver(), self.splits)
