"""The paper's first stage: a mention's vector learns to lie nearest to its own cluster's centroid."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from cdecr_hf.linking.retrieval import nearest
from cdecr_hf.models.collator import Collator
from cdecr_hf.models.shards import world
from cdecr_hf.models.windows import Windower
from cdecr_hf.training.data import IGNORED, labels_of, rows_in_table
from cdecr_hf.training.stage import Stage, gathered
from cdecr_hf.training.validation import EncodedSplit


class RetrieverStage(Stage):
    """An example is a mention.

    Args:
        members: Most mentions that make up a centroid.
        rivals: How many nearest centroids each mention adds to those that its batch is scored against.
    """

    parts = ("encoder",)

    def __init__(self, *args: Any, members: int, rivals: int) -> None:
        super().__init__(*args)
        self.members, self.rivals = members, rivals
        self.documents = [document for corpus in self.data.train for document in corpus.documents]
        self.places = Windower(self.tokenizer, self.model.config).places(self.documents)
        self.collator = Collator(self.tokenizer, self.model.config.max_tokens)
        labels = labels_of(self.data.train)
        self.rows = np.flatnonzero(labels != IGNORED)
        self.label = np.full(len(labels), IGNORED)
        self.label[self.rows] = np.unique(labels[self.rows], return_inverse=True)[1]
        self.centroids: Tensor
        shape = self.label.max() + 1, self.model.encoder.vector_size
        self.register_buffer("centroids", torch.zeros(shape, device=self.model.device))

    def epoch(self, number: int, random: np.random.Generator) -> np.ndarray:
        return random.permutation(self.rows)

    def begin_epoch(self, random: np.random.Generator) -> None:
        order, table = self.resolver().encode(self.documents, progress=self.progress)
        rows = random.permutation(self.rows)
        rows = rows[np.argsort(self.label[rows], kind="stable")]
        rows = rows[np.arange(len(rows)) - np.searchsorted(self.label[rows], self.label[rows]) < self.members]
        label = self.label[rows]
        means = sparse.csr_array((1 / np.bincount(label)[label], (label, np.arange(len(rows)))), dtype=np.float32)
        self.centroids = self.tensor(means @ table.keys(rows_in_table(self.documents, order)[rows]))

    def loss(self, examples: np.ndarray) -> Tensor:
        places = [self.places[n] for n in examples]
        windows = list(dict.fromkeys(place.window for place in places))
        inputs = self.collator.windows(windows) | {"spans": self.collator.spans(windows, places)}
        vectors = self.model(**self.tensors(inputs)).vectors
        # Inner products run into the thousands, where half precision cannot tell near centroids apart.
        with torch.autocast(vectors.device.type, enabled=False):
            scores = vectors.float() @ self.centroids.T
        own = self.tensor(self.label[examples])
        nearest_centroids = scores.topk(min(self.rivals, scores.shape[1])).indices
        in_play = scores.new_full(scores.shape[1:], -np.inf)
        in_play[gathered(own)] = in_play[gathered(nearest_centroids)] = 0
        # The paper sums over the batch, and `Trainer` averages over processes and accumulated steps.
        return functional.cross_entropy(scores + in_play, own, reduction="sum") * world()[1] * self.accumulation

    def validate(self) -> dict[str, float]:
        """The share of mentions with a coreferent that have one among their neighbours."""
        figures = {}
        for corpus in self.data.validation:
            split = EncodedSplit.of(self.resolver(), corpus)
            found = nearest(split.table.keys, np.arange(len(split.gold)), self.model.config.neighbours)
            hits = ((split.gold[found] == split.gold[:, None]) & (found >= 0)).any(1)
            figures[f"{split.name} recall"] = hits.sum().item() / max(
                1, (np.bincount(split.gold)[split.gold] > 1).sum()
            )
        return figures | {"score": float(np.mean(list(figures.values())))}
