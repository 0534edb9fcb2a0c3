"""Every figure of a shipped checkpoint in docs/accuracy.md.

python -m benchmarks.accuracy [--data DIR] [--model NAME] [CHECK...]
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.large_inputs import corpus
from benchmarks.measuring import run_checks
from benchmarks.summarize_replay import without_summaries
from cdecr_hf import EventStore, Resolver
from cdecr_hf.documents import Document
from cdecr_hf.scoring import detection_score, score_documents
from cdecr_hf.training.data import Corpus
from cdecr_hf.training.detokenize import detokenize
from cdecr_hf.training.scattering import scatter
from cdecr_hf.training.validation import encoded_splits, rightness

TRAINED_ON = ("ecb_plus", "gvc")
REPORTED = ("ecb_plus.test", "gvc.test", "newsroom.test", "fiction.validation", "fcc.test", "wec_eng.validation")


def _resolved(resolver: Resolver, documents: Sequence[Document]) -> list[Document]:
    return resolver.resolve(documents, progress=False).documents


def _f1(resolver: Resolver, documents: Sequence[Document]) -> float:
    return 100 * score_documents(documents, _resolved(resolver, documents)).conll_f1


def _both_ways(data: Path, *names: str) -> Iterator[tuple[str, list[Document]]]:
    for name in names:
        documents = corpus(data, name)
        if any(mention.summary for document in documents for mention in document.mentions or ()):
            yield f"{name}, with summaries", documents
        yield f"{name}, without", without_summaries(documents)


def marked(data: Path, model: str) -> Iterator[str]:
    """All five metrics, with gold mentions."""
    resolver = Resolver.from_pretrained(model)
    yield "| data | MUC | B³ | CEAFe | LEA | CoNLL | CoNLL without singletons |"
    for name, key in _both_ways(data, *REPORTED):
        response = _resolved(resolver, key)
        s, linked = score_documents(key, response), score_documents(key, response, singletons=False)
        figures = s.muc.f1, s.b_cubed.f1, s.ceafe.f1, s.lea.f1, s.conll_f1, linked.conll_f1
        yield f"| {name} | {' | '.join(f'{100 * figure:.1f}' for figure in figures)} |"


def scattered(data: Path, model: str) -> Iterator[str]:
    """Events told only as asides: each sentence of ECB+ validation amid a random one of its articles."""
    resolver = Resolver.from_pretrained(model)
    for name, key in _both_ways(data, "ecb_plus.validation"):
        yield f"{name}: {_f1(resolver, scatter(Corpus.of(name, key).documents, np.random.default_rng(0))):.1f}"


def precision(data: Path, model: str) -> Iterator[str]:
    """What int8 costs."""
    int8, fp32 = (Resolver.from_pretrained(model, device="cpu", precision=name) for name in ("int8", "fp32"))
    for name, key in _both_ways(data, "ecb_plus.test", "gvc.test", "fcc.test"):
        yield f"{name}: int8 {_f1(int8, key):.2f}, fp32 {_f1(fp32, key):.2f}"


def raw(data: Path, model: str) -> Iterator[str]:
    """Whole ECB+ test articles with nothing marked, not even sentences; scored inside the annotated ranges."""
    resolver, tokenised = Resolver.from_pretrained(model), corpus(data, "ecb_plus.test")
    for name, key in (("tokenised", tokenised), ("detokenised", [detokenize(d) for d in tokenised])):
        response = _resolved(resolver, [Document(d.id, d.text) for d in key])
        found = detection_score(key, response)
        with_lone, linked = (100 * score_documents(key, response, singletons=s).conll_f1 for s in (True, False))
        yield (
            f"{name}: detection P {100 * found.precision:.1f}, R {100 * found.recall:.1f}, F1 {100 * found.f1:.1f}; "
            f"CoNLL {with_lone:.1f}, without singletons {linked:.1f}"
        )


def rejected(data: Path, model: str) -> Iterator[str]:
    """How many of newsroom test's marks are detected: of those that are no event, and of the others."""
    key = corpus(data, "newsroom.test")
    response = Resolver.from_pretrained(model).detect([Document(d.id, d.text) for d in key], progress=False)
    found = {True: [], False: []}
    for marked, detected in zip(key, response, strict=True):
        for mark in marked.mentions or ():
            overlaps = any(m.start < mark.end and mark.start < m.end for m in detected.mentions or ())
            found[mark.extra.get("event", True)].append(overlaps)
    yield f"no event: {np.mean(found[False]):.0%} of {len(found[False])}; events: {np.mean(found[True]):.0%}"


