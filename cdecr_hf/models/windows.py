"""What the encoder reads: sentence-aligned windows of tokens, with mentions found through the tokenizer's offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from cdecr_hf.documents import Document, InputError, Mention, Span, sentence_spans, sentences_of
from cdecr_hf.models.tokens import PlainTokenizer

if TYPE_CHECKING:
    from cdecr_hf.models.configuration import FusedEncoderConfig

Tokens = tuple[int, ...]
_MOST_TOKENS_A_CHARACTER = 4  # One for each byte.


class Excerpt(NamedTuple):
    """Tokens that hold a mention, from `first` to `last` inclusive."""

    tokens: Tokens
    first: int
    last: int

    @property
    def width(self) -> int:
        return self.last - self.first + 1

    def crop(self, budget: int, *, keep_start: bool = False) -> "Excerpt":
        """At most `budget` tokens around the mention, which stays whole even if it is longer than that."""
        size = max(budget, self.width)
        wanted = self.last + 1 - size if keep_start else self.first - (size - self.width) // 2
        start = max(0, min(wanted, len(self.tokens) - size))
        return Excerpt(self.tokens[start : start + size], self.first - start, self.last - start)


class Window(NamedTuple):
    """One input of the encoder. Equal windows are encoded once, whatever mentions they hold."""

    context: Tokens
    summary: Excerpt | None = None

    @property
    def size(self) -> int:
        return len(self.context) + (len(self.summary.tokens) if self.summary else 0)


class Place(NamedTuple):
    """A mention's first and last token in its window's context."""

    window: Window
    first: int
    last: int

    def shrink(self, budget: int) -> "Place":
        """The same mention in a window of at most `budget` tokens. The context gives way before the summary."""
        context, summary = Excerpt(self.window.context, self.first, self.last), self.window.summary
        if summary:
            summary = summary.crop(budget - max(context.width, min(len(context.tokens), budget // 3)), keep_start=True)
            budget -= len(summary.tokens)
        context = context.crop(budget)
        return Place(Window(context.tokens, summary), context.first, context.last)


class Tile(NamedTuple):
    """A window to detect mentions in. Of a document's tiles, exactly one has a given token in its `core`."""

    window: Window
    offsets: list[Span]
    words: list[int]
    core: range


class _Passage(NamedTuple):
    """A tokenised text."""

    tokens: Tokens
    starts: Sequence[int]
    ends: Sequence[int]
    words: list[int]

    def word_numbers(self, text: str) -> list[int]:
        """Each token's word. SentencePiece splits at spaces alone, so punctuation is parted from words here."""
        letters = [any(map(str.isalnum, text[start:end])) for start, end in zip(self.starts, self.ends, strict=True)]
        kinds = pairwise(zip(self.words, letters, strict=True))
        return list(accumulate((before != after for before, after in kinds), initial=0))

    def find(self, start: int, end: int) -> Excerpt:
        """The tokens that overlap these characters; the nearest one if the tokenizer drops them all."""
        first = min(bisect_right(self.ends, start), len(self.tokens) - 1)
        return Excerpt(self.tokens, first, max(first, bisect_left(self.starts, end) - 1))


