"""Documents and their event mentions. Offsets count Python characters, end exclusive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Summary:
    """An LLM's elaboration of one mention; `text[start:end]` is the mention inside it."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Mention:
    """Words that name an event. `cluster` is the gold label in training data and the prediction in output."""

    id: str
    start: int
    end: int
    cluster: str | None = None
    summary: Summary | None = None
    confidence: float | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    description: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """An article. `mentions` is None when they are still to be detected; `date` starts with YYYY-MM-DD.

    The offsets of `mentions` are into `text`, and those of `title_mentions` into `title`. Where the id is only a
    file's name, `file` is that file's absolute path; it is never written.
    """

    id: str
    text: str
    date: str | None = None
    title: str | None = None
    mentions: tuple[Mention, ...] | None = None
    sentences: tuple[Span, ...] | None = None
    annotated: tuple[Span, ...] | None = None
    topic: str | None = None
    subtopic: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    source: str | None = None
    url: str | None = None
    story: str | None = None
    duplicate_of: str | None = None
    title_mentions: tuple[Mention, ...] = ()
    file: str | None = field(default=None, compare=False, repr=False)
