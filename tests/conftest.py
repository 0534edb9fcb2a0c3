import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

from cdecr_hf.documents import write_documents
from tests import tiny

os.environ["HF_EVALUATE_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_log():
    """The commands set the package's level and handlers, which must not outlast a test."""
    log = logging.getLogger("cdecr_hf")
    log.handlers = []
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def data():
    """The folder of third-party corpora, which is not part of the project."""
    folder = Path(os.environ.get("CDECR_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no third-party data at {folder}; set CDECR_DATA")
    return folder


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """A training file and a validation file of made-up articles."""
    folder = tmp_path_factory.mktemp("labelled")
    write_documents(tiny.articles(12), folder / "train.jsonl")
    write_documents(tiny.articles(4, seed=1), folder / "validation.jsonl")
    return folder / "train.jsonl", folder / "validation.jsonl"


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    return tiny.backbone("bert", tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory, labelled, tiny_backbone):
    """The `fast` recipe on a tiny backbone, trained until it resolves `tiny.articles`."""
    from cdecr_hf.training import parse_arguments, train

    changes = ["model.view_size=16", "model.int8=false", "stages.encoder.batch_size=24", "stages.linker.batch_size=128"]
    changes += ["model.key_words=4", "look_alikes=0"]
    # A random backbone has no similarities for the views to keep.
    changes += ["stages.encoder.learning_rate_scale={encoder.views: 2, linker: 3}"]
    files = ["--train_file", labelled[0], "--validation_file", labelled[1], "--backbone", tiny_backbone]
    flags = ["--learning_rate", 5e-3, "--num_train_epochs", 10, "--eval_strategy", "no", "--use_cpu"]
    output = ["--output_dir", tmp_path_factory.mktemp("checkpoint")]
    return train(*parse_arguments([str(word) for word in (*files, *flags, *output, "--set", *changes)]))