class Windower:
    """Cuts documents into windows. A mention's window never depends on which other mentions there are."""

    def __init__(self, tokenizer: Any, config: "FusedEncoderConfig") -> None:
        self.tokenizer, self.config = PlainTokenizer.of(tokenizer), config
        self.room = config.max_tokens - self.tokenizer.backend.num_special_tokens_to_add(is_pair=True)
        self.size = min(config.window_tokens, self.room)
        # A sentence longer than a window is read in overlapping tiles, so that no token sits at a cut.
        self.margin = self.size // 8
        self.stride = self.size - 2 * self.margin
        # Two mentions, each also in its summary, must fit one input of a cross-encoder.
        self.longest_mention = self.room // 4

    def places(self, documents: Iterable[Document]) -> list[Place]:
        """The place of every mention, in order."""
        wanted: list[tuple[Document, Mention, int, str]] = []
        for document in documents:
            sentences = sentence_spans(document) if document.mentions else ()
            texts: dict[Span, str] = {}
            for mention in document.mentions or ():
                start, end = span = sentences_of(sentences, mention.start, mention.end, self.config.context_sentences)
                if span not in texts:
                    texts[span] = document.text[start:end]
                wanted.append((document, mention, start, texts[span]))
        summaries = [summary for _, mention, _, _ in wanted if (summary := self._summary_text(mention))]
        passages = self._tokenize([text for *_, text in wanted] + summaries)
        return [self._place(document, mention, start, text, passages) for document, mention, start, text in wanted]

    def check(self, document: Document) -> None:
        """Raise what `places` would. Only the mentions that could be too long are tokenised."""

        def may_be_too_long(mention: Mention) -> bool:
            summary = mention.summary.end - mention.summary.start if mention.summary else 0
            return max(mention.end - mention.start, summary) * _MOST_TOKENS_A_CHARACTER > self.longest_mention

        self.places([replace(document, mentions=tuple(filter(may_be_too_long, document.mentions or ())))])

    def tiles(self, document: Document) -> Iterator[Tile]:
        """Windows that cover every sentence: the ones that `places` gives for mentions without a summary."""
        sentences = sentence_spans(document)
        stretches = [sentences_of(sentences, *span, self.config.context_sentences) for span in sentences]
        passages = self._tokenize([document.text[start:end] for start, end in stretches])
        for (own_start, own_end), (start, end) in zip(sentences, stretches, strict=True):
            passage = passages[document.text[start:end]]
            # By their ends, because some tokenizers count the space before a word as part of it.
            token, stop = (bisect_right(passage.ends, edge - start) for edge in (own_start, own_end))
            words = passage.word_numbers(document.text[start:end])
            while token < stop:
                low, high, core_end = self._tile(len(passage.tokens), token)
                spans = zip(passage.starts[low:high], passage.ends[low:high], strict=True)
                offsets = [(start + a, start + b) for a, b in spans]
                core = range(token - low, min(core_end, stop) - low)
                yield Tile(Window(passage.tokens[low:high]), offsets, words[low:high], core)
                token = core_end

    def _tile(self, length: int, token: int) -> tuple[int, int, int]:
        """Start and end of the tile that owns `token`, and the end of its core."""
        if length <= self.size:
            return 0, length, length
        core_start = token - token % self.stride
        low = max(0, min(core_start - self.margin, length - self.size))
        return low, low + self.size, core_start + self.stride

    def _place(
        self, document: Document, mention: Mention, start: int, text: str, passages: dict[str, _Passage]
    ) -> Place:
        context = passages[text].find(mention.start - start, mention.end - start)
        summary = None
        if mention.summary and (summary_text := self._summary_text(mention)):
            shift = len(self.config.summary_prefix)
            summary = passages[summary_text].find(mention.summary.start + shift, mention.summary.end + shift)
            summary = summary.crop(self.config.summary_tokens, keep_start=True)
        if (width := max(context.width, summary.width if summary else 0)) > self.longest_mention:
            raise InputError(
                f'document "{document.id}": mention "{mention.id}" is {width} tokens long, and the model reads at '
                f"most {self.longest_mention}; mark only the words that name the event"
            )
        low, high, _ = self._tile(len(context.tokens), context.first)
        if self.config.shares_windows and summary is None and context.last < high:
            return Place(Window(context.tokens[low:high]), context.first - low, context.last - low)
        context = context.crop(self.size)
        return Place(Window(context.tokens, summary), context.first, context.last).shrink(self.room)

    def _summary_text(self, mention: Mention) -> str | None:
        if mention.summary and self.config.summary_tokens:
            return self.config.summary_prefix + mention.summary.text
        return None

    def _tokenize(self, texts: list[str]) -> dict[str, _Passage]:
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        encodings = self.tokenizer.backend.encode_batch(distinct, add_special_tokens=False)
        unknown = self.tokenizer.unknown
        # SentencePiece has the special tokens among its own pieces, and finds them even so.
        plain = dict.fromkeys(self.tokenizer.special, unknown)

        def passage(encoding: Any) -> _Passage:
            ids = encoding.ids
            if not ids:
                return _Passage((unknown,), (0,), (0,), [0])
            starts, ends = zip(*encoding.offsets, strict=True)
            return _Passage(tuple(map(plain.get, ids, ids)), starts, ends, encoding.word_ids)

        return dict(zip(distinct, map(passage, encodings), strict=True))
