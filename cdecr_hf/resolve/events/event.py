"""An event, and a list of them. Sentences and labels are worked out only when asked for."""

from html import escape
from itertools import islice

from cdecr_hf.documents import Document
from cdecr_hf.resolve.events.labels import Labels
from cdecr_hf.resolve.events.passages import EventMention, counted, date_range, first_in_each_document, one_line

LISTED_EVENTS = 10
LISTED_PASSAGES = 3


class Event:
    """The mentions that tell of one event, in the order of the input. `id` is their `cluster`."""

    __slots__ = ("_labels", "_rank", "id", "mentions")

    def __init__(self, id: str, mentions: list[EventMention], labels: Labels, rank: int) -> None:
        self.id, self.mentions, self._labels, self._rank = id, mentions, labels, rank

    @property
    def label(self) -> str:
        """The usual wording and the names near it, such as "earthquake: Aceh, Indonesia". No two events share one."""
        return self._labels[self._rank]

    @property
    def documents(self) -> list[Document]:
        return [mention.document for mention in first_in_each_document(self.mentions)]

    @property
    def date_range(self) -> tuple[str, str] | None:
        """The first and the last day on which its documents were published; None if none has a date."""
        return date_range(self.mentions)

    def __repr__(self) -> str:
        return "\n    ".join([f"{self.label}  ({self._facts()})", *map(repr, self._examples())])

    def _repr_html_(self) -> str:
        passages = "".join(f"<li>{mention.html()}</li>" for mention in self._examples())
        heading = f"<b>{escape(self.label)}</b> <small>({escape(self._facts())})</small>"
        # Without these classes, notebooks typeset whatever lies between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}<ul>{passages}</ul></div>'

    def _facts(self) -> str:
        facts = [counted(len(self.documents), "document"), counted(len(self.mentions), "mention")]
        if days := self.date_range:
            facts.append(one_line(" to ".join(dict.fromkeys(days))))
        return ", ".join(facts)

    def _examples(self) -> list[EventMention]:
        return list(islice(first_in_each_document(self.mentions), LISTED_PASSAGES))


class Events(list[Event]):
    """A list of events that prints its first few."""

    def __repr__(self) -> str:
        listed = [f"{rank:2}. {event!r}" for rank, event in enumerate(self[:LISTED_EVENTS], 1)]
        return "\n\n".join(filter(None, [*listed, self._rest()]))

    def _repr_html_(self) -> str:
        listed = "".join(f"<li>{event._repr_html_()}</li>" for event in self[:LISTED_EVENTS])
        return f"<ol>{listed}</ol>{self._rest()}"

    def _rest(self) -> str:
        if len(self) > LISTED_EVENTS:
            return f"… and {counted(len(self) - LISTED_EVENTS, 'more event')}"
        return "" if self else "No events."