def steadiness(data: Path, model: str) -> Iterator[str]:
    """The same articles in another order and under other ids, in small collections, and in a store."""
    resolver = Resolver.from_pretrained(model)
    for name, key in _both_ways(data, "ecb_plus.test"):
        shuffled = [
            replace(
                d,
                id=str(n),
                topic=None,
                subtopic=None,
                mentions=tuple(replace(m, id=str(k)) for k, m in enumerate(reversed(d.mentions or ()))),
            )
            for n, d in enumerate(random.Random(0).sample(key, len(key)))
        ]
        with tempfile.TemporaryDirectory() as folder:
            store = EventStore(folder)
            for batch in range(10):
                store.add(shuffled[batch::10], resolver, progress=False)
            stored = 100 * score_documents(shuffled, store.documents()).conll_f1
        yield f"{name}: {_f1(resolver, key):.2f}; disguised {_f1(resolver, shuffled):.2f}; ten batches {stored:.2f}"
    for name, key in _both_ways(data, "ecb_plus.validation"):
        apart = [
            replace(d, mentions=tuple(replace(m, cluster=f"{subtopic} {m.cluster}") for m in d.mentions or ()))
            for subtopic in sorted({str(d.subtopic) for d in key})
            for d in _resolved(resolver, [d for d in key if d.subtopic == subtopic])
        ]
        yield f"{name}: {_f1(resolver, key):.2f}; each subtopic alone {100 * score_documents(key, apart).conll_f1:.2f}"


def budget(data: Path, model: str) -> Iterator[str]:
    """F1 against the share of mentions that get their released summary: the doubtful ones, or random ones."""
    resolver = Resolver.from_pretrained(model)
    for name in TRAINED_ON:
        key = corpus(data, f"{name}.validation")
        everyone = [(d.id, m.id) for d in key for m in d.mentions or ()]
        for share in (0, 0.25, 0.5, 0.75, 1):
            choices = {"doubtful": resolver.doubtful(key, share, summaries=False, progress=False)}
            if share == 0.5:
                choices["random"] = set(random.Random(0).sample(everyone, len(everyone) // 2))
            for how, chosen in choices.items():
                thinned = [
                    replace(
                        d,
                        mentions=tuple(
                            m if (d.id, m.id) in chosen else replace(m, summary=None) for m in d.mentions or ()
                        ),
                    )
                    for d in key
                ]
                yield f"{name}, {share:.0%} {how}: {_f1(resolver, thinned):.2f}"


def confidence(data: Path, model: str) -> Iterator[str]:
    """How far `confidence` is from what it predicts, over ten equally wide bins."""
    resolver = Resolver.from_pretrained(model)
    for split in encoded_splits(resolver, [Corpus.of(name, corpus(data, f"{name}.test")) for name in TRAINED_ON]):
        links = resolver.cluster(split.table)
        claimed = links.confidence(resolver.config.calibration)
        gaps = np.bincount((claimed * 10).astype(int), claimed - rightness(links, split.gold))
        yield f"{split.name}: expected calibration error {np.abs(gaps).sum() / len(claimed):.3f}"


if __name__ == "__main__":
    checks = marked, scattered, precision, raw, rejected, steadiness, budget, confidence
    run_checks(__doc__, {check.__name__: check for check in checks}, model="fast")
