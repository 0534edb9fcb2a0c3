"""What an LLM is shown of an article: its opening, and the sentences that have mentions, each marked [words|17]."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cdecr_hf.documents import Document, Mention, Span, sentence_spans, sentences_of, with_title_in_text
from cdecr_hf.documents.digest import digest
from cdecr_hf.documents.prose import prose
from cdecr_hf.language.words import words_of

# The opening is the sentences that start within so many characters: a headline, and a dateline before it.
OPENING = 30
LEAD_SENTENCES = 3
# An endless sentence is cut this many characters from a mention, and into passages of at most these sizes.
REACH = 300
PASSAGE_CHARACTERS = 600
PASSAGE_MARKS = 30
# A copy's mention is the original's if so many words on each side are the same.
SAME_WORDS = 5

# One character for one, so that offsets stay true. No article can then forge a mark or a chat token.
_HARMLESS = str.maketrans("[]|［］｜\0", "()/()/ ")


@dataclass(slots=True, eq=False)
class Mark:
    """A mention at `text[start:end]` of its passage. `local` is its cluster before the review."""

    text: str
    start: int
    end: int
    local: str
    confidence: float

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, as a rule. `follows` says that nothing is left out between it and the passage before."""

    text: str
    marks: tuple[Mark, ...]
    is_lead: bool
    follows: bool


@dataclass(frozen=True, slots=True)
class Excerpt:
    """An article's passages. `content` puts articles in an order that no id or position can change."""

    passages: tuple[Passage, ...]
    story: str
    date: str
    content: bytes = field(repr=False)

    @property
    def marks(self) -> list[Mark]:
        return [mark for passage in self.passages for mark in passage.marks]

    def keeping(self, marks: set[Mark]) -> "Excerpt":
        """With only these marks, and only the passages that they need."""
        kept: list[Passage] = []
        previous_is_kept = True
        for passage in self.passages:
            own = tuple(mark for mark in passage.marks if mark in marks)
            if is_kept := bool(own or not passage.marks):
                kept.append(replace(passage, marks=own, follows=passage.follows and previous_is_kept))
            previous_is_kept = is_kept
        return replace(self, passages=tuple(kept))


def mentions_of(document: Document) -> tuple[Mention, ...]:
    return document.title_mentions + (document.mentions or ())


def excerpt_of(document: Document) -> tuple[Excerpt, list[Mark]]:
    """A resolved document's excerpt, and the mark of each of `mentions_of` it."""
    whole = with_title_in_text(document)
    text, sentences, mentions = prose(whole.text), sentence_spans(whole), whole.mentions or ()
    lead_end = sentences[:LEAD_SENTENCES][-1][1] if sentences else len(text)
    passages, marks, previous_end = [], {}, 0
    for (start, end), inside in _passage_spans(sentences, mentions):
        shown = harmless(text[start:end])
        for mention in inside:
            marks[mention.start, mention.end] = Mark(
                shown, mention.start - start, mention.end - start, str(mention.cluster), mention.confidence or 0
            )
        own = tuple(marks[mention.start, mention.end] for mention in inside)
        passages.append(Passage(shown, own, start < lead_end, follows=not text[previous_end:start].strip()))
        previous_end = end
    date = (document.date or "")[:10]
    content = digest(f"{whole.text}{date}{sorted(marks)}")
    excerpt = Excerpt(tuple(passages), document.story or content.hex(), date, content)
    return excerpt, [marks[mention.start, mention.end] for mention in mentions]


def _passage_spans(sentences: Sequence[Span], mentions: Iterable[Mention]) -> Iterator[tuple[Span, list[Mention]]]:
    """Stretches of text in order, each with its mentions."""
    found: list[tuple[int, int, list[Mention]]] = []
    marked_to = 0
    for mention in sorted(mentions, key=lambda m: (m.start, m.end)):
        start, end = sentences_of(sentences, mention.start, mention.end)
        start, end = max(start, mention.start - REACH), min(end, mention.end + REACH)
        if found and start < found[-1][1]:
            first, last, inside = found.pop()
            is_full = mention.start - first > PASSAGE_CHARACTERS or len(inside) >= PASSAGE_MARKS
            if is_full and mention.start >= marked_to:
                found += [(first, min(last, mention.start), inside), (min(last, mention.start), end, [mention])]
            else:
                inside.append(mention)
                found.append((first, max(last, end), inside))
        else:
            found.append((start, end, [mention]))
        marked_to = max(marked_to, mention.end)
    first_marked = found[0][0] if found else 0
    for start, end in sentences:
        if start >= min(sentences[0][0] + OPENING, first_marked):
            break
        yield (start, min(end, start + REACH, first_marked)), []
    yield from (((start, end), inside) for start, end, inside in found)


def twins(original: Excerpt, copies: Iterable[Excerpt]) -> dict[Mark, Mark]:
    """For each mark of a copy that repeats one of the original, or of an earlier copy, that one."""
    first: dict[tuple[str, ...], Mark] = {}
    found: dict[Mark, Mark] = {}
    for excerpt in (original, *copies):
        marks = [(_surroundings(mark), mark) for mark in excerpt.marks]
        found |= {mark: first[key] for key, mark in marks if key in first}
        for key, mark in marks:
            first.setdefault(key, mark)
    return found


def _surroundings(mark: Mark) -> tuple[str, ...]:
    before, after = words_of(mark.text[: mark.start].lower()), words_of(mark.text[mark.end :].lower())
    return *before[-SAME_WORDS:], f"[{mark.words.lower()}]", *after[:SAME_WORDS]


def harmless(text: str) -> str:
    return text.translate(_HARMLESS)


def render(excerpts: Sequence[Excerpt]) -> tuple[str, list[Mark]]:
    """The excerpts as one text, and its marks in the order of their numbers, which run from 1."""
    marks = [mark for excerpt in excerpts for mark in excerpt.marks]
    numbers = {mark: number for number, mark in enumerate(marks, 1)}
    lines = []
    for position, excerpt in enumerate(excerpts, 1):
        lines += ["", f"## Article {position}" + (f", {excerpt.date}" if excerpt.date else "")]
        lines += [("" if passage.follows else "… ") + _marked(passage, numbers) for passage in excerpt.passages]
    return "\n".join(lines[1:]), marks


def _marked(passage: Passage, numbers: Mapping[Mark, int]) -> str:
    # Where brackets meet, those that close come first, the innermost before the others.
    closing = [(mark.end, 0, -mark.start, f"|{numbers[mark]}]") for mark in passage.marks]
    opening = [(mark.start, 1, 0, "[") for mark in passage.marks]
    pieces, done = [], 0
    for position, _, _, bracket in sorted(closing + opening):
        pieces += [passage.text[done:position], bracket]
        done = position
    # On one line, which cannot pass for a heading.
    return " ".join(("".join(pieces) + passage.text[done:]).split()).lstrip("# ")
