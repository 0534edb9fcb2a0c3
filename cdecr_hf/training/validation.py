"""Judging a model by the events that it finds in the validation data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cdecr_hf.models import CdecrConfig
from cdecr_hf.models.pairing import pairs_of
from cdecr_hf.resolve.linking import Links, link
from cdecr_hf.resolve.pairs import Cascade
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.table import MentionTable
from cdecr_hf.scoring import Scores, detection_score, score_labels
from cdecr_hf.training.data import Corpus

# The rules guard against raw text that labelled data hardly have, so one is dropped only for this much CoNLL F1.
RULE_WORTH = 0.01


@dataclass(frozen=True)
class Exam:
    """An encoded corpus, and the gold label of each row of its table."""

    name: str
    table: MentionTable
    gold: np.ndarray

    @classmethod
    def of(cls, resolver: Resolver, corpus: Corpus, *, summaries: bool = True) -> "Exam":
        order, table = resolver.encode(corpus.documents, summaries=summaries)
        return cls(corpus.name + ("" if summaries else " without summaries"), table, corpus.labels(order))

    def scores(self, resolver: Resolver) -> Scores:
        return score_labels(self.gold, resolver.link(self.table).labels)


def exams(resolver: Resolver, corpora: Sequence[Corpus]) -> list[Exam]:
    """Each corpus as it is; for a linker, which must also work without summaries, without them too."""
    both = [corpus for corpus in corpora if corpus.has_summaries and resolver.config.linker]
    return [Exam.of(resolver, c) for c in corpora] + [Exam.of(resolver, c, summaries=False) for c in both]


def figures_of(resolver: Resolver, papers: Sequence[Exam], metric: str = "conll") -> dict[str, float]:
    """The metric's F1 on each exam, and their mean as the `score`."""
    scores = {exam.name: exam.scores(resolver) for exam in papers}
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
    config, papers = resolver.config, exams(resolver, corpora)
    scorers = [Cascade(resolver.model, exam.table, resolver.judge) for exam in papers]
    if resolver.judge and config.linker:
        config.blend = _blend(config, scorers, papers)
    # Of equally good thresholds, the one nearest to the recipe's wins.
    thresholds = sorted(thresholds or [config.threshold], key=lambda value: abs(value - config.threshold))

    def best_with(rules: list[str]) -> _Trial:
        return max((_Trial.of(config, rules, x, scorers, papers) for x in thresholds), key=lambda trial: trial.f1)

    best = best_with(list(config.rules))
    for rule in best.rules if config.linker else ():
        without = best_with([other for other in best.rules if other != rule])
        if without.f1 >= best.f1 + RULE_WORTH:
            best = without
    config.rules, config.threshold, links = best.rules, best.threshold, best.links
    alone, support = map(np.concatenate, zip(*(x.support() for x in links), strict=True))
    right = np.concatenate([rightness(x, exam.gold) for x, exam in zip(links, papers, strict=True)])
    config.calibration = [
        _logistic(support[alone == lone], right[alone == lone], prior) for lone, prior in enumerate(config.calibration)
    ]
    return {exam.name: score for exam, score in zip(papers, best.scores, strict=True)}


@dataclass(frozen=True)
class _Trial:
    """The exams, linked under these rules at this threshold."""

    rules: list[str]
    threshold: float
    links: list[Links]
    scores: list[Scores]

    @classmethod
    def of(
        cls, config: CdecrConfig, rules: list[str], threshold: float, scorers: Sequence[Cascade], papers: Sequence[Exam]
    ) -> "_Trial":
        config.rules, config.threshold = rules, threshold
        links = [link(scorer, config) for scorer in scorers]
        return cls(
            rules, threshold, links, [score_labels(e.gold, x.labels) for e, x in zip(papers, links, strict=True)]
        )

    @property
    def f1(self) -> float:
        return float(np.mean([scores.conll_f1 for scores in self.scores]))


def _blend(config: CdecrConfig, scorers: Sequence[Cascade], papers: Sequence[Exam]) -> list[float]:
    """How far to trust the linker and the cross-encoder. Their training pairs cannot say: both know them too well."""
    verdicts, same = [np.empty((0, len(config.blend)))], [np.empty(0, bool)]
    for scorer, exam in zip(scorers, papers, strict=True):
        link(scorer, config)
        if keys := list(scorer.judged):
            a, b = pairs_of(np.array(keys))
            verdicts.append(scorer.verdicts(keys, scorer.link(a, b)))
            same.append(exam.gold[a] == exam.gold[b])
    return _logistic(np.concatenate(verdicts), np.concatenate(same), config.blend)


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
