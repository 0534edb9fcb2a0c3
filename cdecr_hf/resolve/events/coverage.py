"""Who reported a story or an event, and when."""

from collections import Counter
from collections.abc import Iterable
from html import escape
from typing import ClassVar, Protocol, TypeVar

from cdecr_hf.documents import Document
from cdecr_hf.resolve.events.passages import Article, counted, one_line

LISTED = 10


class Coverage:
    """What stories and events both tell about their articles."""

    __slots__ = ()

    @property
    def articles(self) -> list[Article]:
        raise NotImplementedError

    @property
    def documents(self) -> list[Document]:
        return [article.document for article in self.articles]

    @property
    def reports(self) -> list[Document]:
        """Its documents, less the copies."""
        return [article.document for article in self.articles if article.is_report]

    @property
    def outlets(self) -> list[str]:
        """The sources of its reports, those with the most first."""
        reports = Counter(report.source for report in self.reports if report.source)
        return sorted(reports, key=lambda outlet: (-reports[outlet], outlet))

    @property
    def date_range(self) -> tuple[str, str] | None:
        """The first and the last day on which its documents were published; None if none has a date."""
        days = [document.date[:10] for document in self.documents if document.date]
        return (min(days), max(days)) if days else None

    def facts(self) -> str:
        """Such as "4 reports from 3 outlets, 1 copy, 2024-03-12 to 2024-03-13"."""
        outlets, copies = len(self.outlets), len(self.articles) - len(self.reports)
        facts = [counted(len(self.reports), "report") + (f" from {counted(outlets, 'outlet')}" if outlets else "")]
        if copies:
            facts.append(counted(copies, "copy", "copies"))
        if days := self.date_range:
            facts.append(one_line(" to ".join(dict.fromkeys(days))))
        return ", ".join(facts)

    def _html(self, heading: str, items: Iterable[str]) -> str:
        """For notebooks, which without these classes typeset what lies between two dollar signs as mathematics."""
        listed = "".join(f"<li>{item}</li>" for item in items)
        heading = f"<b>{escape(heading)}</b> <small>({escape(self.facts())})</small>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}<ul>{listed}</ul></div>'


class _Shown(Protocol):
    def _repr_html_(self) -> str: ...


T = TypeVar("T", bound=_Shown)


class Listing(list[T]):
    """A list that prints its first few."""

    NOUNS: ClassVar[tuple[str, str]]

    def __repr__(self) -> str:
        return self.text(len(self))

    def text(self, total: int) -> str:
        """The first few, as the start of a list of `total`."""
        listed = [f"{rank:2}. {item!r}" for rank, item in enumerate(self[:LISTED], 1)]
        return "\n\n".join(filter(None, [*listed, self._rest(total)]))

    def _repr_html_(self) -> str:
        listed = "".join(f"<li>{item._repr_html_()}</li>" for item in self[:LISTED])
        return f"<ol>{listed}</ol>{self._rest(len(self))}"

    def _rest(self, total: int) -> str:
        if total > LISTED:
            return f"… and {counted(total - LISTED, *(f'more {noun}' for noun in self.NOUNS))}"
        return "" if total else f"No {self.NOUNS[1]}."
