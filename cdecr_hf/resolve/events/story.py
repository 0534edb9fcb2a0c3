"""A story: its articles, its headline, and the events that matter most in it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from html import escape

from cdecr_hf.language.clauses import needs_context
from cdecr_hf.language.news import has_weekday, is_minor, is_past
from cdecr_hf.resolve.events.coverage import Coverage, Listing
from cdecr_hf.resolve.events.event import Event
from cdecr_hf.resolve.events.labels import LABEL_CHARACTERS, telling_stems, typicality, wordings
from cdecr_hf.resolve.events.passages import Article, EventMention, articles_of, counted, mentions_in, one_line

KEY_EVENTS = 5
# A key event has at least this share of the first one's prominence.
LEAST_SHARE = 0.3
# Of this many, those are taken whose label has more than this share of words that no earlier one has.
CANDIDATES = 12
NEW_WORDS = 0.4
# An article's further mentions of an event add this share of their prominence.
REPEAT_WEIGHT = 0.3
# Background can be as prominent as the news. The news is more often what a text starts with, has a weekday beside
# it, and is told in the past tense; each of these adds so much to an event's prominence.
OPENING_BONUS = 0.4
WEEKDAY_BONUS = 0.5
PAST_BONUS = 0.2
# A headline is typical if the other headlines, and this much of each text, have its words.
OPENING_CHARACTERS = 250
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
        scores = typicality(texts, [report.text[:OPENING_CHARACTERS] for report in reports if report.headline])
        return one_line(texts[scores.index(max(scores))], LABEL_CHARACTERS)

    @cached_property
    def events(self) -> list[Event]:
        """All the events that its articles mention, in order of first report."""
        articles = sorted(self.articles, key=_publication)
        ids = dict.fromkeys(m.mention.cluster or "" for article in articles for m in mentions_in(article))
        return [self._events[id] for id in ids]

    @property
    def key_events(self) -> list[Event]:
        """Up to five events, the main one first. Each says something that those before it do not."""
        return [self._events[id] for id in self._key_wordings]

    def label(self, event: Event) -> str:
        """The event's label; but for a key event that other stories tell too, this story's own words for it."""
        is_shared = event.id in self._key_wordings and any(m.document.story != self.id for m in event.mentions)
        return one_line(self._key_wordings[event.id], LABEL_CHARACTERS) if is_shared else event.label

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
            yield f"{self.label(event)}  ({counted(len(articles_of(self._told[event.id])), 'report')})"

    @cached_property
    def _key_wordings(self) -> dict[str, str]:
        """The id of each key event, and how this story words it."""
        scores = {id: self._prominence(told) for id, told in self._told.items() if not mostly_minor(told)}
        least = LEAST_SHARE * max(scores.values(), default=0)
        ranks = {id: score + self._newness(self._told[id]) for id, score in scores.items() if score >= least}
        chosen: dict[str, str] = {}
        for id in sorted(ranks, key=lambda id: -ranks[id])[:CANDIDATES]:
            told = self._told[id]
            wording = next((wording for wording in wordings(told) if wording not in chosen.values()), None)
            if wording and (not chosen or told[0].mention.description or _adds_to(chosen.values(), wording)):
                chosen[id] = wording
            if len(chosen) == KEY_EVENTS:
                break
        return chosen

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

    def _newness(self, mentions: list[EventMention]) -> float:
        opening = {m.article.outlet for m in mentions if m.mention is m.article.first_mention}
        dated = {m.article.outlet for m in mentions if has_weekday(m.text, m.mention.start, m.mention.end)}
        past = any(is_past(mention.words) for mention in mentions)
        return (OPENING_BONUS * len(opening) + WEEKDAY_BONUS * len(dated)) / self._outlet_count + PAST_BONUS * past


class Stories(Listing[Story]):
    NOUNS = ("story", "stories")


def _publication(article: Article) -> tuple[str, str, str]:
    document = article.document
    return document.date or _UNDATED, document.text, document.title or ""


def mostly_minor(mentions: list[EventMention]) -> bool:
    return 2 * sum(is_minor(mention.words) for mention in mentions) >= len(mentions)


def _adds_to(said: Iterable[str], wording: str) -> bool:
    stems = telling_stems(wording)
    return len(stems.difference(*map(telling_stems, said))) > NEW_WORDS * len(stems) and not needs_context(wording)
