"""The data and the untrained model of a run."""

import copy
import inspect
import logging
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer

from cdecr_hf.corpora import CONFIGS, load_split
from cdecr_hf.documents import Document, InputError, read_documents
from cdecr_hf.language.detection import is_foreign
from cdecr_hf.models import CdecrConfig, CdecrModel, CrossEncoderConfig
from cdecr_hf.models.checkpoint import first_layers, load_backbone, load_tokenizer, quiet_loading
from cdecr_hf.models.features import FEATURES
from cdecr_hf.models.lexical import inverse_document_frequency
from cdecr_hf.training.arguments import RunArguments
from cdecr_hf.training.cross_encoder_stage import CrossEncoderStage
from cdecr_hf.training.data import IGNORED, Corpus, Data
from cdecr_hf.training.encoder_stage import EncoderStage
from cdecr_hf.training.linker_stage import LinkerStage
from cdecr_hf.training.look_alikes import look_alikes
from cdecr_hf.training.recipe import Recipe, fits
from cdecr_hf.training.retriever_stage import RetrieverStage
from cdecr_hf.training.stage import Stage
from cdecr_hf.training.teaching import taught

logger = logging.getLogger(__name__)

DEFAULT_DATASET = "ecb_plus_summarized"
# A checkpoint is multilingual if more than this share of its training documents are not English.
FOREIGN_SHARE = 0.05
METRICS = ("conll", "muc", "b_cubed", "ceafe", "lea")
STAGES: dict[str, type[Stage]] = {
    "encoder": EncoderStage,
    "linker": LinkerStage,
    "retriever": RetrieverStage,
    "cross_encoder": CrossEncoderStage,
}


def check_recipe(recipe: Recipe) -> None:
    """Refuse now what would fail, or be ignored, only after hours of training."""
    pair_settings = recipe.model.get("cross_encoder_config")
    for kind, settings in ((CdecrConfig, recipe.model), (CrossEncoderConfig, pair_settings or {})):
        types = {field.name: field.type for field in fields(kind)} | {"layers": int | None}
        for name, value in settings.items():
            if name not in types:
                raise InputError(f"the recipe's model has no setting {name!r}")
            if not fits(value, types[name]) or (name == "layers" and value is not None and value < 1):
                raise InputError(f"the recipe's model.{name} cannot be {value!r}")
    if not recipe.model.get("linker") and not pair_settings:
        raise InputError("the recipe's model needs a linker or a cross_encoder_config, or nothing scores its pairs")
    for name, stage in recipe.stages.items():
        try:
            inspect.signature(stage_class(name)).bind(**stage.options)
        except TypeError as error:
            raise InputError(f"the options of stage {name}: {error}") from error
        if stage.options.get("choose_by", "conll") not in METRICS:
            raise InputError(f"stage {name}: choose_by is one of {', '.join(METRICS)}")
        for part, setting in (("linker", "linker"), ("cross_encoder", "cross_encoder_config")):
            if part in stage_class(name).parts and not recipe.model.get(setting):
                raise InputError(f"stage {name} trains a {part}, and the recipe's model has no {setting}")
    if "retriever" in recipe.stages and recipe.model.get("view_size"):
        raise InputError("stage retriever trains the pooled spans themselves, so the model cannot have a view_size")


def load_data(run: RunArguments, recipe: Recipe) -> Data:
    configs = _training_configs(run)
    if run.test_file:
        raise InputError("--test_file goes with --evaluate: training never reads a test split")
    if not configs and not run.validation_file:
        raise InputError("--train_file needs --validation_file, which chooses the epoch and the threshold")
    train = []
    for name, documents in read_corpora(run, configs, "train", run.train_file).items():
        names = _names_in_recipe(name, configs)
        corpus = replace(Corpus.of(name, documents, recipe.ignored(*names)), recipe=recipe.corpus(*names))
        train.append(corpus.detokenized(recipe.detokenize).undated(recipe.undated))
    validation = [Corpus.of(*named) for named in read_corpora(run, configs, "validation", run.validation_file).items()]
    for corpus in (*train, *validation):
        labels = corpus.labels()
        if np.bincount(labels[labels != IGNORED]).max(initial=0) < 2:
            raise InputError(f'{corpus.name}: no two mentions share a "cluster", so it has no link to learn or find')
    if made := look_alikes(train, recipe.look_alikes):
        train.append(Corpus("look_alikes", made, recipe=recipe.corpus("look_alikes")))
    if recipe.teacher:
        train.append(taught(train, recipe.teacher, recipe.corpus("teacher")))
    return Data(train, validation)


def _training_configs(run: RunArguments) -> list[str]:
    return run.dataset or ([] if run.train_file else [DEFAULT_DATASET])


