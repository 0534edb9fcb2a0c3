"""Rules that overrule the model, for what raw text has in plenty and labelled data hardly at all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cdecr_hf.language.words import NAMES, PRONOUNS, WORDS
from cdecr_hf.linking.scorers import Cascade, Pairs, Scorer
from cdecr_hf.linking.table import MentionTable
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.lexical import cosines

if TYPE_CHECKING:
    from cdecr_hf.models.configuration import CdecrConfig

# Below this probability a pair is not worth the rules' time.
UNLIKELY = 0.05
BLOCK = 16_384


@dataclass(frozen=True)
class Rules:
    """Which rules hold, and when two clusters merge; `CdecrConfig` explains the fields.

    `boilerplate` marks the table's rows whose sentence is boilerplate. By default the table's own documents decide.
    `settled` marks rows whose events have been published: two of those merge only at `settled_odds` times the odds
    of `threshold`.
    """

    names: Sequence[str]
    thresholds: Mapping[str, float]
    threshold: float
    merge_budget: int
    linkage: str
    boilerplate: np.ndarray | None = None
    settled: np.ndarray | None = None
    settled_odds: float = 1

    @classmethod
    def of(cls, config: "CdecrConfig") -> "Rules":
        return cls(config.rules, config.rule_thresholds or {}, config.threshold, config.merge_budget, config.linkage)

    @property
    def settled_threshold(self) -> float:
        return self.threshold * self.settled_odds / (self.threshold * self.settled_odds + 1 - self.threshold)

    def applied_to(self, scorer: Scorer, table: MentionTable) -> Scorer:
        """The scorer, with 0 for the table's pairs that a rule forbids."""
        if isinstance(scorer, Cascade):  # Its slow scorer is then not asked about them.
            return replace(scorer, first=self.applied_to(scorer.first, table))
        if (evidence := table.evidence) is None:
            return scorer
        footer = self.boilerplate
        if footer is None and "boilerplate" in self.names:
            footer = boilerplate(evidence, self.thresholds)
        reporting = evidence.traits["reporting"] > 0

        def score(pairs: Pairs) -> np.ndarray:
            probability = np.array(scorer(pairs), np.float32)
            likely = np.flatnonzero(probability >= UNLIKELY)
            for start in range(0, len(likely), BLOCK):
                block = likely[start : start + BLOCK]
                a, b = pairs.a[block], pairs.b[block]
                if footer is not None:
                    probability[block[footer[a] | footer[b]]] = 0
                if "statements" in self.names:
                    both = reporting[a] & reporting[b]
                    probability[block[both][statements(evidence, a[both], b[both], self.thresholds)]] = 0
                if "formulas" in self.names:
                    probability[block[formulas(evidence, a, b, self.thresholds)]] = 0
            return probability

        return score


def may_be_detected(words: str, rules: Sequence[str]) -> bool:
    """The rule `pronouns`. The corpora mark one where it stands for an event; in whole articles it mostly does not."""
    return "pronouns" not in rules or words.lower() not in PRONOUNS


def statements(evidence: Evidence, a: np.ndarray, b: np.ndarray, thresholds: Mapping[str, float]) -> np.ndarray:
    """Which pairs of reporting verbs report different things, as their sentences share few words."""
    return evidence.cosines("sentence", a, b)[:, WORDS] < thresholds["statements_cosine"]


def formulas(evidence: Evidence, a: np.ndarray, b: np.ndarray, thresholds: Mapping[str, float]) -> np.ndarray:
    """Which pairs are from unlike articles, and share no rare name in their sentences and none in their summaries.

    An article may recall another story's event. But it may also just share a formula with it, such as "anyone with
    information is asked to call".
    """
    apart = evidence.cosines("document", a, b)[:, WORDS] < thresholds["formulas_cosine"]
    if not apart.any():
        return apart
    a, b = a[apart], b[apart]
    x, y = evidence.sentence[a], evidence.sentence[b]
    names, words = evidence.of_sentences["rare names"], evidence.of_sentences["sentence"]
    shared = names[x].multiply(words[y]).sum(1) + names[y].multiply(words[x]).sum(1)
    apart[np.flatnonzero(apart)] = (shared == 0) & (evidence.cosines("summary", a, b)[:, NAMES] == 0)
    return apart


def boilerplate(evidence: Evidence, thresholds: Mapping[str, float]) -> np.ndarray:
    """Whether each mention's sentence recurs word for word in articles of which many are unrelated, as a footer does.

    Two articles are unrelated if their words or their leads have a low cosine: a long footer raises the first.
    """
    least, sentences = int(thresholds["boilerplate_documents"]), evidence.of_sentences["sentence"]
    wording = np.unique(sentences @ _random_direction(sentences.shape[1]), return_inverse=True)[1][evidence.sentence]
    # A use is a wording in a document. They are sorted by wording.
    sentence, document = np.divmod(np.unique(wording * len(evidence.days) + evidence.document), len(evidence.days))
    uses = np.bincount(sentence)
    repeated, first_use = np.flatnonzero(uses[sentence] >= least), np.cumsum(uses) - uses
    unrelated = np.zeros(len(uses))
    for start in range(0, len(repeated), BLOCK):
        use = repeated[start : start + BLOCK]
        own = sentence[use]
        # Each article that has the sentence is compared with the next few that have it, in a ring.
        for step in range(1, least):
            pair = document[use], document[first_use[own] + (use - first_use[own] + step) % uses[own]]
            whole, lead = (cosines(evidence.of_documents[bag], *pair)[:, WORDS] for bag in ("document", "lead"))
            np.add.at(unrelated, own, np.minimum(whole, lead) < thresholds["boilerplate_cosine"])
    return (unrelated > thresholds["boilerplate_share"] * uses * (least - 1))[wording]


@cache
def _random_direction(size: int) -> np.ndarray:
    return np.random.default_rng(0).random(size)
