"""A story: its articles, its headline, and the events that matter most in it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape

from cdecr_hf.language.minor_events import is_minor
from cdecr_hf.language.words import kind_and_stem, words_of
from cdecr_hf.resolve.events.coverage import Coverage, Listing
from cdecr_hf.resolve.events.event import Event
from cdecr_hf.resolve.events.labels import LABEL_CHARACTERS, typicality
from cdecr_hf.resolve.events.passages import Article, EventMention, articles_of, counted, mentions_in, one_line

KEY_EVENTS = 5
# A key event has at least this share of the first one's prominence.
LEAST_SHARE = 0.25
# An article's further mentions of an event add this share of their prominence.
REPEAT_WEIGHT = 0.3
LISTED_OUTLETS = 4

_UNDATED = "9"  # It sorts after every date.


class Story(Coverage):
    """The articles that have one `story`, in the order of the input."""

    def __init__(self, id: str, articles: list[Article], events: Mapping[str, Event]) -> None:
        self.id, self._articles, self._events = id, articles, events

    @property
    def articles(self) -> list[Article]:
        return self._articles

    @cached_property
    def headline(self) -> str:
        """The most typical of its reports' headlines, or of their first sentences if none has one."""
        reports = sorted(self._voices, key=_publication)
        texts = [headline for report in reports if (headline := report.headline)] or [r.lead for r in reports]
        scores = typicality(texts)
        return one_line(texts[scores.index(max(scores))], LABEL_CHARACTERS)

    @cached_property
    def events(self) -> list[Event]:
        """All the events that its articles mention, in order of first report."""
        articles = sorted(self.articles, key=_publication)
        ids = dict.fromkeys(m.mention.cluster or "" for article in articles for m in mentions_in(article))
        return [self._events[id] for id in ids]

    @cached_property
    def key_events(self) -> list[Event]:
        """Up to five events, the most prominent first. Of events with the same wording, only the first is one."""
        scores = {id: self._prominence(told) for id, told in self._told.items() if not _is_minor(told)}
        least = LEAST_SHARE * max(scores.values(), default=0)
        chosen: dict[str, Event] = {}
        for id in sorted((id for id in scores if scores[id] >= least), key=lambda id: -scores[id]):
            chosen.setdefault(_wording(self._told[id]), self._events[id])
            if len(chosen) == KEY_EVENTS:
                break
        return list(chosen.values())

    def prominence(self, event: Event) -> float:
        """How much the story's outlets make of an event: 1 if each has it in a headline, and 0 if none tells it."""
        return min(1.0, self._prominence(self._told.get(event.id, [])))

    def __repr__(self) -> str:
        outlets = [one_line(outlet, 30) for outlet in self.outlets]
        named = ", ".join(outlets[:LISTED_OUTLETS] + ["…"] * (len(outlets) > LISTED_OUTLETS))
        facts = f"{self.facts()}: {named}" if named else self.facts()
        return "\n    ".join([f"{self.headline}  [{one_line(self.id)}]", facts, *(f"- {k}" for k in self._key_lines())])

    def _repr_html_(self) -> str:
        return self._html(self.headline, map(escape, self._key_lines()))

    def _key_lines(self) -> Iterable[str]:
        for event in self.key_events:
            yield f"{event.label}  ({counted(len(articles_of(self._told[event.id])), 'report')})"

    @cached_property
    def _voices(self) -> list[Article]:
        """Its reports; or its copies, where the originals are not at hand."""
        return [article for article in self.articles if article.is_report] or self.articles

    @cached_property
    def _outlet_count(self) -> int:
        return len({article.outlet for article in self._voices})

    @cached_property
    def _told(self) -> dict[str, list[EventMention]]:
        """Each event's mentions in this story's reports, in order of first report."""
        told = defaultdict(list)
        for article in sorted(self._voices, key=_publication):
            for found in mentions_in(article):
                told[found.mention.cluster or ""].append(found)
        return dict(told)

    def _prominence(self, mentions: list[EventMention]) -> float:
        """The mean, over the story's outlets, of the most that any of an outlet's articles makes of these mentions."""
        by_article = defaultdict(list)
        for mention in mentions:
            by_article[mention.article].append(mention.prominence)
        by_outlet: dict[object, float] = defaultdict(float)
        for article, values in by_article.items():
            score = max(values) + REPEAT_WEIGHT * min(1, sum(values) - max(values))
            by_outlet[article.outlet] = max(by_outlet[article.outlet], score)
        return sum(by_outlet.values()) / self._outlet_count


class Stories(Listing[Story]):
    NOUNS = ("story", "stories")


def _publication(article: Article) -> tuple[str, str, str]:
    document = article.document
    return document.date or _UNDATED, document.text, document.title or ""


def _is_minor(mentions: list[EventMention]) -> bool:
    return 2 * sum(is_minor(mention.words) for mention in mentions) >= len(mentions)


def _wording(mentions: list[EventMention]) -> str:
    """A review's description, which tells two crashes apart; or else the stems that most of the mentions have."""
    stems = Counter(" ".join(kind_and_stem(word)[1] for word in words_of(m.words.lower())) for m in mentions)
    return mentions[0].mention.description or stems.most_common(1)[0][0]
