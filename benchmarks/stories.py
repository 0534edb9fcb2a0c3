"""Stories: how well articles are grouped, how often the first key event is the main one, and the cost at scale.

    python -m benchmarks.stories [grouping] [key_events] [scaling] [--model NAME] [--split test] [--keep FOLDER]

--keep holds resolved articles between runs, for tuning; empty it when the model changes.
`python -m benchmarks.stories --count-words` rewrites the package's list of common words from newsroom train.
"""

import os
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import cdecr_hf
from benchmarks.measuring import peak_gigabytes, run_checks, seconds
from cdecr_hf.documents import Document, Mention, read_documents, write_documents
from cdecr_hf.documents.spool import Spool
from cdecr_hf.language.common_words import COMMON_CAPITALS, WORD_LIST, common_stems
from cdecr_hf.language.words import NAMES, kind_and_stem, words_of
from cdecr_hf.resolve.events import Result
from cdecr_hf.scoring import score_labels
from cdecr_hf.stories import group, originals, with_stories
from cdecr_hf.stories.grouping import THRESHOLD

LEAST_SHARE = 0.01
CAPITALS_SHARE = 0.1


def grouping(data: Path, model: str, keep: str, **_: str) -> Iterator[str]:
    """B-cubed F1 over articles. The settings were chosen on the first two files, and the others only watched."""
    files = {name: (data / f"stories/{name}.jsonl.gz", "gold_story") for name in ("mixed", "politics")}
    files |= {name: (data / f"corpora/{name}.validation.jsonl.gz", None) for name in ("ecb_plus", "gvc", "fiction")}
    for name, (path, field) in files.items():
        given = list(read_documents(path))
        gold = [document.extra[field] if field else document.subtopic for document in given]
        documents = _resolved(given, name, model, keep)
        copied = originals(documents)
        lower, found, higher = (
            group(documents, copied=copied, threshold=THRESHOLD + step) for step in (-0.02, 0, 0.02)
        )
        yield (
            f"{name}: {_b_cubed(gold, found):.1f}, {len(set(found))} stories for {len(set(gold))}, "
            f"{np.count_nonzero(copied >= 0)} copies; with the threshold 0.02 lower {_b_cubed(gold, lower):.1f}, "
            f"higher {_b_cubed(gold, higher):.1f}"
        )


def key_events(data: Path, model: str, keep: str, split: str, **_: str) -> Iterator[str]:
    """From raw text. Each true story is judged by the found story that has most of its articles."""
    gold = {document.id: document for document in read_documents(data / f"corpora/newsroom.{split}.jsonl.gz")}
    raw = [Document(d.id, d.text, d.date) for d in gold.values()]
    result = Result(_resolved(raw, f"newsroom.{split}", model, keep))
    held = defaultdict(Counter)
    for story in result.stories:
        for document in story.documents:
            held[gold[document.id].subtopic][story] += 1
    true_stories = {gold[document.id].subtopic for document in result.documents}
    right = 0
    for subtopic, stories in held.items():
        first = stories.most_common(1)[0][0].key_events[:1]
        right += any(
            main.extra.get("main") and main.start < found.mention.end and found.mention.start < main.end
            for event in first
            for found in event.mentions
            if gold[found.document_id].subtopic == subtopic
            for main in gold[found.document_id].mentions
        )
    share = right / len(true_stories)
    yield f"newsroom {split}: the first key event holds a main mention in {right} of {len(true_stories)} ({share:.0%})"


def scaling(data: Path, sizes: str, **_: str) -> Iterator[str]:
    """Copies and stories of synthetic resolved articles that wait on disk. The peak includes the smaller runs."""
    for size in map(int, sizes.split(",")):
        documents, found = Spool(synthetic(size)), []
        took = seconds(lambda: found.extend((d.subtopic, d.story) for d in with_stories(documents)))  # noqa: B023
        yield (
            f"{size:,} articles: {took:.1f} s, {1000 * took / size:.2f} ms each, {peak_gigabytes():.2f} GB, "
            f"B-cubed {_b_cubed(*zip(*found, strict=True)):.1f}"
        )


def count_words(data: Path) -> None:
    """Names and years are left out, so that the list favours no country or time."""
    texts = [document.text for document in read_documents(data / "corpora/newsroom.train.jsonl.gz")]
    counts = Counter()
    for text in texts:
        words = {word for word in words_of(text) if not (word.isdigit() and len(word) > 2)}
        counts.update(
            {stem for word in words for kind, stem in [kind_and_stem(word)] if kind != NAMES or len(word) < 2}
        )
    shares = {stem: count / len(texts) for stem, count in counts.items() if stem and count >= LEAST_SHARE * len(texts)}
    shares = {kind_and_stem(word)[1]: CAPITALS_SHARE for word in COMMON_CAPITALS.split()} | shares
    by_share = defaultdict(list)
    for stem in sorted(shares):
        by_share[float(f"{shares[stem]:.1g}")].append(stem)
    lines = (
        f"{share} {line}\n"
        for share in sorted(by_share)[::-1]
        for line in textwrap.wrap(" ".join(by_share[share]), 115)
    )
    WORD_LIST.write_text("".join(lines), "utf-8")


def _resolved(documents: list[Document], name: str, model: str, keep: str) -> list[Document]:
    kept = Path(keep, f"{name}.jsonl")
    if keep and kept.exists():
        return list(read_documents(kept))
    resolved = cdecr_hf.Resolver.from_pretrained(model).resolve(documents, summaries=False, progress=False).documents
    if keep:
        write_documents(resolved, kept)
    return resolved


def _b_cubed(gold, found) -> float:
    return 100 * score_labels(gold, found).b_cubed.f1


def synthetic(size: int) -> Iterator[Document]:
    """Articles of 500 words from a Zipf vocabulary, over 100 days. Most stories are small, a few have a fiftieth of
    all articles, and one article in ten is a copy."""
    random = np.random.default_rng(0)
    invented = ["".join(word) for word in random.choice(list("bcdfghklmnprtaeiou"), (200_000, 6))]
    vocabulary = np.array([stem for stem, _ in common_stems()] + invented)
    text = ""
    number = story = 0
    while number < size:
        story += 1
        own = np.char.capitalize(random.choice(vocabulary[-len(invented) :], 40))
        day = date(2024, 1, 1) + timedelta(int(random.integers(100)))
        for report in range(min(random.zipf(2), size // 50 + 1, size - number)):
            if report == 0 or random.random() > 0.1:
                words = vocabulary[random.zipf(1.15, 500) % len(vocabulary)]
                words[::8] = random.choice(own, len(words[::8]))
                text = " ".join(words)
            events = (f"e{story}-{n}" if n % 4 == 0 else f"e{story}-{n}-{report}" for n in range(40))
            mentions = tuple(Mention(f"m{n}", 40 * n, 40 * n + 6, event) for n, event in enumerate(events))
            yield Document(f"d{number}", text, day.isoformat(), mentions=mentions, subtopic=str(story))
            number += 1


if __name__ == "__main__":
    if sys.argv[1:] == ["--count-words"]:
        count_words(Path(os.environ.get("CDECR_DATA", "../shared/data")))
    else:
        checks = {check.__name__: check for check in (grouping, key_events, scaling)}
        run_checks(__doc__, checks, model="fast", split="test", keep="", sizes="1000,10000,100000")
