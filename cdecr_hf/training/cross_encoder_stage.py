"""The paper's second stage, and the last of `accurate`: a cross-encoder learns on the pairs that it will be asked."""

import logging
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

logger = logging.getLogger(__name__)

# However sure a linker is, this many of a corpus's most doubtful pairs are learnt from.
FEWEST_PAIRS = 64


class CrossEncoderStage(Stage):
    """An example is a mention and one of its neighbours, mined once.

    With a linker, pairs are mined with summaries and without, and the logit is a correction to the linker's.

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
        model, resolver, self.choose_by = self.model, self.resolver(), choose_by
        assert model.cross_encoder
        # A cross-encoder that corrects nothing yet starts from what the encoder has learnt.
        if not model.cross_encoder.classifier[-1].weight.any():
            model.cross_encoder.backbone.load_state_dict(model.encoder.backbone.state_dict())
        self.collator = Collator(self.tokenizer, model.cross_encoder.config.max_tokens)
        self.pairs, same, priors = [], [], []
        for exam in exams(resolver, self.data.train):
            rows = np.flatnonzero(exam.gold != IGNORED)
            found = nearest(exam.table.keys, rows, neighbours)
            a, b = rows.repeat(neighbours)[found.ravel() >= 0], found[found >= 0]
            linked = Cascade(model, exam.table, None)(a, b)
            keep = (not model.linker) | ((unsure[0] <= linked) & (linked <= unsure[1]))
            keep[np.argsort(abs(linked - 0.5), kind="stable")[:FEWEST_PAIRS]] = True
            self.pairs += [(exam.table.places[x], exam.table.places[y]) for x, y in zip(a[keep], b[keep], strict=True)]
            same.append(exam.gold[a[keep]] == exam.gold[b[keep]])
            priors.append(prior_logits(linked[keep]))
        self.same, self.prior = np.concatenate(same).astype(np.float32), np.concatenate(priors)
        logger.info("Mined %d pairs, of which %d corefer.", len(self.same), self.same.sum())
        self.exams = exams(resolver, self.data.validation)

    def epoch(self, random: np.random.Generator) -> np.ndarray:
        return random.permutation(len(self.pairs))

    def loss(self, examples: np.ndarray) -> Tensor:
        assert self.model.cross_encoder
        logits = self.model.cross_encoder(**self.tensors(self.collator.pairs([self.pairs[n] for n in examples])))
        logits = logits.float() + self.tensor(self.prior[examples])
        return functional.binary_cross_entropy_with_logits(logits, self.tensor(self.same[examples]))

    def validate(self) -> dict[str, float]:
        return figures_of(self.resolver(), self.exams, self.choose_by)
