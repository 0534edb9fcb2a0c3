"""Running the encoder over documents: detecting mentions where none are given, and a vector for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cdecr_hf.documents import Document, InputError, Span, sentence_spans
from cdecr_hf.documents.prose import prose, why_unread
from cdecr_hf.linking.rules import may_be_detected
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.networks import Networks, mapping
from cdecr_hf.models.tags import mentions_in
from cdecr_hf.models.tokens import PlainTokenizer
from cdecr_hf.models.windows import Place, Tile, Window, Windower
from cdecr_hf.resolve.mentions import mentions_at

Encoded = tuple[list[Document], np.ndarray]
"""Documents with their sentences and mentions, and a row for each of those mentions."""


@dataclass(frozen=True)
class _Chunk:
    """Documents that are encoded together. For each distinct window, its given mentions and its documents' tiles."""

    originals: Sequence[Document]
    documents: list[Document]
    given: list[Place]
    wanted: dict[Window, list[Place]]
    tiles: dict[Window, list[tuple[int, Tile]]]


class _Found(NamedTuple):
    """What one batch gave: vectors, and each detected mention with its document's position."""

    vectors: dict[Place, np.ndarray]
    detected: list[tuple[int, Span, Place]]


class MentionEncoder:
    """Encodes each distinct window once, for the detector and for all the mentions in it."""

    def __init__(self, networks: Networks, tokenizer: PlainTokenizer) -> None:
        self.networks, config = networks, networks.config
        self.windower, self.collator = Windower(tokenizer, config), Collator(tokenizer, config.max_tokens)

    def __call__(self, documents: Sequence[Document]) -> Encoded:
        [encoded] = self.each([documents])
        return encoded

    def each(self, chunks: Iterable[Sequence[Document]]) -> Iterator[Encoded]:
        """Encode chunk after chunk. Other threads run the networks on one while the caller works on the one before."""
        with mapping(self.networks) as start:
            under_way = []
            for chunk in map(self._prepare, chunks):
                under_way.append((chunk, start(partial(self._run, chunk), self._batches(chunk))))
                if len(under_way) > 1:
                    yield self._finish(*under_way.pop(0))
            if under_way:
                yield self._finish(*under_way.pop())

    def _readable(self, document: Document) -> Document:
        """The document without its markup. Nothing is detected in one that is not English."""
        config = self.networks.config
        if document.mentions is None and config.detector and not config.multilingual and why_unread(document):
            document = replace(document, mentions=())
        return replace(document, text=prose(document.text), sentences=sentence_spans(document))

    def _prepare(self, originals: Sequence[Document]) -> _Chunk:
        documents = [self._readable(document) for document in originals]
        given = self.windower.places(documents)
        tiles: dict[Window, list[tuple[int, Tile]]] = defaultdict(list)
        for index, document in enumerate(documents):
            if document.mentions is None:
                self._require_detector(document)
                for tile in self.windower.tiles(document):
                    tiles[tile.window].append((index, tile))
        wanted: dict[Window, list[Place]] = {window: [] for window in tiles}
        for place in given:
            wanted.setdefault(place.window, []).append(place)
        return _Chunk(originals, documents, given, wanted, tiles)

    def _batches(self, chunk: _Chunk) -> list[list[Window]]:
        windows = list(chunk.wanted)
        groups = by_length([window.size for window in windows], self.networks.batch_tokens)
        return [[windows[index] for index in group] for group in groups]

    def _run(self, chunk: _Chunk, batch: list[Window]) -> _Found:
        inputs, run = self.collator.windows(batch), self.networks.run
        hidden = run("read", inputs["input_ids"], inputs["attention_mask"])
        places, detected = [place for window in batch for place in chunk.wanted[window]], []
        if any(window in chunk.tiles for window in batch):
            for window, tags in zip(batch, run("detect", hidden), strict=True):
                for index, tile in chunk.tiles.get(window, ()):
                    for first, last in mentions_in(tile, tags[self.collator.context_start(window) :]):
                        places.append(Place(window, first, last))
                        detected.append((index, (tile.offsets[first][0], tile.offsets[last][1]), places[-1]))
        if not (places := list(dict.fromkeys(places))):
            return _Found({}, [])
        vectors = run("pool", hidden, inputs["input_ids"], inputs["segments"], self.collator.spans(batch, places))
        return _Found(dict(zip(places, vectors, strict=True)), detected)

    def _finish(self, chunk: _Chunk, batches: Iterable[_Found]) -> Encoded:
        documents, rules = chunk.documents, self.networks.config.rules
        vectors: dict[Place, np.ndarray] = {}
        detected: dict[int, dict[Span, Place]] = defaultdict(dict)
        for batch in batches:
            vectors |= batch.vectors
            for index, span, place in batch.detected:
                detected[index][_trim(documents[index].text, chunk.originals[index].text, *span)] = place
        places, remaining = [], iter(chunk.given)
        for index, document in enumerate(documents):
            if document.mentions is None:
                found = detected[index]
                spans = sorted((a, b) for a, b in found if a < b and may_be_detected(document.text[a:b], rules))
                documents[index] = replace(document, mentions=mentions_at(document.id, spans))
                places += [found[span] for span in spans]
            else:
                places += [next(remaining) for _ in document.mentions]
        documents = [replace(d, text=given.text) for d, given in zip(documents, chunk.originals, strict=True)]
        return documents, np.stack([vectors[place] for place in places]) if places else self.networks.no_vectors

    def _require_detector(self, document: Document) -> None:
        if not self.networks.config.detector:
            raise InputError(
                f'document "{document.id}" has no "mentions", and this checkpoint has no detector; mark them, or '
                "resolve with the default model first and give its output to this one"
            )


def _trim(text: str, original: str, start: int, end: int) -> Span:
    """A span without the space that some tokenizers count as part of a word, and cut where markup starts."""
    start = end - len(text[start:end].lstrip())
    end = next((n for n in range(start, end) if text[n].isspace() and not original[n].isspace()), end)
    return start, start + len(text[start:end].rstrip())
