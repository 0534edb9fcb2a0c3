"""The newsroom corpus: the package's labels, joined to text that stays with its publishers.

A label record is a document without its `text`. Its `origin` is `COLLECTION:ID`, and `sha256` is the text's digest.
"""

import csv
import gzip
import hashlib
import io
import json
import logging
import re
from collections.abc import Iterator
from typing import Any

from cdecr_hf.corpora.configs import DATA
from cdecr_hf.corpora.files import File
from cdecr_hf.corpora.parts import MissingSplitError, Part
from cdecr_hf.documents import InputError, as_documents, read_documents

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 7000
# A body that starts with this much of its title holds the title already.
TITLE_START = 40

_DOCUMENTS = re.compile(r"/newsroom\.\w+\.jsonl(?:\.gz)?$")
_FNC1 = re.compile(r"/competition_test_bodies\.csv$")
# The collections with one JSON file an article: where those lie, and the key of the body.
_ARTICLES = {
    "allsides": (re.compile(r"/data/jsons/(\w+)\.json$"), "content_original"),
    "giveme5w1h": (re.compile(r"/news_cluster/data/(\w+)\.json$"), "text"),
}


def labels_of(split: str) -> list[dict[str, Any]]:
    with gzip.open(DATA / f"newsroom-labels.{split}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def collections_of(split: str) -> list[str]:
    return sorted({record["origin"].partition(":")[0] for record in labels_of(split)})


def article_text(body: str, title: str = "") -> str:
    """A publisher's article as it was labelled."""
    text, title = re.sub(r"\n\s*\n+", "\n", body.replace("\r", "")).strip(), " ".join(title.split())
    if not text.startswith(title[:TITLE_START]):
        text = f"{title}\n{text}"
    return text if len(text) <= MAX_CHARACTERS else text[: text.rfind(" ", 0, MAX_CHARACTERS)]


class Texts:
    """The articles that the sources hold. Each comes from the first file that has it."""

    def __init__(self) -> None:
        self._files: list[File] = []

    def add(self, file: File) -> bool:
        """Note a file that holds articles, by its name. False if it is of no use."""
        patterns = [_FNC1, *(pattern for pattern, _ in _ARTICLES.values()), *([] if file.member else [_DOCUMENTS])]
        if useful := any(pattern.search(file.name) for pattern in patterns):
            self._files.append(file)
        return useful

    def part(self, split: str) -> Part:
        """The split, without the articles that no source has."""
        records = {record["origin"]: record for record in labels_of(split)}
        lacking = set(records)
        for file in self._files:
            for origin, text in _articles_in(file, lacking):
                if hashlib.sha256(text.encode(errors="replace")).hexdigest() != records[origin].pop("sha256"):
                    raise InputError(f"{file.name}: {origin} is not the text that was labelled; its digest differs")
                records[origin]["text"] = text
                lacking.remove(origin)
        if len(lacking) == len(records):
            collections = " and ".join(collections_of(split))
            raise MissingSplitError(f"no source has its text: give {collections}, or newsroom.{split}.jsonl")
        if lacking:
            logger.warning("newsroom's %s split leaves out %d articles that no source has.", split, len(lacking))
        found = (record for origin, record in records.items() if origin not in lacking)
        return Part(list(as_documents(found)), left_out=len(lacking))


def _articles_in(file: File, wanted: set[str]) -> Iterator[tuple[str, str]]:
    """The origin and the text of each of the file's articles that is still `wanted`."""
    for collection, (pattern, body) in _ARTICLES.items():
        if match := pattern.search(file.name):
            if (origin := f"{collection}:{match[1]}") in wanted:
                yield origin, file.parse(_read_article, body)
            return
    if _FNC1.search(file.name):
        articles = file.parse(_read_bodies)
    else:
        articles = {str(document.extra.get("origin")): document.text for document in read_documents(file.path)}
    yield from ((origin, text) for origin, text in articles.items() if origin in wanted)


def _read_article(content: bytes, body: str) -> str:
    record = json.loads(content)
    return article_text(record[body], record["title"] or "")


def _read_bodies(content: bytes) -> dict[str, str]:
    rows = csv.DictReader(io.StringIO(content.decode(), newline=""))
    return {f"fnc1:{row['Body ID']}": article_text(row["articleBody"]) for row in rows}
