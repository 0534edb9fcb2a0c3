"""The probability that two mentions corefer: the linker's, corrected by the cross-encoder where it is unsure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import expit, logit
from tqdm.auto import tqdm

from cdecr_hf.models import CdecrModel
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.pairing import pair_keys, pairs_of
from cdecr_hf.models.runtime import Runtime
from cdecr_hf.models.windows import Place
from cdecr_hf.resolve.shards import sharded
from cdecr_hf.resolve.table import MentionTable

LINKER_BLOCK = 16_384
# Few enough pairs for their vectors to stay in the processor's cache.
VECTOR_BLOCK = 256
JUDGE_BLOCK = 16  # batches
# Below this probability a pair is not worth the rules' time.
UNLIKELY = 0.05


@torch.no_grad()
def linker_inputs(model: CdecrModel, table: MentionTable, a: np.ndarray, b: np.ndarray) -> tuple[torch.Tensor, ...]:
    """The comparison of vectors, and the lexical evidence, for each of one or more pairs."""
    assert model.linker and model.encoder.views and table.evidence
    unpack, blocks = model.encoder.views.unpack, range(0, len(a), VECTOR_BLOCK)
    comparisons = [
        model.linker.compare(*(unpack(torch.from_numpy(table.vectors[side[n : n + VECTOR_BLOCK]])) for side in (a, b)))
        for n in blocks
    ]
    return torch.cat(comparisons), torch.from_numpy(table.evidence.between(a, b))


def prior_logits(linked: np.ndarray) -> np.ndarray:
    """What a cross-encoder's logits are blended with: the linker's, or 0 where there is no linker."""
    return logit(np.nan_to_num(linked, nan=0.5).clip(1e-4, 1 - 1e-4))


class PairJudge:
    """The cross-encoder, ready to run: batches of pairs to their logits."""

    def __init__(self, model: CdecrModel, tokenizer: Any, precision: str) -> None:
        assert model.cross_encoder
        self.model, self.runtime = model.cross_encoder, Runtime(model.cross_encoder.backbone, precision)
        self.collator = Collator(tokenizer, self.model.config.max_tokens)

    @torch.inference_mode()
    def __call__(self, batches: Sequence[Sequence[tuple[Place, Place]]]) -> np.ndarray:
        read = self.runtime.map(map(self.collator.pairs, batches))
        return torch.cat([self.model.judge(hidden, inputs["spans"]) for inputs, hidden in read]).cpu().numpy()


class Cascade:
    """Scores pairs of a table's mentions. Without a linker every pair is unsure; no pair is judged twice."""

    def __init__(self, model: CdecrModel, table: MentionTable, judge: PairJudge | None) -> None:
        self.model, self.table, self.judge = model, table, judge
        self.judged: dict[int, float] = {}

    def __call__(self, a: np.ndarray, b: np.ndarray, *, progress: bool = False) -> np.ndarray:
        probability = np.full(len(a), np.nan, np.float32)
        if self.model.linker and len(a):
            probability = self.link(a, b, progress=progress)
        likely, out = np.flatnonzero(probability >= UNLIKELY), np.zeros(len(a), bool)
        for start in range(0, len(likely), LINKER_BLOCK):
            block = likely[start : start + LINKER_BLOCK]
            out[block] = self.table.ruled_out(a[block], b[block], self.model.config.rules)
        probability[out] = 0
        if self.judge:
            low, high = self.model.config.unsure
            unsure = ~(out | (probability < low) | (probability > high))
            keys = pair_keys(a[unsure], b[unsure]).tolist()
            self._judge(self.judge, sorted({key for key in keys if key not in self.judged}), progress)
            probability[unsure] = expit(self.verdicts(keys, probability[unsure]) @ self.model.config.blend)
        return probability

    def verdicts(self, keys: list[int], linked: np.ndarray) -> np.ndarray:
        """What `blend` weighs, for pairs that have been judged and that the linker gave these probabilities."""
        return np.column_stack([prior_logits(linked), [self.judged[key] for key in keys], np.ones(len(keys))])

    def link(self, a: np.ndarray, b: np.ndarray, *, progress: bool = False) -> np.ndarray:
        """The linker's probabilities alone."""

        @torch.inference_mode()
        def work(start: int) -> np.ndarray:
            assert self.model.linker
            inputs = linker_inputs(self.model, self.table, *(side[start : start + LINKER_BLOCK] for side in (a, b)))
            return self.model.linker(*(x.to(self.model.device) for x in inputs)).sigmoid().cpu().numpy()

        blocks = range(0, len(a), LINKER_BLOCK)
        done = sharded(work, blocks, at_once=16)
        return np.concatenate(list(_bar(done, "Linking", len(blocks), progress)))

    def _judge(self, judge: PairJudge, keys: list[int], progress: bool) -> None:
        places = self.table.places
        pairs = [(places[a], places[b]) for a, b in zip(*pairs_of(np.array(keys, np.int64)), strict=True)]
        lengths = [judge.collator.pair_size(a, b) for a, b in pairs]
        batches = list(by_length(lengths, judge.runtime.batch_tokens))
        jobs = [batches[start : start + JUDGE_BLOCK] for start in range(0, len(batches), JUDGE_BLOCK)]
        done = sharded(lambda job: judge([[pairs[n] for n in batch] for batch in job]), jobs)
        for logits, job in zip(_bar(done, "Judging pairs", len(jobs), progress), jobs, strict=True):
            self.judged.update(zip((keys[n] for batch in job for n in batch), logits.tolist(), strict=True))


def _bar(batches: Any, description: str, total: int, progress: bool) -> Any:
    return tqdm(batches, description, total, unit="batch", leave=False) if progress else batches
