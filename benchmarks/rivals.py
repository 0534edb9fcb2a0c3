"""Speed against what a user would pick instead, and against the paper's system as its authors released it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.large_inputs import corpus
from benchmarks.measuring import seconds, side_by_side
from cdecr_hf import Resolver
from cdecr_hf.documents import Document, sentence_spans, sentences_of
from cdecr_hf.linking import Neighbours, Pairs
from cdecr_hf.linking.clustering import PairProbability, cluster
from cdecr_hf.models import CdecrConfig, CdecrModel
from cdecr_hf.models.checkpoint import load_backbone, load_config
from cdecr_hf.models.pairing import pair_keys, pairs_of
from cdecr_hf.models.windows import Windower
from cdecr_hf.scoring import score_documents, score_labels
from cdecr_hf.training.recipe import Recipe

SAMPLE = 6


def embeddings(data: Path) -> Iterator[str]:
    """`fast` without summaries against sentence-transformers and scikit-learn, on the same backbone."""
    from sentence_transformers import SentenceTransformer
    from sklearn.cluster import AgglomerativeClustering

    resolver, config = Resolver.from_pretrained(), load_config("fast")
    encoder = SentenceTransformer(config.adapter_of, revision=config.backbone_revision)

    def embed(documents: Sequence[Document]) -> np.ndarray:
        spans = [(d, sentence_spans(d), m) for d in documents for m in d.mentions or ()]
        sentences = [d.text[slice(*sentences_of(s, m.start, m.end))] for d, s, m in spans]
        triggers = [d.text[m.start : m.end] for d, _, m in spans]
        distinct, rows = np.unique(sentences + triggers, return_inverse=True)
        return np.hstack(np.split(encoder.encode(distinct.tolist())[rows], 2))

    def group(vectors: np.ndarray, distance: float) -> np.ndarray:
        rule = {"metric": "cosine", "linkage": "average", "distance_threshold": distance}
        return AgglomerativeClustering(None, **rule).fit_predict(vectors)

    def f1(documents: Sequence[Document], vectors: np.ndarray, distance: float) -> float:
        return score_labels([m.cluster for d in documents for m in d.mentions or ()], group(vectors, distance)).conll_f1

    def rival(documents: Sequence[Document], distance: float) -> np.ndarray:
        return group(embed(documents), distance)

    for name in ("ecb_plus", "gvc"):
        validation, test = corpus(data, f"{name}.validation"), corpus(data, f"{name}.test")
        distance = max(np.arange(0.2, 0.7, 0.05), key=partial(f1, validation, embed(validation)))
        ours = partial(resolver.resolve, test, summaries=False, progress=False)
        scores = 100 * score_documents(test, ours().documents).conll_f1, 100 * f1(test, embed(test), distance)
        us, them = side_by_side(ours, partial(rival, test, distance), rounds=5)
        yield f"{name}: {us:.2f} s against {them:.2f} s, {them / us:.2f} times"
        yield f"{name}: F1 {scores[0]:.1f} against {scores[1]:.1f}"


def accurate(data: Path) -> Iterator[str]:
    """What `accurate` costs, on ECB+ test without summaries and with them."""
    test = corpus(data, "ecb_plus.test")
    resolvers = [Resolver.from_pretrained(name) for name in ("fast", "accurate")]
    for resolver in resolvers:
        resolver.resolve(test[:3], progress=False)
    for name, summaries in {"without summaries": False, "with summaries": True}.items():
        works = (partial(resolver.resolve, test, summaries=summaries, progress=False) for resolver in resolvers)
        fast, slow = side_by_side(*works, rounds=1 if summaries else 3)
        yield f"{name}: accurate {slow:.1f} s against fast's {fast:.1f} s, {slow / fast:.1f} times as long"


def paper(data: Path) -> Iterator[str]:
    """`fast` with summaries, and our `paper` inference, against the release: RoBERTa-large in fp32, padded to 512.

    Time does not depend on what the weights have learnt, so neither RoBERTa is fine-tuned, and both systems' pairs are
    counted from `fast`'s scores.
    """
    from transformers import AutoTokenizer

    fast, test, recipe = Resolver.from_pretrained(), corpus(data, "ecb_plus.test"), Recipe.load("paper")
    backbone, tokenizer = load_backbone(recipe.backbone), AutoTokenizer.from_pretrained(recipe.backbone)
    order, table = fast.encode(test)
    rows = np.arange(len(table))
    a, b = pairs_of(Neighbours(table, 10, 1).propose(rows))

    def score(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return fast.scorer(Pairs(table, x, y))

    probability, asked = score(a, b), set(pair_keys(a, b).tolist())

    def counting(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        asked.update(pair_keys(x, y).tolist())
        return score(x, y)

    cluster(rows, a, b, probability, counting, threshold=0.5, budget=recipe.model["merge_budget"], linkage="pair")
    checks = _released_checks(a, b, probability, score, len(rows))

    padded = torch.randint(5, 20_000, (SAMPLE, 512))
    with torch.inference_mode():
        us, each = side_by_side(partial(fast.resolve, test, progress=False), partial(backbone, padded), rounds=2)
    each /= SAMPLE
    them = each * (len(rows) + len(a))
    yield f"the release: {each:.2f} s an input, {len(rows)} mentions, {len(a)} candidates, {checks} checking pairs"
    yield f"fast with summaries: {us:.1f} s against {them:.0f} s, {them / us:.0f} times"

    settings: dict[str, Any] = recipe.model | {"text_config": backbone.config}
    settings["cross_encoder_config"] |= {"text_config": backbone.config}
    model = CdecrModel(CdecrConfig(**settings))
    model.encoder.backbone = model.cross_encoder.backbone = backbone
    documents, pick = [test[index] for index in order], random.Random(0)
    placed = replace(table, places=Windower(tokenizer, model.config).places(documents))
    pairs = Pairs(placed, *pairs_of(np.array(pick.sample(sorted(asked), 2 * SAMPLE + 1))))
    some = pick.sample(documents, 3)
    for precision in ("fp32", "int8"):
        ours = Resolver(model, tokenizer, precision)
        ours.scorer(pairs[:1])
        ours.encoder(some[:1])
        a_pair = seconds(partial(ours.scorer, pairs[1:])) / len(pairs[1:])
        a_mention = seconds(partial(ours.encoder, some)) / sum(len(d.mentions or ()) for d in some)
        us, released = a_pair * len(asked) + a_mention * len(rows), them + each * checks
        yield f"paper, {precision}, {len(asked)} pairs: {us:.0f} s against {released:.0f} s, {released / us:.2f} times"


def _released_checks(
    a: np.ndarray, b: np.ndarray, probability: np.ndarray, score: PairProbability, mentions: int
) -> int:
    """Pairs that the release scores to check merges: all across the two clusters, anew for every candidate."""
    labels, total = np.arange(mentions), 0
    for n in np.argsort(-probability)[: (probability > 0.5).sum()]:
        left, right = (np.flatnonzero(labels == labels[side[n]]) for side in (a, b))
        if left[0] != right[0]:
            x, y = (grid.ravel() for grid in np.meshgrid(left[:100], right[:100]))
            total += len(x)
            if score(x, y).sum() / (len(left) * len(right)) >= 0.5:
                labels[right] = labels[left[0]]
    return total
