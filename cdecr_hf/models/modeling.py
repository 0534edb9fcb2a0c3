"""The fused encoder, the cross-encoder, and the composite model that a checkpoint holds."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from cdecr_hf.models.checkpoint import load_model, without_pooler
from cdecr_hf.models.configuration import CdecrConfig, CrossEncoderConfig, FusedEncoderConfig
from cdecr_hf.models.heads import (
    ROLES,
    TRAITS,
    VIEWS,
    WORD_SIZE,
    CompactClassifier,
    Detector,
    KeyWords,
    Linker,
    PaperClassifier,
    Views,
    pool_spans,
)


@dataclass
class EncoderOutput(ModelOutput):
    """A vector for each span, and the backbone's state for each token."""

    vectors: Tensor | None = None
    last_hidden_state: Tensor | None = None


class _Base(PreTrainedModel):
    supports_gradient_checkpointing = True
    _supports_sdpa = _supports_flash_attn = True

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.5 * module.in_features**-0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, Linker):
            init.ones_(module.idf)


class _Reader(_Base):
    """A backbone whose spans are pooled."""

    base_model_prefix = "backbone"

    def __init__(self, config: FusedEncoderConfig) -> None:
        super().__init__(config)
        self.backbone = AutoModel.from_config(config.text_config, **without_pooler(config.text_config))
        self.hidden_size = self.backbone.config.hidden_size
        self.pooled_size = self.hidden_size * (4 if config.summary_tokens else 2)

    def pool(self, hidden: Tensor, spans: Tensor) -> Tensor:
        return pool_spans(hidden, spans, summaries=bool(self.config.summary_tokens))


class FusedEncoder(_Reader):
    """Reads a summary and a document together, and gives one vector for each mention (the paper's section 3.3).

    Its inputs come from `Collator.windows` and `Collator.spans`.
    """

    config_class = FusedEncoderConfig

    def __init__(self, config: FusedEncoderConfig) -> None:
        super().__init__(config)
        widths = self.hidden_size, self.backbone.get_input_embeddings().embedding_dim, self.pooled_size
        self.views = Views(*widths, config.view_size) if config.view_size else None
        self.vector_size = len(VIEWS) * config.view_size + TRAITS if config.view_size else self.pooled_size
        self.key_words = KeyWords(*widths[:2], config.key_words) if config.key_words else None
        self.vector_size += config.key_words * (WORD_SIZE + ROLES)
        self.post_init()

    def forward(self, input_ids: Tensor, attention_mask: Tensor, segments: Tensor, spans: Tensor) -> EncoderOutput:
        hidden = self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return EncoderOutput(vectors=self.vectors(hidden, input_ids, segments, spans), last_hidden_state=hidden)

    def vectors(self, hidden: Tensor, input_ids: Tensor, segments: Tensor, spans: Tensor) -> Tensor:
        pooled = self.pool(hidden, spans)
        if self.views is None:
            return pooled
        rows, first, last = spans[:, 0], spans[:, 1:2], spans[:, 2:3]
        tokens = torch.arange(input_ids.shape[1], device=spans.device)
        inside = (first <= tokens) & (tokens <= last)
        pieces = self.backbone.get_input_embeddings()(input_ids[rows][inside])
        word = pieces.new_zeros(spans.shape[0], pieces.shape[1]).index_add(0, inside.nonzero()[:, 0], pieces)
        views = self.views(hidden, pooled, nn.functional.layer_norm(word, word.shape[1:]), segments, rows)
        if self.key_words is None:
            return views
        words = self.key_words(hidden, self.backbone.get_input_embeddings()(input_ids), segments, spans)
        return torch.cat([views, words * self.views.limit], dim=1)

    def pack(self, vectors: Tensor) -> Tensor:
        """Vectors in the compact type that is stored."""
        return self.views.pack(vectors) if self.views else vectors.half()


class CrossEncoder(_Reader):
    """Reads two mentions' windows together, and gives the logit that they tell of the same event.

    Its inputs come from `Collator.pairs`.
    """

    config_class = CrossEncoderConfig

    def __init__(self, config: CrossEncoderConfig) -> None:
        super().__init__(config)
        size = config.classifier_size
        self.classifier = CompactClassifier(self.hidden_size, size) if size else PaperClassifier(self.pooled_size)
        self.post_init()

    def forward(self, input_ids: Tensor, attention_mask: Tensor, spans: Tensor) -> Tensor:
        return self.judge(self.backbone(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state, spans)

    def judge(self, hidden: Tensor, spans: Tensor) -> Tensor:
        return self.classifier.judge(*self.pool(hidden, spans).unflatten(0, (-1, 2)).unbind(1))


class CdecrModel(_Base):
    """A checkpoint: the `encoder`, and whichever of `linker`, `detector` and `cross_encoder` its recipe trained."""

    config_class = CdecrConfig

    def __init__(self, config: CdecrConfig) -> None:
        super().__init__(config)
        self.encoder = FusedEncoder(config)
        self.linker = Linker(len(config.features), config.view_size or 0, config.key_words) if config.linker else None
        self.detector = Detector(self.encoder.hidden_size) if config.detector else None
        pair_config = config.cross_encoder_config
        self.cross_encoder = CrossEncoder(pair_config) if isinstance(pair_config, CrossEncoderConfig) else None
        self.post_init()

    def forward(self, input_ids: Tensor, attention_mask: Tensor, segments: Tensor, spans: Tensor) -> EncoderOutput:
        return self.encoder(input_ids, attention_mask, segments, spans)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.backbone.get_input_embeddings()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load full weights, or an adapter on top of its backbone. `backbone=` names a local copy of the latter."""
        return load_model(super().from_pretrained, pretrained_model_name_or_path, *args, **kwargs)


for _model in (FusedEncoder, CrossEncoder, CdecrModel):
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
