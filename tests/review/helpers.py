"""Locally resolved articles, and an LLM that knows their events."""

import re
from collections import defaultdict
from dataclasses import replace

from tests import tiny

KIND = {word: kind for kind, words in tiny.KINDS.items() for word in words}
MARK = re.compile(r"\[([^\[\]|]*)\|(\d+)\]")


def resolved(stories=3, outlets=3, local=lambda document, mention: mention.cluster):
    """`tiny.articles` as a resolver leaves them. `local` gives each mention's cluster, by default the right one."""
    return [
        replace(
            d,
            story=d.id.rpartition("-")[0],
            mentions=tuple(replace(m, cluster=local(d, m), confidence=0.9, summary=None) for m in d.mentions),
        )
        for d in tiny.articles(stories, outlets)
    ]


def alone(document, mention):
    return f"{document.id} {mention.start}"


def events(documents):
    """The clusters, whatever their names."""
    clusters = defaultdict(set)
    for d in documents:
        for m in d.title_mentions + (d.mentions or ()):
            clusters[m.cluster].add((d.id, m.id))
    return {frozenset(cluster) for cluster in clusters.values()}


def place(document):
    return re.search(r"News from (\w+)", document.text)[1]


def is_joining(prompt):
    return prompt.startswith("# Entries")


def right_answer(prompt):
    found = defaultdict(list)
    if is_joining(prompt):
        for number, entry in re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE):
            sentence = re.search(r"News from (\w+).*\[(\w+)\]", entry)
            found[f"{KIND[sentence[2]]} in {sentence[1]}" if sentence else entry].append(number)
        found = {description: numbers for description, numbers in found.items() if len(numbers) > 1}
    for excerpt in [] if is_joining(prompt) else prompt.split("## Article")[1:]:
        where = re.search(r"News from (\w+)", excerpt)
        for words, number in MARK.findall(excerpt):
            found[f"{KIND[words]} in {where[1]}" if words in KIND and where else "none"].append(number)
    return "\n".join(f"{description}: {' '.join(numbers)}" for description, numbers in found.items()) or "nothing"
