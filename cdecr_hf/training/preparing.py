"""The data and the untrained model of a run."""

import copy
import logging
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from cdecr_hf.corpora import load_split
from cdecr_hf.documents import InputError, read_documents
from cdecr_hf.models import CdecrConfig, CdecrModel
from cdecr_hf.models.checkpoint import load_backbone, load_tokenizer, quiet_loading
from cdecr_hf.models.lexical import inverse_document_frequency
from cdecr_hf.training.arguments import RunArguments
from cdecr_hf.training.cross_encoder_stage import CrossEncoderStage
from cdecr_hf.training.data import Corpus, Data
from cdecr_hf.training.encoder_stage import EncoderStage
from cdecr_hf.training.linker_stage import LinkerStage
from cdecr_hf.training.recipe import Recipe
from cdecr_hf.training.retriever_stage import RetrieverStage
from cdecr_hf.training.stage import Stage

logger = logging.getLogger(__name__)

DEFAULT_DATASET = "ecb_plus_summarized"
STAGES: dict[str, type[Stage]] = {
    "encoder": EncoderStage,
    "linker": LinkerStage,
    "retriever": RetrieverStage,
    "cross_encoder": CrossEncoderStage,
}


def load_data(run: RunArguments, recipe: Recipe) -> Data:
    configs = run.dataset or ([] if run.train_file else [DEFAULT_DATASET])
    if not configs and not run.validation_file:
        raise InputError("--train_file needs --validation_file, which chooses the epoch and the threshold")

    def corpora(split: str, files: list[str]) -> list[Corpus]:
        named = [(c, load_split(c, split, folder=run.dataset_dir, sources=run.source)) for c in configs]
        named += [(Path(file).name, list(read_documents(file))) for file in files]
        names = [name for name, _ in named]
        if len(set(names)) < len(names):
            raise InputError(f"scores are reported by name, so the {split} corpora need different ones: {names}")
        return [Corpus.of(name, found, recipe.ignored(name) if split == "train" else ()) for name, found in named]

    train = [corpus.detokenized(recipe.detokenize) for corpus in corpora("train", run.train_file)]
    return Data(train, corpora("validation", run.validation_file))


def new_model(run: RunArguments, recipe: Recipe, data: Data) -> tuple[CdecrModel, Any]:
    """The recipe's model, with the weights of the backbone or of the checkpoint to start from."""
    if run.start_from:
        with quiet_loading():
            start = CdecrModel.from_pretrained(run.start_from, dtype=torch.float32)
        backbone, tokenizer = start.encoder.backbone, load_tokenizer(run.start_from)
    else:
        start, backbone, tokenizer = (
            None,
            load_backbone(recipe.backbone),
            AutoTokenizer.from_pretrained(recipe.backbone),
        )
    backbone.config.update({k: v for k, v in recipe.backbone_settings.items() if hasattr(backbone.config, k)})
    documents = [document for corpus in data.train for document in corpus.documents]

    settings = copy.deepcopy(recipe.model)
    for reader in filter(None, (settings, settings.get("cross_encoder_config"))):
        reader["text_config"] = copy.deepcopy(backbone.config)
        longest = min(tokenizer.model_max_length, getattr(backbone.config, "max_position_embeddings", 1 << 30))
        reader["max_tokens"] = min(reader.get("max_tokens", CdecrConfig.max_tokens), longest)
        if start:
            reader["summary_tokens"] = start.config.summary_tokens and reader.get(
                "summary_tokens", start.config.summary_tokens
            )
        elif not any(corpus.has_summaries for corpus in data.train):
            reader["summary_tokens"] = 0
        if reader.get("summary_prefix") and all("_paraphrased" in corpus.name for corpus in data.train):
            reader["summary_prefix"] = "Paraphrase: "
    if settings.get("detector") and not (start and start.detector) and not any(d.annotated for d in documents):
        logger.warning('No training document has "annotated" ranges, so this checkpoint will have no detector.')
        settings["detector"] = False

    model = CdecrModel(CdecrConfig(**settings))
    for reader in filter(None, (model.encoder, model.cross_encoder)):
        reader.backbone.load_state_dict(backbone.state_dict())
    if model.encoder.views:
        model.encoder.views.keep_similarities()
    if model.linker:
        model.linker.idf.copy_(torch.from_numpy(inverse_document_frequency(d.text for d in documents)))
    if start:
        try:
            model.load_state_dict(start.state_dict(), strict=False)
        except RuntimeError as error:
            raise InputError(f"{run.start_from} does not fit this recipe: {error}") from error
    trained = {part for name in run.stages or recipe.stages for part in stage_class(name).parts}
    for part in ("linker", "detector", "cross_encoder"):
        if getattr(model, part) and part not in trained and not getattr(start, part, None):
            raise InputError(f"no stage of this run trains the {part}, and there is none to start from")
    return model, tokenizer


def stage_class(name: str) -> type[Stage]:
    if name not in STAGES:
        raise InputError(f"there is no stage {name!r}; the stages are {', '.join(STAGES)}")
    return STAGES[name]
