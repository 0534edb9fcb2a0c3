"""Telling whether a resolver is the one that a store was encoded with.

An adapter's weights are multiplied out when it loads, and their last bits differ between processors. So what is read
from a file as it is gets a hash, and what is computed is compared within a tolerance.
"""

import shlex
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np

from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import shown
from cdecr_hf.models.locating import SHIPPED
from cdecr_hf.resolve.probe import PROBE
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.resolve.store.database import setting

WEIGHT_TOLERANCE = 1e-6
PROBE_TOLERANCE = 0.02


def identity_of(resolver: Resolver) -> dict[str, Any]:
    """What a store records of its model. The device, the precision and the clustering settings are no part of it."""
    name, signature = resolver.config.name_or_path, resolver.signature()
    table = resolver.table_of([PROBE], np.array(signature["vectors"]))
    shipped = Path(name).name if Path(name).parent == SHIPPED else None
    return {
        "name": shipped or name,
        "shipped": shipped,
        **{key: signature[key] for key in ("hash", "reading", "weights")},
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
