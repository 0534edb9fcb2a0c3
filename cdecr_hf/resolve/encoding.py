"""Running the encoder over documents: detecting mentions where none are given, and a vector for each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from cdecr_hf.documents import Document, InputError, Span, sentence_spans
from cdecr_hf.documents.prose import prose, why_unread
from cdecr_hf.linking.rules import may_be_detected
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.runtime import Runtime
from cdecr_hf.models.tags import mentions_in
from cdecr_hf.models.windows import Place, Tile, Window, Windower
from cdecr_hf.resolve.mentions import mentions_at


class MentionEncoder:
    """Encodes each distinct window once, for the detector and for all the mentions in it."""

    def __init__(self, model: CdecrModel, tokenizer: Any, precision: str) -> None:
        self.model, self.runtime = model, Runtime(model.encoder.backbone, precision)
        self.windower, self.collator = Windower(tokenizer, model.config), Collator(tokenizer, model.config.max_tokens)

    def __call__(self, documents: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        """The documents with their sentences and mentions, and a row for each of those mentions."""
        marked, vectors = self._encode([self._readable(document) for document in documents], documents)
        return [replace(d, text=given.text) for d, given in zip(marked, documents, strict=True)], vectors

    def _readable(self, document: Document) -> Document:
        """The document without its markup. Nothing is detected in one that is not English."""
        if document.mentions is None and self.model.detector and why_unread(document):
            document = replace(document, mentions=())
        return replace(document, text=prose(document.text), sentences=sentence_spans(document))

    def _encode(self, documents: list[Document], originals: Sequence[Document]) -> tuple[list[Document], np.ndarray]:
        given = self.windower.places(documents)
        tiles: dict[Window, list[tuple[int, Tile]]] = defaultdict(list)
        for index, document in enumerate(documents):
            if document.mentions is None:
                self._require_detector(document)
                for tile in self.windower.tiles(document):
                    tiles[tile.window].append((index, tile))
        vectors, detected = self._run(given, tiles)

        places, remaining, rules = [], iter(given), self.model.config.rules
        for index, document in enumerate(documents):
            if document.mentions is None:
                found = {
                    _trim(document.text, originals[index].text, *span): place for span, place in detected[index].items()
                }
                spans = sorted((a, b) for a, b in found if a < b and may_be_detected(document.text[a:b], rules))
                documents[index] = replace(document, mentions=mentions_at(document.id, spans))
                places += [found[span] for span in spans]
            else:
                places += [next(remaining) for _ in document.mentions]
        return documents, np.stack([vectors[place] for place in places]) if places else self._nothing()

    @torch.inference_mode()
    def _run(
        self, given: list[Place], tiles: dict[Window, list[tuple[int, Tile]]]
    ) -> tuple[dict[Place, np.ndarray], dict[int, dict[Span, Place]]]:
        wanted: dict[Window, list[Place]] = {window: [] for window in tiles}
        for place in given:
            wanted.setdefault(place.window, []).append(place)
        vectors: dict[Place, np.ndarray] = {}
        detected: dict[int, dict[Span, Place]] = defaultdict(dict)
        windows, encoder, device = list(wanted), self.model.encoder, self.model.device
        groups = by_length([window.size for window in windows], self.runtime.batch_tokens)
        batches = [[windows[index] for index in group] for group in groups]
        for batch, (inputs, hidden) in zip(batches, self.runtime.map(map(self.collator.windows, batches)), strict=True):
            places = [place for window in batch for place in wanted[window]]
            if self.model.detector and any(window in tiles for window in batch):
                tags = self.model.detector(hidden).softmax(-1).cpu().numpy()
                for window, row in zip(batch, tags, strict=True):
                    for index, tile in tiles.get(window, ()):
                        for first, last in mentions_in(tile, row[self.collator.context_start(window) :]):
                            places.append(Place(window, first, last))
                            detected[index][tile.offsets[first][0], tile.offsets[last][1]] = places[-1]
            places = list(dict.fromkeys(places))
            spans = self.collator.spans(batch, places).to(device)
            rows = encoder.vectors(hidden, inputs["input_ids"], inputs["segments"], spans)
            vectors.update(zip(places, encoder.pack(rows).cpu().numpy(), strict=True))
        return vectors, detected

    def _nothing(self) -> np.ndarray:
        return self.model.encoder.pack(torch.empty(0, self.model.encoder.vector_size)).numpy()

    def _require_detector(self, document: Document) -> None:
        if self.model.detector is None:
            raise InputError(
                f'document "{document.id}" has no "mentions", and this checkpoint has no detector; mark them, or '
                "resolve with the default model first and give its output to this one"
            )


def _trim(text: str, original: str, start: int, end: int) -> Span:
    """A span without the space that some tokenizers count as part of a word, and cut where markup starts."""
    start = end - len(text[start:end].lstrip())
    end = next((n for n in range(start, end) if text[n].isspace() and not original[n].isspace()), end)
    return start, start + len(text[start:end].rstrip())
