"""The small networks on top of the backbone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cdecr_hf.models.collator import CONTEXT, SUMMARY
from cdecr_hf.models.features import DAY_STEPS
from cdecr_hf.models.lexical import BUCKETS

VIEWS = ("event", "word", "trigger", "context", "gist")
TRAITS = 8
# The cosine at which an untrained compact classifier gives even odds.
EVEN_COSINE = 0.6


def pool_spans(hidden: Tensor, spans: Tensor, *, summaries: bool) -> Tensor:
    """The paper's dual-span pooling: a mention's first and last token in the document, then in the summary.

    The result is 4H wide, with zeros for a missing summary; or 2H, for a model that reads no `summaries`.
    """
    rows, tokens = spans[:, :1], spans[:, 1 : 5 if summaries else 3]
    return (hidden[rows, tokens] * (tokens >= 0).unsqueeze(-1)).flatten(1)


class Views(nn.Module):
    """Compresses a mention into five unit vectors and a few traits, which are stored as one byte a number.

    `event` fuses both spans and is what retrieval searches; `word` is the trigger out of context, `trigger` the
    same in context; `context` is the sentence; `gist` is the summary, or the sentence if there is none.
    """

    def __init__(self, hidden: int, embedding: int, pooled: int, size: int) -> None:
        super().__init__()
        widths = (pooled + hidden, embedding, hidden, hidden, hidden)
        self.views = nn.ModuleDict({name: nn.Linear(w, size) for name, w in zip(VIEWS, widths, strict=True)})
        self.traits = nn.Linear(pooled + hidden, TRAITS)
        # Six standard deviations of a unit vector's component.
        self.limit = min(1.0, 6 / size**0.5)

    def keep_similarities(self) -> None:
        """Start each view as a rotation, so that its cosines are the backbone's until training finds better."""
        hidden = self.views["trigger"].in_features
        for view in self.views.values():
            block = nn.init.orthogonal_(
                torch.empty(view.out_features, hidden if view is self.views["event"] else view.in_features)
            )
            view.weight.data.copy_(block.repeat(1, view.in_features // block.shape[1]))

    def forward(self, hidden: Tensor, pooled: Tensor, word: Tensor, segments: Tensor, rows: Tensor) -> Tensor:
        context, summary = (_mean(hidden, segments == segment)[rows] for segment in (CONTEXT, SUMMARY))
        gist = torch.where((segments == SUMMARY).any(1, keepdim=True)[rows], summary, context)
        first, last = pooled.split(hidden.shape[-1], dim=1)[:2]
        fused = torch.cat([pooled, gist], dim=1)
        sources = (fused, word, first + last, context, gist)
        views = [functional.normalize(self.views[name](x), dim=1) for name, x in zip(VIEWS, sources, strict=True)]
        return torch.cat([*views, torch.tanh(self.traits(fused) / 4) * self.limit], dim=1)

    def pack(self, vectors: Tensor) -> Tensor:
        return (vectors.float() * (127 / self.limit)).round().clamp(-127, 127).to(torch.int8)

    def unpack(self, packed: Tensor) -> Tensor:
        return packed.float().mul_(self.limit / 127)


class Linker(nn.Module):
    """Scores a pair from the cosines of its views, its traits and its lexical evidence."""

    def __init__(self, features: int, width: int = 96) -> None:
        super().__init__()
        inputs = len(VIEWS) + 2 * TRAITS + features
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, 1)
        )
        self.days_apart = nn.Linear(len(DAY_STEPS), 1, bias=False)
        self.register_buffer("idf", torch.ones(BUCKETS))

    @staticmethod
    def compare(a: Tensor, b: Tensor) -> Tensor:
        """What the linker needs of two vectors; the same whichever comes first."""
        cosines = (a * b)[:, :-TRAITS].unflatten(1, (len(VIEWS), -1)).sum(-1)
        a, b = a[:, -TRAITS:], b[:, -TRAITS:]
        return torch.cat([cosines, a + b, (a - b).abs()], dim=1)

    def forward(self, comparison: Tensor, evidence: Tensor) -> Tensor:
        lexical, steps = evidence[:, : -len(DAY_STEPS)], evidence[:, -len(DAY_STEPS) :]
        logits = self.layers(4 * torch.cat([comparison, lexical], dim=1) - 1).squeeze(1)
        # Dates can only count against a link: a feed of one day's news must not look more alike for it, and
        # having dates at all says nothing about a pair.
        return logits - steps @ self.days_apart.weight[0].abs()


class PaperClassifier(nn.Sequential):
    """The paper's: `[a, b, a * b]` of two mentions' pooled spans, through two layers as wide as `a`."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def judge(self, a: Tensor, b: Tensor) -> Tensor:
        return self(torch.cat([a, b, a * b], dim=1)).squeeze(1)


class CompactClassifier(nn.Module):
    """Starts from the cosine of two mentions' states, so a few thousand pairs are enough to train a backbone by it."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.hidden = hidden
        self.layers = nn.Sequential(nn.Linear(3 * hidden, width), nn.GELU(), nn.Linear(width, 1))

    def judge(self, a: Tensor, b: Tensor) -> Tensor:
        a, b = (functional.layer_norm(x.unflatten(1, (-1, self.hidden)).sum(1), (self.hidden,)) for x in (a, b))
        cosine = (a * b).mean(1)
        return 4 * (cosine - EVEN_COSINE) + self.layers(torch.cat([a * b, (a - b).abs(), a + b], dim=1)).squeeze(1)


class Detector(nn.Module):
    """Tags each token as outside a mention, beginning one, or inside one."""

    def __init__(self, hidden: int, width: int = 128) -> None:
        super().__init__()
        self.neighbours = nn.Linear(3 * hidden, width)
        self.tags = nn.Linear(width, 3)

    def forward(self, hidden: Tensor) -> Tensor:
        around = torch.cat([hidden.roll(1, 1), hidden, hidden.roll(-1, 1)], dim=-1)
        return self.tags(functional.gelu(self.neighbours(around)))


def _mean(hidden: Tensor, mask: Tensor) -> Tensor:
    weights = (mask / mask.sum(1, keepdim=True).clamp(min=1)).to(hidden.dtype)
    return (weights.unsqueeze(1) @ hidden).squeeze(1)
