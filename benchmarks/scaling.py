"""How time, memory and accuracy change with the size of the input."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.large_inputs import BorrowedEncoder, corpus, editions, sources
from benchmarks.measuring import command, peak_gigabytes, seconds
from cdecr_hf import EventStore, Resolver
from cdecr_hf.documents import Document, Mention, read_documents, write_documents
from cdecr_hf.documents.spool import Spool
from cdecr_hf.scoring import score_documents


def articles(data: Path, scale: float) -> Iterator[str]:
    """Raw articles from a file to a file, as `cdecr resolve` does it. ECB+ test, with its mentions, is mixed in."""
    resolver, originals, test = Resolver.from_pretrained(), sources(data), corpus(data, "ecb_plus.test")
    test = [replace(d, mentions=tuple(replace(m, summary=None) for m in d.mentions or ())) for d in test]
    alone = score_documents(test, resolver.resolve(test, progress=False).documents).conll_f1
    ids, times = {document.id for document in test}, []
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        for size in (1_000, 10_000):
            write_documents(chain(editions(originals, round(scale * size)), test if size == 10_000 else ()), source)
            times.append(
                seconds(lambda: write_documents(resolver.label(Spool(read_documents(source)), progress=False), output))
            )
            mentions = sum(len(document.mentions or ()) for document in read_documents(output))
            yield f"{round(scale * size)} articles, {mentions} mentions: {times[-1]:.0f} s, {peak_gigabytes():.2f} GB"
        mixed = score_documents(test, [d for d in read_documents(output) if d.id in ids]).conll_f1
    yield f"{times[1] / times[0]:.1f} times; ECB+ test F1 {100 * alone:.1f} alone, {100 * mixed:.1f} mixed in"


def mentions(data: Path, scale: float) -> Iterator[str]:
    """Retrieval, linking and clustering alone."""
    resolver, originals, times = Resolver.from_pretrained(), sources(data), []
    resolver.encoder = borrowed = BorrowedEncoder(resolver, originals)
    each = np.mean([len(vectors) for _, vectors in borrowed.known.values()])
    for size in (100_000, 1_000_000):
        table = resolver.encode(Spool(editions(originals, round(scale * size / each))))[1]
        times.append(seconds(partial(resolver.cluster, table)))
        yield f"{len(table)} mentions: {times[-1]:.0f} s, {peak_gigabytes():.2f} GB"
    yield f"{times[1] / times[0]:.1f} times"


def store(data: Path, scale: float) -> Iterator[str]:
    """Adding 100 raw articles, really encoded, to an empty store and to one of 10,000."""
    resolver, filler, originals = Resolver.from_pretrained(), Resolver.from_pretrained(), sources(data)
    filler.encoder = BorrowedEncoder(resolver, originals)
    with tempfile.TemporaryDirectory() as folder:
        full = EventStore(Path(folder, "full"))
        filling = seconds(lambda: full.add(Spool(editions(originals, round(scale * 10_000))), filler, progress=False))
        yield f"filling, without encoding: {filling:.0f} s"
        for turn in range(2):
            new = list(editions(originals, 100, first=10 + turn))
            stores = EventStore(Path(folder, f"empty{turn}")), full
            empty, grown = (seconds(partial(s.add, new, resolver, progress=False)) for s in stores)
            yield f"100 articles: {grown:.1f} s against {empty:.1f} s, {grown / empty:.2f} times"


def scoring(data: Path) -> Iterator[str]:
    """`cdecr score` on two files, where the response has a fifth of all mentions in one cluster."""
    random, times = np.random.default_rng(0), []

    def labelled(labels: np.ndarray) -> Iterator[Document]:
        for n, row in enumerate(labels.reshape(-1, 50).tolist()):
            marked = (Mention(str(k), 2 * k, 2 * k + 1, str(label)) for k, label in enumerate(row))
            yield Document(str(n), "x " * 50, mentions=tuple(marked))

    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "key.jsonl"), Path(folder, "response.jsonl")
        start_up = command("-c", "import cdecr_hf.cli.score, cdecr_hf.scoring")[0]
        for size in (100_000, 1_000_000):
            key, chance = random.integers(1, size // 4, size), random.random(size)
            response = np.select([chance < 0.2, chance < 0.3], [0, key + 1], key)
            for labels, file in zip((key, response), files, strict=True):
                write_documents(labelled(labels), file)
            time, memory = command("-m", "cdecr_hf", "score", *files)
            times.append(time - start_up)
            yield f"{size} mentions: {times[-1]:.1f} s, {memory:.2f} GB"
    yield f"{times[1] / times[0]:.1f} times"
