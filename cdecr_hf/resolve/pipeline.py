"""`pipeline("cross-document-event-coreference")`: a thin wrapper over `Resolver`."""

from typing import Any

import torch
from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from cdecr_hf.documents import to_record
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.locating import SHIPPED
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.resolver import Resolver

TASK = "cross-document-event-coreference"


class CdecrPipeline(Pipeline):
    """Takes a whole collection, as `Resolver.resolve` does, and returns its documents as dicts with their events."""

    # An adapter's tokenizer is its backbone's, which `pipeline` would not find.
    _load_tokenizer = _load_processor = _load_image_processor = _load_feature_extractor = False

    def __init__(self, model: CdecrModel, tokenizer: Any = None, precision: str | None = None, **kwargs: Any) -> None:
        # Weights stay in float32; `precision` says how the backbones run.
        precision = precision or ("bf16" if model.dtype == torch.bfloat16 else None)
        super().__init__(model.float(), tokenizer or model.load_tokenizer(), **kwargs)
        self.resolver = Resolver(self.model, self.tokenizer, precision)

    def __call__(self, inputs: Any, **kwargs: Any) -> list[dict[str, Any]]:
        # The base class would take a list for many separate inputs; here it is one.
        return self.run_single(inputs, {}, self._forward_params | kwargs, {})

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict, dict, dict]:
        return {}, kwargs, {}

    def preprocess(self, inputs: Any) -> Any:
        return inputs

    def forward(self, documents: Any, **options: Any) -> Result:
        return self._forward(documents, **options)

    def _forward(self, documents: Any, **options: Any) -> Result:
        return self.resolver.resolve(documents, **options)

    def postprocess(self, result: Result) -> list[dict[str, Any]]:
        return [to_record(document) for document in result.documents]


PIPELINE_REGISTRY.register_pipeline(
    TASK, CdecrPipeline, pt_model=AutoModel, default={"model": (str(SHIPPED / "fast"), "main")}, type="text"
)
