"""Documents and labels from the pickles of the paper's release, read without running any of their code."""

import io
import pickle
import re
from typing import Any

from cdecr_hf.corpora.tokens import TokenMention, joined_record
from cdecr_hf.documents import Document, InputError, from_record

CLASSES = ("Corpus", "Topic", "Document", "Sentence", "Token", "EventMention", "EntityMention")
TOPICS = {"gvc": "gun_violence", "fcc": "football"}


class _InertUnpickler(pickle.Unpickler):
    """Gives each of the release's classes an empty one that only holds attributes, and refuses every other name."""

    def find_class(self, module: str, name: str) -> type:
        if module != "classes" or name not in CLASSES:
            raise InputError(f"the pickle names {f'{module}.{name}'!r}, which is no class of the release: refused")
        return type(name, (), {})


def read_pickle(content: bytes, corpus: str) -> list[Document]:
    """The documents of one split of a corpus, with their gold event mentions."""
    topics = _InertUnpickler(io.BytesIO(content)).load().topics
    return [_document(name, held, corpus) for topic in topics.values() for name, held in topic.docs.items()]


def _document(name: str, held: Any, corpus: str) -> Document:
    sentences = {int(n): [token.token for token in sentence.tokens] for n, sentence in held.sentences.items()}
    mentions = [
        TokenMention(int(n), int(mention.start_offset), int(mention.end_offset), str(mention.gold_tag))
        for n, sentence in held.sentences.items()
        for mention in sentence.gold_event_mentions
    ]
    record = joined_record(name, sentences, mentions)
    if corpus in TOPICS:
        record |= {"topic": TOPICS[corpus], "subtopic": name.rpartition("_")[0]}
    if corpus == "gvc" and (date := re.match(r"\d{4}-\d\d-\d\d$", record["text"], re.MULTILINE)):
        record["date"] = date[0]
    return from_record(record)
