"""Judging a model by the events that it finds in the validation data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cdecr_hf.linking import Cascade, Links, MentionTable, Neighbours, Pairs, Rules, Scorer, link
from cdecr_hf.linking.scorers import Remembered
from cdecr_hf.models.configuration import LINK_RULES
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.scoring import Scores, detection_score, score_labels
from cdecr_hf.training.data import Corpus

# The rules guard against raw text that labelled data hardly have, so one is dropped only for this much CoNLL F1.
RULE_WORTH = 0.01


@dataclass(frozen=True)
class EncodedSplit:
    """An encoded corpus, and the gold label of each row of its table."""

    name: str
    table: MentionTable
    gold: np.ndarray

    @classmethod
    def of(cls, resolver: Resolver, corpus: Corpus, *, summaries: bool = True) -> "EncodedSplit":
        order, table = resolver.encode(corpus.documents, summaries=summaries)
        return cls(corpus.name + ("" if summaries else " without summaries"), table, corpus.labels(order))

    def scores(self, resolver: Resolver) -> Scores:
        return score_labels(self.gold, resolver.cluster(self.table).labels)


def encoded_splits(resolver: Resolver, corpora: Sequence[Corpus]) -> list[EncodedSplit]:
    """Each corpus as it is; for a linker, which must also work without summaries, without them too."""
    both = [corpus for corpus in corpora if corpus.has_summaries and resolver.config.linker]
    return [EncodedSplit.of(resolver, c) for c in corpora] + [
        EncodedSplit.of(resolver, c, summaries=False) for c in both
    ]


def figures_of(resolver: Resolver, splits: Sequence[EncodedSplit], metric: str = "conll") -> dict[str, float]:
    """The metric's F1 on each split, and their mean as the `score`."""
    scores = {split.name: split.scores(resolver) for split in splits}
    figures = {name: s.conll_f1 if metric == "conll" else getattr(s, metric).f1 for name, s in scores.items()}
    return figures | {"score": float(np.mean(list(figures.values())))}


def detection_f1(resolver: Resolver, corpora: Sequence[Corpus]) -> dict[str, float]:
    """Exact-span F1 inside the `annotated` ranges of each corpus that has some."""
    figures = {}
    for corpus in corpora if resolver.config.detector else ():
        if key := [document for document in corpus.documents if document.annotated]:
            # Only the annotated sentences are scored, so only they are read.
            raw = [
                replace(d, mentions=None, sentences=tuple(s for s in d.sentences or () if _meets(s, d.annotated or ())))
                for d in key
            ]
            figures[f"{corpus.name} detection"] = detection_score(key, resolver.detect(raw, progress=False)).f1
    return figures


def calibrate(resolver: Resolver, corpora: Sequence[Corpus], thresholds: Sequence[float]) -> dict[str, Scores]:
    """Choose the config's blend, rules, threshold and calibration of confidence. Returns the scores."""
    config, splits, scorer = resolver.config, encoded_splits(resolver, corpora), resolver.scorer
    if isinstance(scorer, Cascade):
        config.blend = _blend(resolver, scorer, splits)
        scorer = replace(scorer, blend=config.blend)
    else:
        scorer = Remembered(scorer)
    # Of equally good thresholds, the one nearest to the recipe's wins.
    thresholds = sorted(thresholds or [config.threshold], key=lambda value: abs(value - config.threshold))

    def best_with(names: list[str]) -> _Trial:
        choices = (replace(Rules.of(config), names=names, threshold=threshold) for threshold in thresholds)
        return max((_Trial.of(resolver, scorer, rules, splits) for rules in choices), key=lambda trial: trial.f1)

    best = best_with(list(config.rules))
    for rule in LINK_RULES if config.linker else ():
        if rule in best.rules.names:
            without = best_with([other for other in best.rules.names if other != rule])
            best = without if without.f1 >= best.f1 + RULE_WORTH else best
    config.rules, config.threshold = list(best.rules.names), best.rules.threshold
    alone, support = map(np.concatenate, zip(*(links.support() for links in best.links), strict=True))
    right = np.concatenate([rightness(links, split.gold) for links, split in zip(best.links, splits, strict=True)])
    config.calibration = [
        _logistic(support[alone == lone], right[alone == lone], prior) for lone, prior in enumerate(config.calibration)
    ]
    return {split.name: score for split, score in zip(splits, best.scores, strict=True)}


@dataclass(frozen=True)
class _Trial:
    """The splits, linked under these rules."""

    rules: Rules
    links: list[Links]
    scores: list[Scores]

    @classmethod
    def of(cls, resolver: Resolver, scorer: Scorer, rules: Rules, splits: Sequence[EncodedSplit]) -> "_Trial":
        links = [link(Neighbours.of(split.table, resolver.config), scorer, rules) for split in splits]
        return cls(rules, links, [score_labels(s.gold, x.labels) for s, x in zip(splits, links, strict=True)])

    @property
    def f1(self) -> float:
        return float(np.mean([scores.conll_f1 for scores in self.scores]))


def _blend(resolver: Resolver, cascade: Cascade, splits: Sequence[EncodedSplit]) -> list[float]:
    """How far to trust the linker and the cross-encoder. Their training pairs cannot say: both know them too well."""
    logits, same = [], []
    for split in splits:
        links = resolver.cluster(split.table)
        _, unsure, found = cascade.ask(Pairs(split.table, links.a, links.b)[links.probability > 0])
        logits.append(found)
        same.append((split.gold[links.a] == split.gold[links.b])[links.probability > 0][unsure])
    return _logistic(np.concatenate(logits), np.concatenate(same), cascade.blend)


def rightness(links: Links, gold: np.ndarray) -> np.ndarray:
    """What confidence predicts: the share of a mention's links that are right; for a lone one, whether it is alone."""
    _, cell, counts = np.unique([links.labels, gold], axis=1, return_inverse=True, return_counts=True)
    others = np.bincount(links.labels)[links.labels] - 1
    return np.where(others > 0, (counts[cell] - 1) / np.maximum(others, 1), np.bincount(gold)[gold] == 1)


def _logistic(x: np.ndarray, y: np.ndarray, prior: Sequence[float]) -> list[float]:
    """Logistic regression, drawn slightly to `prior` so that a few examples give sane weights."""

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        z, away = x @ weights, weights - prior
        return (np.logaddexp(0, z) - y * z).sum() + away @ away / 2, x.T @ (expit(z) - y) + away

    return minimize(cost, prior, jac=True).x.round(4).tolist()


def _meets(span: tuple[int, int], ranges: Sequence[tuple[int, int]]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in ranges)
