"""Telling whether a resolver is the one that a store was encoded with.

An adapter's weights are multiplied out when it loads, and their last bits differ between processors. So what is read
from a file as it is gets a hash, and what is computed is compared within a tolerance.
"""

import shlex
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np
from torch import Tensor, nn

from cdecr_hf.documents import Document, InputError, Mention, Summary
from cdecr_hf.documents.errors import shown
from cdecr_hf.models import FusedEncoderConfig
from cdecr_hf.models.checkpoint import SHIPPED, fingerprint
from cdecr_hf.resolve.encoding import MentionEncoder
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.store.database import setting

WEIGHT_TOLERANCE = 1e-6
PROBE_TOLERANCE = 0.02
# Its vectors and search keys show the changes that no weight does: to the tokenizer's rules, the backbone's settings
# or the code that makes a key.
PROBE = Document(
    "probe",
    "A Storm flooded two cafés in Lyon on Monday. Police closed 14 roads, and the mayor spoke.",
    date="2020-01-02",
    mentions=(Mention("a", 8, 15, summary=Summary("flooded refers to the flood in Lyon.", 0, 7)), Mention("b", 52, 58)),
)


def identity_of(resolver: Resolver) -> dict[str, Any]:
    """What a store records of its model. The device, the precision and the clustering settings are no part of it."""
    model, name = resolver.model, resolver.config.name_or_path
    reading = {key: getattr(resolver.config, key) for key in FusedEncoderConfig.__annotations__}
    heads = nn.ModuleList(filter(None, (model.encoder.views, model.linker, model.detector)))
    weights = [*model.parameters(), *([model.linker.idf] if model.linker else [])]
    table = resolver.table_of(*MentionEncoder(model, resolver.tokenizer, "fp32")([PROBE]))
    shipped = Path(name).name if Path(name).parent == SHIPPED else None
    return {
        "name": shipped or name,
        "shipped": shipped,
        "hash": fingerprint(heads, resolver.tokenizer),
        "reading": {key: value for key, value in reading.items() if isinstance(value, int | float | str)},
        "weights": sorted(map(_projection, weights)),
        "probe": [table.vectors.ravel().tolist(), table.keys(np.arange(len(table))).ravel().tolist()],
    }


def same_model(a: dict[str, Any] | None, b: dict[str, Any]) -> bool:
    if a is None or _exact(a) != _exact(b):
        return False
    probes = zip(a["probe"], b["probe"], strict=True)
    return np.allclose(a["weights"], b["weights"], rtol=0, atol=WEIGHT_TOLERANCE) and all(
        np.linalg.norm(np.subtract(x, y)) <= PROBE_TOLERANCE * np.linalg.norm(x) for x, y in probes
    )


def check_model(db: Connection, folder: Path, identity: dict[str, Any]) -> None:
    """Refuse a model whose vectors could not be compared with those in the store, unless `is_successor` holds."""
    recorded = setting(db, "model")
    if not db.execute("SELECT 1 FROM documents").fetchone():
        return
    if same_model(recorded, identity) or is_successor(recorded, identity):
        return
    command = shlex.join(["cdecr", "store", "reencode", str(folder), "--model", identity["name"] or "MODEL"])
    own = f"add to it with `--model {recorded['shipped']}`" if recorded["shipped"] else "use that one"
    raise InputError(
        f"{folder} was encoded with another model (then named {shown(recorded['name'])}); {own}, or "
        f"run `{command}`, which keeps the event ids"
    )


def is_successor(recorded: dict[str, Any] | None, identity: dict[str, Any]) -> bool:
    """Whether a shipped model has taken the place, and the name, of the one that a store was encoded with."""
    if recorded is None or identity["shipped"] is None:
        return False
    return recorded["shipped"] == identity["shipped"] and not same_model(recorded, identity)


def _exact(identity: dict[str, Any]) -> tuple:
    return identity["hash"], identity["reading"], [len(part) for part in (identity["weights"], *identity["probe"])]


def _projection(weight: Tensor) -> float:
    """One number that moves by about as much as the tensor's entries do."""
    matrix = weight.detach().cpu().double().numpy().reshape(len(weight) if weight.ndim else 1, -1)
    left, right = (np.sin(np.arange(1, size + 1)) / size**0.5 for size in matrix.shape)
    return float(left @ matrix @ right)
