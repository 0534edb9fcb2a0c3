"""Which format a file's ending names."""

from pathlib import Path

from cdecr_hf.documents.atomic import is_stream
from cdecr_hf.documents.errors import InputError

JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
TABLE_ENDINGS = (".csv", ".tsv", ".parquet")
DOCUMENT_ENDINGS = (*JSON_ENDINGS, *TABLE_ENDINGS, ".conll")


def ending_of(path: str | Path) -> str:
    """The ending in lower case, before any .gz."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def output_ending(path: str | Path | None, endings: tuple[str, ...] = DOCUMENT_ENDINGS) -> str:
    """Which of `endings` an output has. Standard output, and a stream with none of them, take JSON Lines."""
    if path is None or path == "-":
        return ".jsonl"
    if ending_of(path) in endings and not str(path).lower().endswith(".parquet.gz"):
        return ending_of(path)
    if is_stream(path):
        return ".jsonl"
    others = ", ".join(ending for ending in endings if ending != ".parquet")
    raise InputError(f"{path}: the ending must be .parquet or, with or without .gz, one of {others}")
