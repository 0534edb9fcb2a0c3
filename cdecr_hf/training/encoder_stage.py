"""The first stage of `fast`: encoder, linker and detector learn together, from the pairs in a batch."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from cdecr_hf.models.collator import Collator, by_length
from cdecr_hf.models.evidence import Evidence
from cdecr_hf.models.features import pair_features
from cdecr_hf.models.runtime import TorchNetworks
from cdecr_hf.models.shards import world
from cdecr_hf.models.tags import UNKNOWN
from cdecr_hf.models.windows import Place, Window, Windower
from cdecr_hf.training.data import IGNORED, Corpus, TrainingMentions
from cdecr_hf.training.samplers import batches_by_corpus, related_runs
from cdecr_hf.training.stage import Stage, gathered, pair_loss
from cdecr_hf.training.tagging import tagged_windows
from cdecr_hf.training.validation import EncodedSplit, detection_f1, figures_of

TEMPERATURE = 0.1
# The weight of the pairs' loss, of the retrieval view's contrast, and of the tags in each window.
PAIR_WEIGHT, CONTRAST_WEIGHT, TAG_WEIGHT = 3, 0.3, 0.25
# Beside its coreferents, a mention is paired with this many of the nearest others in its batch, and of random ones.
NEAREST, RANDOM = 10, 3


class EncoderStage(Stage):
    """An example is a row of the training mentions or, past those, a window with tags for the detector.

    Args:
        summary_share: How many mentions keep their summary in an epoch. The rest share their sentence's window.
        detection_share: How much of a batch is further windows for the detector.
        balance: How much less the pairs of large events weigh.
        rejection_weight: How much more a mark that is no event counts for the detector than any other word.
    """

    parts = ("encoder", "linker", "detector")

    def __init__(
        self, *args: Any, summary_share: float, detection_share: float, balance: float = 0, rejection_weight: float = 1
    ) -> None:
        super().__init__(*args)
        assert self.model.linker
        config = self.model.config
        windower, self.collator = Windower(self.tokenizer, config), Collator(self.tokenizer, config.max_tokens)
        self.mentions, self.summary_share, self.balance = TrainingMentions.of(self.data.train), summary_share, balance
        self.evidence = Evidence.of(self.mentions.documents, self.model.linker.idf.cpu().numpy())
        self.tags = tagged_windows(self.data.train, self.resolver(), rejection_weight) if config.detector else {}
        places = windower.places(self.mentions.documents)
        # Further windows are drawn from those in which most words are known; the others come with their mentions.
        self.tagged = [window for window, (tags, _) in self.tags.items() if (tags != UNKNOWN).sum() > len(tags) / 2]
        self.places = places + [Place(window, 0, 0) for window in self.tagged]
        self.extra = int(detection_share * self.batch_size) if self.tagged else 0
        known = self.mentions.label != IGNORED
        told = self.mentions.document[known], self.mentions.label[known]
        self.events = sparse.csr_array((np.ones(known.sum()), told))

    def epoch(self, number: int, random: np.random.Generator) -> np.ndarray:
        size, batches = self.batch_size - self.extra, []
        progress = min(1, number / (self.epochs - 1)) if self.epochs > 1 else 0.5
        for corpus, count in enumerate(batches_by_corpus(self.mentions, size, progress)):
            own: list[np.ndarray] = []
            while len(own) < count:
                rows = self.mentions.pick(self.summary_share, random)
                own += list(related_runs(self.mentions, rows[self.mentions.corpus[rows] == corpus], size, random))
            batches += own[:count]
        extra = np.resize(len(self.mentions.label) + random.permutation(len(self.tagged)), (len(batches), self.extra))
        return np.hstack([random.permutation(batches), extra]).ravel()

    def loss(self, examples: np.ndarray) -> Tensor:
        everyone = gathered(self.tensor(examples)).cpu().numpy()
        vectors, tag_loss = self._read(examples, Counter(self.places[n].window for n in everyone))
        # A small corpus fills its batch with repeats.
        rows, first = np.unique(everyone, return_index=True)
        is_mention = rows < len(self.mentions.label)
        link_loss = self._link_loss(rows[is_mention], gathered(vectors)[first[is_mention]].float())
        return link_loss + tag_loss * TAG_WEIGHT * world()[1] / len(everyone)

    def validate(self) -> dict[str, float]:
        resolver = self.resolver()
        figures = figures_of(
            resolver, [EncodedSplit.of(resolver, self._mixed(corpus)) for corpus in self.data.validation]
        )
        detection = detection_f1(resolver, self.data.validation)
        return figures | detection | {"score": figures["score"] + sum(detection.values()) / (2 * len(figures))}

    def _read(self, examples: np.ndarray, uses: Counter[Window]) -> tuple[Tensor, Tensor]:
        """A vector for each example, and the detector's summed loss on their windows."""
        positions_in: dict[Window, list[int]] = {}
        for position, example in enumerate(examples):
            positions_in.setdefault(self.places[example].window, []).append(position)
        windows, vectors, positions, tag_loss = list(positions_in), [], [], self.tensor(0.0)
        budget = TorchNetworks(self.model).batch_tokens * 2 // 3
        for indices in by_length([window.size for window in windows], budget):
            batch = [windows[index] for index in indices]
            here = [position for window in batch for position in positions_in[window]]
            spans = self.collator.spans(batch, [self.places[example] for example in examples[here]])
            output = self.model(**self.tensors(self.collator.windows(batch) | {"spans": spans}))
            vectors.append(output.vectors)
            positions += here
            if self.model.detector:
                # A window that several processes hold counts once in all.
                shares = [len(positions_in[window]) / uses[window] for window in batch]
                tag_loss = tag_loss + (self._tag_losses(batch, output.last_hidden_state) * self.tensor(shares)).sum()
        return torch.cat(vectors)[np.argsort(positions)], tag_loss

    def _tag_losses(self, windows: list[Window], hidden: Tensor) -> Tensor:
        assert self.model.detector
        tags, weights = np.full(hidden.shape[:2], UNKNOWN), np.zeros(hidden.shape[:2], np.float32)
        for row, window in enumerate(windows):
            if window in self.tags:
                start = self.collator.context_start(window)
                tokens = slice(start, start + len(window.context))
                tags[row, tokens], weights[row, tokens] = self.tags[window]
        logits = self.model.detector(hidden).float().transpose(1, 2)
        return (functional.cross_entropy(logits, self.tensor(tags), reduction="none") * self.tensor(weights)).sum(1)

    def _link_loss(self, rows: np.ndarray, vectors: Tensor) -> Tensor:
        linker, labels = self.model.linker, self.mentions.label[rows]
        assert linker
        others = rows[:, None] != rows
        same, event = (labels[:, None] == labels) & others, vectors[:, : self.model.config.view_size]
        with torch.autocast(event.device.type, enabled=False):
            cosines = event @ event.T

        # Nearly all pairs of a batch are plainly no link, and resolving never asks about those.
        nearest = np.argsort(np.where(same | ~others, np.inf, -cosines.detach().cpu().numpy()), axis=1, kind="stable")
        drawn = np.random.default_rng(rows.sum()).integers(len(rows), size=(len(rows), RANDOM))
        paired = same.copy()
        np.put_along_axis(paired, np.hstack([nearest[:, :NEAREST], drawn]), True, axis=1)
        a, b = np.nonzero(np.triu(paired | paired.T, 1))
        features = self.tensor(pair_features(self.evidence, self.model.config.features, rows[a], rows[b]))
        targets = self.tensor(self.mentions.targets(rows[a], rows[b], self.balance))
        with torch.autocast(event.device.type, enabled=False):
            losses = pair_loss(linker(linker.compare(vectors[a], vectors[b]), features), targets)
        pairs = losses.sum() / targets[:, 2].sum().clamp(min=1)

        # The view that retrieval searches need only tell apart the events of one story: the document's words, which
        # are searched with it, tell stories apart.
        stories = self.events[self.mentions.document[rows]]
        rivals, links = self.tensor(((stories @ stories.T).toarray() > 0) & others), self.tensor(same)
        shares = (cosines / TEMPERATURE).masked_fill(~rivals, -1e4).log_softmax(1)
        contrast = -((shares * links).sum(1) / links.sum(1).clamp(min=1)).mean()
        return PAIR_WEIGHT * pairs + CONTRAST_WEIGHT * contrast

    def _mixed(self, corpus: Corpus) -> Corpus:
        """The corpus with as many summaries as training sees."""
        random = np.random.default_rng(0)

        def thin(mentions: Any) -> tuple:
            return tuple(m if random.random() < self.summary_share else replace(m, summary=None) for m in mentions)

        return replace(corpus, documents=[replace(d, mentions=thin(d.mentions)) for d in corpus.documents])