def _names_in_recipe(name: str, configs: list[str]) -> list[str]:
    """What a recipe says of a published corpus holds for its configs, and never for a file of a like name."""
    if name not in CONFIGS:
        return [name]
    return [name, CONFIGS[name].corpus] if name in configs else []


def _reads_paraphrases(run: RunArguments) -> bool:
    kinds = {CONFIGS[name].summary_kind if name in CONFIGS else None for name in _training_configs(run)}
    return kinds == {"paraphrased"} and not run.train_file


def read_corpora(run: RunArguments, configs: list[str], split: str, files: list[str]) -> dict[str, list[Document]]:
    """A split of the dataset's `configs`, and `files`, each by its name."""
    names = [*configs, *(Path(file).name for file in files)]
    if len(set(names)) < len(names):
        raise InputError(f"scores are reported by name, so the {split} corpora need different ones: {names}")
    found = [load_split(config, split, folder=run.dataset_dir, sources=run.source) for config in configs]
    return dict(zip(names, [*found, *(list(read_documents(file)) for file in files)], strict=True))


def new_model(run: RunArguments, recipe: Recipe, data: Data) -> tuple[CdecrModel, Any]:
    """The recipe's model, with the weights of the backbone or of the checkpoint to start from."""
    start = None
    if run.start_from:
        with quiet_loading():
            start = CdecrModel.from_pretrained(run.start_from, backbone=run.backbone, dtype=torch.float32)
        backbone, tokenizer = start.encoder.backbone, load_tokenizer(run.start_from, backbone=run.backbone)
    else:
        backbone, tokenizer = load_backbone(recipe.backbone), AutoTokenizer.from_pretrained(recipe.backbone)
    documents = [document for corpus in data.train for document in corpus.documents]

    settings: dict[str, Any] = {"features": list(FEATURES)} | copy.deepcopy(recipe.model)
    if start and start.linker and settings.get("linker"):
        settings |= {name: getattr(start.config, name) for name in ("features", "view_size", "key_words")}
    if start and start.cross_encoder and "cross_encoder_config" not in settings:
        logger.info("The cross-encoder of %s is kept, and not trained further.", run.start_from)
        settings.setdefault("unsure", start.config.unsure)
        settings["cross_encoder_config"] = start.cross_encoder.config.to_dict()
    # A checkpoint's parts keep the layers that they were trained with.
    sources = backbone, start.cross_encoder.backbone if start and start.cross_encoder else backbone
    for reader, source in zip(filter(None, (settings, settings.get("cross_encoder_config"))), sources, strict=False):
        layers = reader.pop("layers", None)
        reader["text_config"] = _text_config(source.config, recipe.backbone_settings, None if start else layers)
        longest = min(tokenizer.model_max_length, getattr(backbone.config, "max_position_embeddings", 1 << 30))
        reader["max_tokens"] = min(reader.get("max_tokens", CdecrConfig.max_tokens), longest)
        if start:
            reader["summary_tokens"] = start.config.summary_tokens and reader.get(
                "summary_tokens", start.config.summary_tokens
            )
        elif not any(corpus.has_summaries for corpus in data.train):
            reader["summary_tokens"] = 0
        if reader.get("summary_prefix") and _reads_paraphrases(run):
            reader["summary_prefix"] = "Paraphrase: "
    if settings.get("detector") and not (start and start.detector) and not any(d.annotated for d in documents):
        logger.warning('No training document has "annotated" ranges, so this checkpoint will have no detector.')
        settings["detector"] = False
    foreign = np.mean([is_foreign(document.text) for document in documents]) > FOREIGN_SHARE
    settings.setdefault("multilingual", bool(foreign or (start and start.config.multilingual)))

    model = CdecrModel(CdecrConfig(**settings))
    for reader, source in zip(filter(None, (model.encoder, model.cross_encoder)), sources, strict=False):
        reader.backbone.load_state_dict(first_layers(source, reader.backbone.config.num_hidden_layers))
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


def _text_config(original: Any, changes: dict[str, Any], layers: int | None) -> Any:
    config = copy.deepcopy(original)
    config.update({name: value for name, value in changes.items() if hasattr(config, name)})
    if layers and layers < config.num_hidden_layers:
        config.num_hidden_layers = layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[:layers]
    # It may be a local folder, which a published config.json must not name.
    config.name_or_path = ""
    return config


def stage_class(name: str) -> type[Stage]:
    if name not in STAGES:
        raise InputError(f"there is no stage {name!r}; the stages are {', '.join(STAGES)}")
    return STAGES[name]


def trains_backbone(stage: str) -> bool:
    return stage_class(stage).parts != ("linker",)
