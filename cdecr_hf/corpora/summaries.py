"""The paper's released summaries: reading their marks, and joining each to its mention."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import Stemmer

from cdecr_hf.documents import Document, Mention, Span, Summary

# `#` also occurs as text ("Room # 140", "##1 pick#"), so a mark must hug its words. An ending may follow it.
_MARK = re.compile(r"(?<!\w)#(#?[^#\s](?:[^#]{0,300}[^#\s])?)#(?:(?<=\w#)|(?!\w))")
_WORD = re.compile(r"[^\W_]+")
_STEMMER = Stemmer.Stemmer("english")


class Marked(NamedTuple):
    """A summary, and the spans that it marks as its mention, rightly or not."""

    text: str
    marks: tuple[Span, ...]


def read_summaries(content: bytes) -> dict[str, Marked]:
    """One of the release's summary files, by mention id."""
    # The key of the object that holds the summary varies from file to file.
    return {
        id_: unmark(value["content"])
        for id_, entry in json.loads(content).items()
        for value in entry.values()
        if isinstance(value, dict)
    }


def summaries_in(documents: Iterable[Document]) -> dict[str, Marked]:
    """The summaries that documents already hold, by mention id."""
    return {
        mention.id: Marked(summary.text, ((summary.start, summary.end),))
        for document in documents
        for mention in document.mentions or ()
        if (summary := mention.summary)
    }


def unmark(content: str) -> Marked:
    """Take the `#` marks out, and the stray quote that follows many a last full stop."""
    content = re.sub(r"\.'$", ".", content.strip())
    marks = tuple((m.start() - 2 * n, m.end() - 2 * (n + 1)) for n, m in enumerate(_MARK.finditer(content)))
    return Marked(_MARK.sub(r"\1", content), marks)


def locate(words: str, marked: Marked, *, paraphrase: bool) -> tuple[Span | None, str]:
    """Where a mention's words are in its summary, and whether it is thus `kept`, `repaired` or `left_out`."""
    wanted = _words(words)
    found = {(start, end): _words(marked.text[start:end]) for start, end in marked.marks}
    for span, its_words in found.items():
        if "".join(its_words) == "".join(wanted):
            return span, "kept"
    for span, its_words in found.items():
        if _STEMMER.stemWords(its_words) == _STEMMER.stemWords(wanted):
            return span, "repaired"
    # A paraphrase retells the whole sentence, whichever words it marks. An elaboration of other words is about
    # another event, even where it goes on to use the mention's.
    if paraphrase and wanted:
        places = list(re.finditer(r"\b" + r"\W*".join(wanted) + r"\b", marked.text, re.IGNORECASE))
        if len(places) == 1:
            return places[0].span(), "repaired"
    return None, "left_out"


def attach(
    documents: Iterable[Document], summaries: Mapping[str, Marked], *, paraphrase: bool = False
) -> tuple[list[Document], Counter[str]]:
    """The documents with these summaries in place of their own, and a count of what `locate` made of them."""
    outcomes: Counter[str] = Counter()

    def joined(document: Document, mention: Mention) -> Mention:
        if (marked := summaries.get(mention.id)) is None:
            return replace(mention, summary=None)
        span, outcome = locate(document.text[mention.start : mention.end], marked, paraphrase=paraphrase)
        outcomes[outcome] += 1
        return replace(mention, summary=Summary(marked.text, *span) if span else None)

    return [replace(d, mentions=d.mentions and tuple(joined(d, m) for m in d.mentions)) for d in documents], outcomes


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
