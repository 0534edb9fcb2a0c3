"""A config's splits from a user's own document files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cdecr_hf.corpora.configs import SPLITS
from cdecr_hf.corpora.files import content_hash, paths_in
from cdecr_hf.corpora.parts import MissingSplitError, Part
from cdecr_hf.documents import InputError, read_documents

_ENDINGS = (".jsonl", ".jsonl.gz", ".json", ".json.gz", ".parquet", ".csv", ".tsv")
_SPLIT_WORDS = {split: split for split in SPLITS} | {
    "training": "train",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
}


class OwnFiles:
    """Each file's name gives its split. If no name does, all are `train`, as in `datasets`."""

    def __init__(self, sources: Iterable[str | Path]) -> None:
        paths = list(dict.fromkeys(path for source in sources for path in _document_files(source)))
        if not paths:
            raise InputError("a config of your own needs document files: give them with --source")
        named = {path: _splits_named_by(path) for path in paths}
        if not any(named.values()):
            named = {path: {"train"} for path in paths}
        self._paths: dict[str, list[Path]] = defaultdict(list)
        for path, splits in named.items():
            if len(splits) != 1:
                raise InputError(f"{path}: its name must hold exactly one of the words {', '.join(SPLITS)}")
            self._paths[splits.pop()].append(path)
        self.fingerprint = content_hash(paths)

    def part(self, config: str, split: str) -> Part:
        if split not in self._paths:
            raise MissingSplitError(f"no file has the word {split} in its name")
        if not (documents := list(read_documents(*self._paths[split]))):
            raise MissingSplitError("its files hold no documents")
        return Part(documents)


def _document_files(source: str | Path) -> list[Path]:
    paths = [path for path in paths_in(source) if not Path(source).is_dir() or path.name.lower().endswith(_ENDINGS)]
    if not paths:
        raise InputError(f"{source}: holds no file that ends in {', '.join(_ENDINGS)}")
    return paths


def _splits_named_by(path: Path) -> set[str]:
    return {_SPLIT_WORDS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _SPLIT_WORDS}
