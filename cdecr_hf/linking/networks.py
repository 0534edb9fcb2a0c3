"""The scorers that run a checkpoint's networks."""

from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from cdecr_hf.linking.scorers import Cascade, Pairs, Remembered, Scorer
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.features import pair_features
from cdecr_hf.models.runtime import Runtime
from cdecr_hf.models.shards import sharded

LINKER_BLOCK = 16_384
# Few enough pairs for their vectors to stay in the processor's cache.
VECTOR_BLOCK = 256
# Work that a process does before it shares its results with the others.
BLOCKS_A_JOB = BATCHES_A_JOB = 16


def checkpoint_scorer(model: CdecrModel, tokenizer: Any, precision: str) -> Scorer:
    """The linker, the cross-encoder, or both in a cascade: whichever the checkpoint has."""
    if not model.cross_encoder:
        return LinkerScorer(model)
    slow = Remembered(CrossEncoderScorer(model, tokenizer, precision))
    return Cascade(LinkerScorer(model), slow, model.config.unsure, model.config.blend) if model.linker else slow


class LinkerScorer:
    def __init__(self, model: CdecrModel) -> None:
        self.model = model

    def __call__(self, pairs: Pairs) -> np.ndarray:
        @torch.inference_mode()
        def work(start: int) -> np.ndarray:
            assert self.model.linker
            return self.model.linker(*self.inputs(pairs[start : start + LINKER_BLOCK])).sigmoid().cpu().numpy()

        blocks = range(0, len(pairs), LINKER_BLOCK)
        done = _bar(sharded(work, blocks, at_once=BLOCKS_A_JOB), "Linking", len(blocks), pairs.progress)
        return np.concatenate([np.empty(0, np.float32), *done])

    @torch.no_grad()
    def inputs(self, pairs: Pairs) -> tuple[torch.Tensor, torch.Tensor]:
        """The comparison of vectors, and the lexical features, for each of one or more pairs."""
        model, table = self.model, pairs.table
        assert model.linker and model.encoder.views and table.evidence
        size, comparisons = VECTOR_BLOCK if model.device.type == "cpu" else LINKER_BLOCK, []
        for start in range(0, len(pairs), size):
            packed = (torch.from_numpy(table.vectors[side[start : start + size]]) for side in (pairs.a, pairs.b))
            comparisons.append(model.linker.compare(*(model.encoder.views.unpack(x.to(model.device)) for x in packed)))
        features = pair_features(table.evidence, model.config.features, pairs.a, pairs.b)
        return torch.cat(comparisons), torch.from_numpy(features).to(model.device)


class CrossEncoderScorer:
    def __init__(self, model: CdecrModel, tokenizer: Any, precision: str) -> None:
        assert model.cross_encoder
        self.model, self.runtime = model.cross_encoder, Runtime(model.cross_encoder.backbone, precision)
        self.collator = Collator(tokenizer, self.model.config.max_tokens)

    def __call__(self, pairs: Pairs) -> np.ndarray:
        places = [(pairs.table.places[a], pairs.table.places[b]) for a, b in zip(pairs.a, pairs.b, strict=True)]
        batches = list(by_length([self.collator.pair_size(*pair) for pair in places], self.runtime.batch_tokens))
        jobs = [batches[start : start + BATCHES_A_JOB] for start in range(0, len(batches), BATCHES_A_JOB)]

        @torch.inference_mode()
        def work(job: list[list[int]]) -> np.ndarray:
            read = self.runtime.map(self.collator.pairs([places[n] for n in batch]) for batch in job)
            logits = torch.cat([self.model.judge(hidden, inputs["spans"]) for inputs, hidden in read])
            return logits.cpu().double().sigmoid().numpy()

        probability = np.empty(len(pairs))
        for found, job in zip(_bar(sharded(work, jobs), "Judging pairs", len(jobs), pairs.progress), jobs, strict=True):
            probability[np.concatenate(job)] = found
        return probability


def _bar(batches: Any, description: str, total: int, progress: bool) -> Any:
    return tqdm(batches, description, total, unit="batch", leave=False) if progress else batches
