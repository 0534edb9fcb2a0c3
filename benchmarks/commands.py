"""Whole commands side by side: how soon one starts, what near-copies cost, and this checkout against an earlier one."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from benchmarks.large_inputs import editions, sources
from benchmarks.measuring import cdecr, command, seconds, side_by_side
from cdecr_hf import EventStore, Resolver
from cdecr_hf.documents import Document, read_documents, sentence_spans, write_documents
from cdecr_hf.resolve.resolver import CHUNK_CHARACTERS
from cdecr_hf.stories import originals

IMPORTS = "import torch; from transformers import AutoModel, AutoTokenizer, BertModel"
OUTLETS = ("Harbour Post", "Evening Lantern", "Highland Courier")
# Shorter articles are not run again with a sentence cut.
LEAST_SENTENCES = 8


def start_up(data: Path) -> Iterator[str]:
    """`cdecr resolve` on three articles after the first run, against importing torch and transformers' models."""
    with tempfile.TemporaryDirectory() as folder:
        write_documents(sources(data)[:3], source := Path(folder, "in.jsonl"))
        words = cdecr("resolve", source, "--output", Path(folder, "out.jsonl"))
        command(*words)
        us, imports = side_by_side(lambda: command(*words), lambda: command("-c", IMPORTS), rounds=5)
    yield f"three articles: {us:.2f} s against {imports:.2f} s of imports, {us / imports:.2f} of the time"


def copies(data: Path, scale: float) -> Iterator[str]:
    """Four near-copies each of 100 articles, against 400 distinct ones. The copies are 100 articles apart."""
    resolver, count = Resolver.from_pretrained(), max(1, round(100 * scale))
    pool = [document for document in sources(data) if len(sentence_spans(document)) >= LEAST_SENTENCES]
    distinct = list(compress(pool, originals(pool) < 0))[: 4 * count]
    # Every fourth by length, so that both inputs have about as many words.
    first = sorted(distinct, key=lambda document: len(document.text))[1::4]
    copied = [*first, *(_near_copy(document, outlet) for outlet in OUTLETS for document in first)]
    sizes = [sum(len(document.text) for document in documents) / CHUNK_CHARACTERS for documents in (copied, distinct)]
    yield f"{len(copied)} and {len(distinct)} articles, of {sizes[0]:.1f} and {sizes[1]:.1f} chunks"

    def in_a_run(documents: list[Document]) -> None:
        resolver.resolve(documents, progress=False)

    def in_four_store_batches(documents: list[Document]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            store = EventStore(Path(folder, "store"))
            for start in range(0, len(documents), count):
                store.add(documents[start : start + count], resolver, progress=False)

    in_a_run(distinct[:1])
    for name, work in {"in one run": in_a_run, "in four store batches": in_four_store_batches}.items():
        few, many = seconds(partial(work, copied)), seconds(partial(work, distinct))
        yield f"{name}: {few:.1f} s against {many:.1f} s, {few / many:.2f} of the time"


def release(data: Path, scale: float, released: Path | None) -> Iterator[str]:
    """`cdecr resolve` on raw articles, stories included, against the checkout in the folder `--released`."""
    if released is None:
        yield "not run: name an earlier checkout with --released DIR"
        return
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")

        def both(size: int) -> tuple[float, float]:
            write_documents(editions(sources(data), size), source)
            words = cdecr("resolve", source, "--output", output)
            return command(*words, folder=released)[0], command(*words)[0]

        both(1)  # Each makes its int8 copy.
        their_start, our_start = both(1)
        for size in (round(1_000 * scale), round(10_000 * scale)):
            them, us = both(size)
            repeated = sum(document.duplicate_of is not None for document in read_documents(output))
            yield (
                f"{size} articles, {repeated} of them copies: {us:.1f} s against {them:.1f} s, {them / us:.2f} times "
                f"as fast; {(them - their_start) / (us - our_start):.2f} without start-up"
            )


def hundred_thousand(data: Path, scale: float) -> Iterator[str]:
    """`cdecr resolve` on 100,000 raw articles. It takes over an hour, and runs only when it is named."""
    with tempfile.TemporaryDirectory() as folder:
        source, output, size = Path(folder, "in.jsonl"), Path(folder, "out.jsonl"), round(100_000 * scale)
        write_documents(editions(sources(data), size), source)
        time, memory = command(*cdecr("resolve", source, "--output", output))
        mentions = sum(len(document.mentions or ()) for document in read_documents(output))
    yield f"{size} articles, {mentions} mentions: {time / 60:.1f} min, {memory:.2f} GB with the mapped vectors"


def _near_copy(document: Document, outlet: str) -> Document:
    """As another outlet runs a wire story: without its last sentence, and with a credit of its own."""
    text = document.text[: sentence_spans(document)[-2][1]]
    return replace(document, id=f"{document.id}-{outlet}", text=f"{text}\nThe {outlet} contributed to this report.")
