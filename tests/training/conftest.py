from functools import cache

import pytest

from cdecr_hf.documents import write_documents
from tests import tiny
from tests.training.runs import short


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Flags that name 54 training mentions and 18 for validation."""
    folder = tmp_path_factory.mktemp("files")
    write_documents(tiny.articles(6), folder / "train.jsonl")
    write_documents(tiny.articles(2, seed=1), folder / "validation.jsonl")
    return ["--train_file", str(folder / "train.jsonl"), "--validation_file", str(folder / "validation.jsonl")]


@pytest.fixture(scope="session")
def backbones(tmp_path_factory, tiny_backbone):
    roberta = tiny.backbone("roberta", tmp_path_factory.mktemp("roberta"))
    return {"fast": tiny_backbone, "cascade": tiny_backbone, "paper": roberta}


@pytest.fixture(scope="session")
def command(files, backbones, tmp_path_factory):
    """The arguments of a short run, into a new folder unless `flags` name one."""

    def command(recipe, *flags, changes=(), data=files):
        start = ["--backbone", backbones[recipe], "--output_dir", tmp_path_factory.mktemp(recipe)]
        return [str(word) for word in (*short(recipe, *changes), *data, *start, "--num_train_epochs", 1, *flags)]

    return command


@pytest.fixture(scope="session")
def run(command):
    from cdecr_hf.training import parse_arguments, train

    return lambda *args, **options: train(*parse_arguments(command(*args, **options)))


@pytest.fixture(scope="session")
def trained(run):
    """Each recipe's checkpoint, trained once."""
    return cache(run)
