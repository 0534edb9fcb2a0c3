"""The small networks on top of the backbone."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cdecr_hf.models.collator import CONTEXT, SUMMARY
from cdecr_hf.models.features import DAY_STEPS
from cdecr_hf.models.lexical import BUCKETS

VIEWS = ("event", "word", "trigger", "context", "gist")
TRAITS = 8
# A key word is stored as a unit vector of this size, and a weight for each of the roles that it may play.
WORD_SIZE, ROLES = 32, 4
# The cosine at which an untrained compact classifier gives even odds.
EVEN_COSINE = 0.6


def pool_spans(hidden: Tensor, spans: Tensor, *, summaries: bool) -> Tensor:
    """The paper's dual-span pooling: a mention's first and last token in the document, then in the summary.

    The result is 4H wide, with zeros for a missing summary; or 2H, for a model that reads no `summaries`.
    """
    rows, tokens = spans[:, :1], spans[:, 1 : 5 if summaries else 3]
    return (hidden[rows, tokens] * (tokens >= 0).unsqueeze(-1)).flatten(1)


def storage_limit(view_size: int) -> float:
    """The largest number that a stored byte stands for: six standard deviations of a unit vector's component."""
    return min(1.0, 6 / view_size**0.5)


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
        self.limit = storage_limit(size)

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


class KeyWords(nn.Module):
    """Picks the tokens of a window that matter most to a mention, such as who, whom and where, to be matched one by
    one with another mention's. Each role is a head of attention from the mention."""

    QUERY_SIZE = 16
    # Tokens farther from the mention than this are all equally far.
    REACH = 12
    MASKED = -1e4

    def __init__(self, hidden: int, embedding: int, count: int) -> None:
        super().__init__()
        self.count = count
        self.queries = nn.Linear(hidden, ROLES * self.QUERY_SIZE)
        self.keys = nn.Linear(hidden, ROLES * self.QUERY_SIZE)
        self.distances = nn.Linear(2 * self.REACH + 1, ROLES, bias=False)
        self.values = nn.Linear(hidden + embedding, WORD_SIZE)

    def forward(self, hidden: Tensor, embeddings: Tensor, segments: Tensor, spans: Tensor) -> Tensor:
        """For each span, `count` words: each is a unit vector, and then the roots of its weights."""
        rows, first = spans[:, 0], spans[:, 1]
        queries = self.queries(hidden[rows, first]).unflatten(-1, (ROLES, -1))
        keys = self.keys(hidden).unflatten(-1, (ROLES, -1))[rows]
        distance = torch.arange(hidden.shape[1], device=spans.device) - first[:, None]
        logits = (keys * queries[:, None]).sum(-1) / self.QUERY_SIZE**0.5
        logits = logits + self.distances.weight.T[distance.clamp(-self.REACH, self.REACH) + self.REACH]
        logits = logits.float().masked_fill((segments == 0)[rows, :, None], self.MASKED)
        # Padded, as a window may have fewer tokens than are kept.
        roots = functional.pad((logits.log_softmax(1) / 2).exp(), (0, 0, 0, self.count))
        embeddings = functional.layer_norm(embeddings, embeddings.shape[-1:])
        values = functional.normalize(self.values(torch.cat([hidden, embeddings], dim=-1)).float(), dim=-1)
        values = functional.pad(values * (segments != 0)[:, :, None], (0, 0, 0, self.count))
        weight, chosen = roots.square().sum(-1).topk(self.count)
        # In the window's order with padding last, so that rounding cannot swap two words of about equal weight.
        chosen = torch.where(weight > 0, chosen, roots.shape[1] - 1).sort().values
        mentions = torch.arange(spans.shape[0], device=spans.device)
        return torch.cat([values[rows[:, None], chosen], roots[mentions[:, None], chosen]], dim=-1).flatten(1)

    @staticmethod
    def compare(a: Tensor, b: Tensor) -> Tensor:
        """For each role: how well either mention's words are matched among the other's, and by those of that role."""
        a, b = (x.unflatten(1, (-1, WORD_SIZE + ROLES)) for x in (a, b))
        weights_a, weights_b = a[:, :, WORD_SIZE:].square(), b[:, :, WORD_SIZE:].square()
        cosines = a[:, :, :WORD_SIZE] @ b[:, :, :WORD_SIZE].transpose(1, 2)
        # The fourth power counts only words that are nearly the same.
        matched_a, matched_b = (
            (torch.stack([best, best.square().square()], dim=1) @ weights).flatten(1)
            for best, weights in ((cosines.amax(2), weights_a), (cosines.amax(1), weights_b))
        )
        in_role = (weights_a * (cosines @ weights_b)).sum(1)
        return torch.cat([torch.minimum(matched_a, matched_b), torch.maximum(matched_a, matched_b), in_role], dim=1)


class Linker(nn.Module):
    """Scores a pair from the cosines of its views, its traits, its key words and its lexical features."""

    def __init__(self, features: int, view_size: int, key_words: int, width: int = 96) -> None:
        super().__init__()
        self.key_words, self.words_start = key_words, len(VIEWS) * view_size + TRAITS
        self.word_scale = storage_limit(view_size)
        inputs = len(VIEWS) + 2 * TRAITS + (5 * ROLES if key_words else 0) + features
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, width), nn.GELU(), nn.Linear(width, 1)
        )
        self.days_apart = nn.Linear(len(DAY_STEPS), 1, bias=False)
        self.register_buffer("idf", torch.ones(BUCKETS))

    def compare(self, a: Tensor, b: Tensor) -> Tensor:
        """What the linker needs of two vectors; the same whichever comes first."""
        views, traits = slice(self.words_start - TRAITS), slice(self.words_start - TRAITS, self.words_start)
        cosines = (a[:, views] * b[:, views]).unflatten(1, (len(VIEWS), -1)).sum(-1)
        parts = [cosines, a[:, traits] + b[:, traits], (a[:, traits] - b[:, traits]).abs()]
        if self.key_words:
            parts.append(KeyWords.compare(*(x[:, self.words_start :] / self.word_scale for x in (a, b))))
        return torch.cat(parts, dim=1)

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
