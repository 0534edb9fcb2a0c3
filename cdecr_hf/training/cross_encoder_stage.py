"""The paper's second stage, and the last of `accurate`: a cross-encoder learns on the pairs that it will be asked."""

from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from cdecr_hf.models.collator import Collator
from cdecr_hf.resolve.pairs import Cascade, prior_logits
from cdecr_hf.resolve.retrieval import nearest
from cdecr_hf.training.data import IGNORED
from cdecr_hf.training.stage import Stage
from cdecr_hf.training.validation import exams, figures_of


class CrossEncoderStage(Stage):
    """An example is a mention and one of its neighbours, mined once.

    Args:
        neighbours: Neighbours mined for each mention.
        unsure: With a linker, only pairs that it scores in this range are kept.
        choose_by: The figure that chooses the epoch: "b_cubed" as in the paper, or "conll".
    """

    parts = ("cross_encoder",)

    def __init__(
        self, *args: Any, neighbours: int, unsure: tuple[float, float] = (0, 1), choose_by: str = "conll"
    ) -> None:
        super().__init__(*args)
        resolver, self.choose_by = self.resolver(), choose_by
        self.collator = Collator(self.tokenizer, self.model.config.cross_encoder_config.max_tokens)
        self.pairs, same, priors = [], [], []
        for corpus in self.data.train:
            order, table = resolver.encode(corpus.documents, progress=self.progress)
            labels = corpus.labels(order)
            rows = np.flatnonzero(labels != IGNORED)
            found = nearest(table.keys, rows, neighbours)
            a, b = rows.repeat(neighbours)[found.ravel() >= 0], found[found >= 0]
            linked = Cascade(self.model, table, None)(a, b)
            keep = (not self.model.linker) | ((unsure[0] <= linked) & (linked <= unsure[1]))
            self.pairs += [(table.places[x], table.places[y]) for x, y in zip(a[keep], b[keep], strict=True)]
            same.append(labels[a[keep]] == labels[b[keep]])
            priors.append(prior_logits(linked[keep]))
        self.same, self.prior = np.concatenate(same).astype(np.float32), np.concatenate(priors)
        self.exams = exams(resolver, self.data.validation)

    def epoch(self, random: np.random.Generator) -> np.ndarray:
        return random.permutation(len(self.pairs))

    def loss(self, examples: np.ndarray) -> Tensor:
        assert self.model.cross_encoder
        logits = self.model.cross_encoder(**self.tensors(self.collator.pairs([self.pairs[n] for n in examples])))
        logits = logits + self.tensor(self.prior[examples])
        return functional.binary_cross_entropy_with_logits(logits, self.tensor(self.same[examples]))

    def validate(self) -> dict[str, float]:
        return figures_of(self.resolver(), self.exams, self.choose_by)
