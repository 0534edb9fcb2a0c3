"""Scoring a finished checkpoint, in any number of processes."""

from collections.abc import Mapping, Sequence
from typing import Any

from cdecr_hf.documents import Document, InputError
from cdecr_hf.models.shards import cooperate, world
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.scoring import score_documents
from cdecr_hf.training.arguments import RunArguments, training_arguments
from cdecr_hf.training.data import Corpus
from cdecr_hf.training.preparing import DEFAULT_DATASET, read_corpora


def evaluate(run: RunArguments, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The scores of the checkpoint `run.evaluate` on each corpus, with gold mentions."""
    files = {"train": run.train_file, "validation": run.validation_file, "test": run.test_file}
    if run.split not in files:
        raise InputError(f"there is no split {run.split!r}; choose from {', '.join(files)}")
    if any(files.values()) and not files[run.split]:
        raise InputError(f"--split {run.split} scores the files of --{run.split}_file, and none was given")
    configs = run.dataset or ([] if files[run.split] else [DEFAULT_DATASET])
    resolver = load_resolver(str(run.evaluate), flags, run.backbone)
    scores = {}
    for name, documents in read_corpora(run, configs, run.split, files[run.split]).items():
        key = Corpus.of(name, documents).documents
        scores[name] = score_documents(key, predict(resolver, key, flags)).to_dict()
    return {"processes": world()[1], "singletons": "kept", run.split: scores}


def load_resolver(checkpoint: str, flags: Mapping[str, Any], backbone: str | None = None) -> Resolver:
    """A checkpoint on this process's device, at the precision that the `TrainingArguments` `flags` ask for."""
    cooperate()
    args = training_arguments(flags)
    precision = "bf16" if args.bf16 or args.bf16_full_eval else None
    return Resolver.from_pretrained(checkpoint, device=args.device, precision=precision, backbone=backbone)


def predict(resolver: Resolver, documents: Sequence[Document], flags: Mapping[str, Any]) -> list[Document]:
    return list(resolver.label(documents, progress=world()[0] == 0 and not flags.get("disable_tqdm")))
