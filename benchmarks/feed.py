"""What feeding articles to an event store costs in accuracy, against resolving them in one run.

python -m benchmarks.feed [--data DIR] [--model NAME] [--split validation] [--corpus gvc] [--odds 1,8] [CHECK...]
"""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from benchmarks.large_inputs import corpus
from benchmarks.measuring import run_checks
from benchmarks.summarize_replay import without_summaries
from cdecr_hf import EventStore, Resolver
from cdecr_hf.documents import Document, read_documents
from cdecr_hf.resolve.store import attaching
from cdecr_hf.scoring import score_documents, score_labels

BATCHES = 10


def stories(data: Path, model: str, **_: str) -> Iterator[str]:
    """`politics`, from raw text, a day at a time."""
    resolver = Resolver.from_pretrained(model)
    articles = sorted(read_documents(data / "stories/politics.jsonl.gz"), key=_day)
    true = len({article.extra["gold_story"] for article in articles})
    with tempfile.TemporaryDirectory() as folder:
        store, changes = EventStore(folder), Counter[str]()
        for _day_of_feed, batch in groupby(articles, _day):
            changes.update(change.change for change in store.add(batch, resolver, progress=False).changes)
        fed = list(store.documents())
    yield f"{len(articles)} articles, {true} true stories; lines of --changes: {dict(changes)}"
    yield f"new stories for each true one: {changes['new story'] / true:.2f}"
    single = resolver.resolve(articles, progress=False).documents
    yield f"B³ F1 over articles: {_b_cubed(fed):.1f} day by day, {_b_cubed(single):.1f} in a single run"


def merges(data: Path, model: str, split: str, corpus: str, odds: str) -> Iterator[str]:
    """Marked articles one at a time. A merge is wrong if the two events' commonest gold labels differ."""
    resolver, key = Resolver.from_pretrained(model), _shuffled(data, f"{corpus}.{split}")
    for value in odds.split(","):
        labels: dict[str, Counter] = defaultdict(Counter)
        merged = wrong = 0
        with tempfile.TemporaryDirectory() as folder, patch.object(attaching, "MERGE_ODDS", float(value)):
            store = EventStore(folder)
            for document in key:
                addition = store.add([document], resolver, progress=False)
                for old, current in addition.merged.items():
                    merged += 1
                    wrong += labels[old].most_common(1)[0][0] != labels[current].most_common(1)[0][0]
                for old, current in addition.merged.items():
                    labels[current] += labels.pop(old)
                for gold, found in zip(document.mentions or (), addition.documents[0].mentions or (), strict=True):
                    labels[found.cluster or ""][gold.cluster] += 1
            f1 = _f1(key, list(store.documents()))
        yield f"{corpus} {split} singly, odds {value}: {merged} merges, {wrong} wrong; CoNLL F1 {f1:.2f}"


def batches(data: Path, model: str, split: str, corpus: str, odds: str) -> Iterator[str]:
    """Marked articles in ten batches, and then relinked."""
    resolver, key = Resolver.from_pretrained(model), _shuffled(data, f"{corpus}.{split}")
    yield f"{corpus} {split}, CoNLL F1 of one run: {_f1(key, resolver.resolve(key, progress=False).documents):.2f}"
    for value in odds.split(","):
        with tempfile.TemporaryDirectory() as folder, patch.object(attaching, "MERGE_ODDS", float(value)):
            store = EventStore(folder)
            for batch in range(BATCHES):
                store.add(key[batch::BATCHES], resolver, progress=False)
            fed = _f1(key, list(store.documents()))
            store.relink(resolver, progress=False)
            yield f"odds {value}: ten batches {fed:.2f}, and after relink {_f1(key, list(store.documents())):.2f}"


def _shuffled(data: Path, name: str) -> list[Document]:
    documents = without_summaries(corpus(data, name))
    return random.Random(0).sample(documents, len(documents))


def _day(document: Document) -> str:
    return (document.date or "")[:10]


def _f1(key: Sequence[Document], response: Sequence[Document]) -> float:
    return 100 * score_documents(key, response).conll_f1


def _b_cubed(documents: Sequence[Document]) -> float:
    return 100 * score_labels([d.extra["gold_story"] for d in documents], [d.story for d in documents]).b_cubed.f1


if __name__ == "__main__":
    checks = {check.__name__: check for check in (stories, merges, batches)}
    run_checks(__doc__, checks, model="fast", split="test", corpus="ecb_plus", odds=str(attaching.MERGE_ODDS))
