"""Worked examples from labelled articles, which teach the LLM a collection's conventions."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cdecr_hf.documents import Document, InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.review.answers import LONGEST_DESCRIPTION, NO_LINES, safe_description
from cdecr_hf.review.excerpts import Excerpt, excerpt_of, mentions_of, render
from cdecr_hf.review.groups import by_local_cluster
from cdecr_hf.review.packs import tokens_at_most
from cdecr_hf.stories import group, originals

# An example is one story's articles, up to so many marks, so that there is room for several stories.
MARKS_AN_EXAMPLE = 60
PREFACE = (
    "The examples show this collection's conventions. Where a description in them is cut short with …, "
    "yours must be written in full."
)


def worked_examples(documents: Sequence[Document], tokens: int) -> list[str]:
    """A preface, and as many examples as fit in `tokens`. Their content alone decides which."""
    descriptions: dict[str, str] = {}
    reports: Counter[str] = Counter()
    for document in documents:
        for mention in mentions_of(document):
            if mention.cluster is None:
                raise InputError(f"document {shown(document.id)}: mention {shown(mention.id)} has no cluster")
            if own := mention.description:
                descriptions[mention.cluster] = min(own, descriptions.get(mention.cluster, own))
        reports.update({str(mention.cluster) for mention in mentions_of(document)})
    if not reports:
        raise InputError("there are no mentions with a cluster")

    examples, tokens = [], tokens - tokens_at_most(PREFACE)
    for story in _stories(documents):
        example = _example(story, descriptions, reports)
        if (size := tokens_at_most(example)) <= tokens:
            examples.append(example)
            tokens -= size
    if not examples:
        raise InputError("not one story fits in the share of the context that examples may take; raise --llm-context")
    return [PREFACE, *examples]


def _stories(documents: Sequence[Document]) -> list[list[Excerpt]]:
    """The first articles of each story; first the stories of which several articles can be shown."""
    copied = originals(documents)
    labels = group(documents, copied=copied).tolist()
    excerpts = [replace(excerpt_of(d)[0], story=str(labels[n])) for n, d in enumerate(documents) if copied[n] < 0]
    stories, sizes = defaultdict(list), Counter[str]()
    for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.content):
        # No article takes all the room, since links between articles are most of what there is to learn.
        marks = excerpt.marks[: MARKS_AN_EXAMPLE // 2]
        if marks and sizes[excerpt.story] + len(marks) <= MARKS_AN_EXAMPLE:
            stories[excerpt.story].append(excerpt.keeping(set(marks)))
            sizes[excerpt.story] += len(marks)
    return sorted(stories.values(), key=lambda story: len(story) == 1)


def _example(story: list[Excerpt], descriptions: Mapping[str, str], reports: Mapping[str, int]) -> str:
    text, marks = render(sorted(story, key=lambda excerpt: excerpt.date))
    numbers = {mark: str(number) for number, mark in enumerate(marks, 1)}
    lines = []
    for event in by_local_cluster(marks):
        if len(event) > 1 or reports[event[0].local] > 1:
            description = descriptions.get(event[0].local, f"{event[0].words} …")
            members = " ".join(map(numbers.__getitem__, event))
            lines.append(f"{safe_description(description, LONGEST_DESCRIPTION)}: {members}")
    return f"# Example\n{text}\n\n# Its answer\n" + ("\n".join(lines) or NO_LINES)
