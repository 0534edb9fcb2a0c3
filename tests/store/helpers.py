import copy
from collections import defaultdict
from dataclasses import replace

import torch

from cdecr_hf.resolve import Resolver
from tests import tiny

NEWS = tiny.articles(4, seed=1)  # four stories, each from three outlets
ROUNDS = [NEWS[outlet::3] for outlet in range(3)]


def ids_of(documents):
    return {(d.id, m.start): m.cluster for d in documents for m in d.mentions}


def events_of(document):
    return [m.cluster for m in document.mentions]


def partition(documents):
    groups = defaultdict(set)
    for mention, cluster in ids_of(documents).items():
        groups[cluster].add(mention)
    return set(map(frozenset, groups.values()))


def copies(document, count, **fields):
    return [replace(document, id=f"copy{n}", text=f"{document.text} Wire {n}.", **fields) for n in range(count)]


def variant(resolver, change):
    model = copy.deepcopy(resolver.model)
    with torch.no_grad():
        change(model)
    return Resolver(model, resolver.tokenizer)


def nudged(resolver):
    return variant(resolver, lambda model: model.encoder.backbone.get_input_embeddings().weight.mul_(1.05))


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())
