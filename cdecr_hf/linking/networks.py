"""The scorers that run a checkpoint's networks."""

from typing import Any

import numpy as np
from scipy.special import expit
from tqdm.auto import tqdm

from cdecr_hf.linking.scorers import Cascade, Pairs, Remembered, Scorer
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.features import pair_features
from cdecr_hf.models.networks import Networks, mapping
from cdecr_hf.models.shards import sharded
from cdecr_hf.models.tokens import PlainTokenizer

LINKER_BLOCK = 16_384
# Work that a process does before it shares its results with the others.
BLOCKS_A_JOB = BATCHES_A_JOB = 16


def checkpoint_scorer(networks: Networks, tokenizer: PlainTokenizer) -> Scorer:
    """The linker, the cross-encoder, or both in a cascade: whichever the checkpoint has."""
    config = networks.config
    if not config.cross_encoder_config:
        return LinkerScorer(networks)
    slow = Remembered(CrossEncoderScorer(networks, tokenizer))
    return Cascade(LinkerScorer(networks), slow, config.unsure, config.blend) if config.linker else slow


class LinkerScorer:
    def __init__(self, networks: Networks) -> None:
        self.networks = networks

    def __call__(self, pairs: Pairs) -> np.ndarray:
        def score(start: int) -> np.ndarray:
            return self.networks.run("link", *self.inputs(pairs[start : start + LINKER_BLOCK]))

        def work(job: range) -> np.ndarray:
            with mapping(self.networks) as start:
                return np.concatenate(list(start(score, job)))

        blocks = range(0, len(pairs), LINKER_BLOCK)
        jobs = [blocks[start : start + BLOCKS_A_JOB] for start in range(0, len(blocks), BLOCKS_A_JOB)]
        done = _bar(sharded(work, jobs), "Linking", len(jobs), pairs.progress)
        return np.concatenate([np.empty(0, np.float32), *done])

    def inputs(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """The comparison of vectors, and the lexical features, for each of one or more pairs."""
        networks, table, size = self.networks, pairs.table, self.networks.batch_pairs
        assert table.evidence

        def compare(start: int) -> np.ndarray:
            return networks.run("compare", *(table.vectors[side[start : start + size]] for side in (pairs.a, pairs.b)))

        with mapping(networks) as start:
            comparisons = start(compare, range(0, len(pairs), size))
            features = pair_features(table.evidence, networks.config.features, pairs.a, pairs.b)
            return np.concatenate(list(comparisons)), features


class CrossEncoderScorer:
    def __init__(self, networks: Networks, tokenizer: PlainTokenizer) -> None:
        self.networks = networks
        self.collator = Collator(tokenizer, networks.config.cross_encoder_config.max_tokens)

    def __call__(self, pairs: Pairs) -> np.ndarray:
        places = [(pairs.table.places[a], pairs.table.places[b]) for a, b in zip(pairs.a, pairs.b, strict=True)]
        batches = list(by_length([self.collator.pair_size(*pair) for pair in places], self.networks.batch_tokens))
        jobs = [batches[start : start + BATCHES_A_JOB] for start in range(0, len(batches), BATCHES_A_JOB)]

        def judge(batch: list[int]) -> np.ndarray:
            inputs, run = self.collator.pairs([places[n] for n in batch]), self.networks.run
            return run("judge", run("read_pairs", inputs["input_ids"], inputs["attention_mask"]), inputs["spans"])

        def work(job: list[list[int]]) -> np.ndarray:
            with mapping(self.networks) as start:
                return expit(np.concatenate(list(start(judge, job)), dtype=float))

        probability = np.empty(len(pairs))
        for found, job in zip(_bar(sharded(work, jobs), "Judging pairs", len(jobs), pairs.progress), jobs, strict=True):
            probability[np.concatenate(job)] = found
        return probability


def _bar(batches: Any, description: str, total: int, progress: bool) -> Any:
    return tqdm(batches, description, total, unit="batch", leave=False) if progress else batches
