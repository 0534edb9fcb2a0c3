"""The first stage of `fast`: encoder, linker and detector learn together, from every pair in a batch."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from cdecr_hf.documents import Document
from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.features import pair_features
from cdecr_hf.models.runtime import Runtime
from cdecr_hf.models.shards import world
from cdecr_hf.models.tags import UNKNOWN, tags_of
from cdecr_hf.models.windows import Place, Window, Windower
from cdecr_hf.training.data import IGNORED, Corpus, TrainingMentions
from cdecr_hf.training.samplers import related_runs
from cdecr_hf.training.stage import Stage, gathered
from cdecr_hf.training.validation import EncodedSplit, detection_f1, figures_of

TEMPERATURE = 0.1
PAIR_WEIGHT, CONTRAST_WEIGHT = 3, 0.3
# Per window and step, so that the weight of a tag does not depend on what else is in the batch.
TAG_WEIGHT = 0.25


class EncoderStage(Stage):
    """An example is a row of the mentions or, past those, a window with tags for the detector.

    Args:
        summary_share: How many mentions keep their summary in an epoch. The rest share their sentence's window.
        detection_share: How much of a batch is further windows for the detector.
    """

    parts = ("encoder", "linker", "detector")

    def __init__(self, *args: Any, summary_share: float, detection_share: float) -> None:
        super().__init__(*args)
        assert self.model.linker
        config = self.model.config
        windower, self.collator = Windower(self.tokenizer, config), Collator(self.tokenizer, config.max_tokens)
        self.mentions, self.summary_share = TrainingMentions.of(self.data.train), summary_share
        self.evidence = Evidence.of(self.mentions.documents, self.model.linker.idf.cpu().numpy())
        self.tags: dict[Window, list[int]] = {}
        for document in self._annotated() if config.detector else ():
            for tile in windower.tiles(document):
                if max(tags := tags_of(tile, document)) != UNKNOWN:
                    self.tags[tile.window] = tags
        self.places = windower.places(self.mentions.documents) + [Place(window, 0, 0) for window in self.tags]
        self.extra = int(detection_share * self.batch_size) if self.tags else 0
        known = self.mentions.label != IGNORED
        self.events = sparse.csr_array(
            (np.ones(known.sum()), (self.mentions.document[known], self.mentions.label[known]))
        )

    def epoch(self, random: np.random.Generator) -> np.ndarray:
        rows = self.mentions.pick(self.summary_share, random)
        batches = related_runs(self.mentions, rows, self.batch_size - self.extra, random)
        extra = np.resize(len(self.mentions.label) + random.permutation(len(self.tags)), (len(batches), self.extra))
        return np.hstack([batches, extra]).ravel()

    def loss(self, examples: np.ndarray) -> Tensor:
        everyone = gathered(self.tensor(examples)).cpu().numpy()
        vectors, tag_loss = self._read(examples, Counter(self.places[n].window for n in everyone))
        mentions = np.flatnonzero(everyone < len(self.mentions.label))
        link_loss = self._link_loss(everyone[mentions], gathered(vectors)[mentions])
        return link_loss + tag_loss * TAG_WEIGHT * world()[1] / len(everyone)

    def validate(self) -> dict[str, float]:
        resolver = self.resolver()
        figures = figures_of(
            resolver, [EncodedSplit.of(resolver, self._mixed(corpus)) for corpus in self.data.validation]
        )
        detection = detection_f1(resolver, self.data.validation)
        return figures | detection | {"score": figures["score"] + sum(detection.values()) / (2 * len(figures))}

    def _annotated(self) -> list[Document]:
        """Documents that teach the detector. If there are none, it came with the checkpoint that training started
        from, and its own findings keep it working while the encoder under it changes."""
        documents = [document for corpus in self.data.train for document in corpus.documents]
        return [document for document in documents if document.annotated] or self.resolver().detect(
            [replace(d, id=str(n), mentions=None, annotated=d.sentences) for n, d in enumerate(documents)],
            progress=self.progress,
        )

    def _read(self, examples: np.ndarray, uses: Counter[Window]) -> tuple[Tensor, Tensor]:
        """A vector for each example, and the detector's summed loss on their windows."""
        places = [self.places[n] for n in examples]
        miner = Counter(place.window for place in places)
        windows, vectors, positions, tag_loss = list(miner), [], [], self.tensor(0.0)
        budget = Runtime(self.model.encoder.backbone, "fp32").batch_tokens * 2 // 3
        for indices in by_length([window.size for window in windows], budget):
            batch = [windows[index] for index in indices]
            here = [n for n, place in enumerate(places) if place.window in batch]
            inputs = self.collator.windows(batch) | {"spans": self.collator.spans(batch, [places[n] for n in here])}
            output = self.model(**self.tensors(inputs))
            vectors.append(output.vectors)
            positions += here
            if self.model.detector:
                tags = np.full(inputs["input_ids"].shape, UNKNOWN)
                for row, window in zip(tags, batch, strict=True):
                    row[self.collator.context_start(window) :][: len(window.context)] = self.tags.get(window, UNKNOWN)
                logits = self.model.detector(output.last_hidden_state).transpose(1, 2)
                losses = functional.cross_entropy(logits, self.tensor(tags), reduction="none").sum(1)
                # A window that several processes hold counts once in all.
                tag_loss = tag_loss + (losses * self.tensor([miner[w] / uses[w] for w in batch])).sum()
        return torch.cat(vectors)[np.argsort(positions)], tag_loss

    def _link_loss(self, rows: np.ndarray, vectors: Tensor) -> Tensor:
        linker, labels = self.model.linker, self.mentions.label[rows]
        assert linker
        same = self.tensor((labels[:, None] == labels) & (rows[:, None] != rows))
        a, b = np.nonzero(rows[:, None] < rows)
        features = pair_features(self.evidence, self.model.config.features, rows[a], rows[b])
        logits = linker(linker.compare(vectors[a], vectors[b]), self.tensor(features))
        pairs = functional.binary_cross_entropy_with_logits(logits, same[a, b].float())

        # The view that retrieval searches need only tell apart the events of one story: the document's words, which
        # are searched with it, tell stories apart.
        stories = self.events[self.mentions.document[rows]]
        rivals = self.tensor(((stories @ stories.T).toarray() > 0) & (rows[:, None] != rows))
        event = vectors[:, : self.model.config.view_size]
        shares = (event @ event.T / TEMPERATURE).float().masked_fill(~rivals, -1e4).log_softmax(1)
        contrast = -((shares * same).sum(1) / same.sum(1).clamp(min=1)).mean()
        return PAIR_WEIGHT * pairs + CONTRAST_WEIGHT * contrast

    def _mixed(self, corpus: Corpus) -> Corpus:
        """The corpus with as many summaries as training sees."""
        random = np.random.default_rng(0)

        def thin(mentions: Any) -> tuple:
            return tuple(m if random.random() < self.summary_share else replace(m, summary=None) for m in mentions)

        return replace(corpus, documents=[replace(d, mentions=thin(d.mentions)) for d in corpus.documents])
