"""An event, and a list of them. Sentences and labels are worked out only when asked for."""

from collections.abc import Mapping

from cdecr_hf.resolve.events.coverage import Coverage, Listing
from cdecr_hf.resolve.events.passages import Article, EventMention, articles_of

LISTED_PASSAGES = 3


class Event(Coverage):
    """The mentions that tell of one event, in the order of the input. `id` is their `cluster`."""

    __slots__ = ("_labels", "id", "mentions")

    def __init__(self, id: str, mentions: list[EventMention], labels: Mapping[str, str]) -> None:
        self.id, self.mentions, self._labels = id, mentions, labels

    @property
    def label(self) -> str:
        """What happened, in an outlet's own words or in a review's. No two events of a result share one."""
        return self._labels[self.id]

    @property
    def articles(self) -> list[Article]:
        return articles_of(self.mentions)

    def __repr__(self) -> str:
        return "\n    ".join([f"{self.label}  ({self.facts()})", *map(repr, self._examples())])

    def _repr_html_(self) -> str:
        return self._html(self.label, (mention.html() for mention in self._examples()))

    def _examples(self) -> list[EventMention]:
        """The first mention in each of the first few articles, reports before copies."""
        articles = sorted(self.articles, key=lambda article: not article.is_report)[:LISTED_PASSAGES]
        return [next(mention for mention in self.mentions if mention.article is article) for article in articles]


class Events(Listing[Event]):
    NOUNS = ("event", "events")
