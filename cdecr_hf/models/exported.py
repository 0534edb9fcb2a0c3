"""Running a checkpoint's int8 export through ONNX Runtime, and keeping exports in the Hugging Face cache."""

import io
import logging
import os
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from huggingface_hub import constants

from cdecr_hf.documents import InputError, atomic_path
from cdecr_hf.documents.digest import digest

logger = logging.getLogger(__name__)

# ONNX Runtime makes a device id and starts its uploader on import, before any call could stop it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Files = dict[str, bytes]
# The start of the name of an input that is a table of weights, and of its file.
TABLE = "table-"
# Beyond this many, threads only wait for Python.
MOST_THREADS = 16
# What an export depends on besides its checkpoint.
_CODE = ("configuration.py", "heads.py", "modeling.py", "runtime.py", "exporting.py")


class ExportedNetworks:
    """`Networks` whose graphs are asked of `files` when a step is first run."""

    precision = "int8"
    # A CPU is fastest while a batch stays in its cache.
    batch_tokens, batch_pairs = 384, 256

    def __init__(self, config: Any, idf: np.ndarray | None, no_vectors: np.ndarray, files: Callable[[], Files]) -> None:
        self.config, self.idf, self.no_vectors = config, idf, no_vectors
        # A batch a thread is faster than all threads on one batch.
        self.threads = _threads()
        self._files, self._lock = files, Lock()

    def run(self, step: str, *inputs: Any) -> Any:
        with self._lock:
            session, names, tables = self._sessions[step]
        return session.run(None, dict(zip(names, inputs, strict=True)) | tables)[0]

    @cached_property
    def _sessions(self) -> dict[str, tuple[Any, list[str], dict[str, np.ndarray]]]:
        import onnxruntime

        files = self._files()
        del self._files
        tables = {name: array_in(content) for name, content in files.items() if name.startswith(TABLE)}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3  # errors
        sessions = {}
        for file in (Path(name) for name in files if name.endswith(".onnx")):
            # The fused operator is several times slower than the two that it replaces.
            session = onnxruntime.InferenceSession(
                files[file.name], options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
            )
            names = [given.name for given in session.get_inputs()]
            own = {name: tables[name] for name in names if name in tables}
            sessions[file.stem] = session, [name for name in names if name not in tables], own
        return sessions


def array_in(content: bytes) -> np.ndarray:
    return np.load(io.BytesIO(content))


def cached(key: Iterable[object], make: Callable[[], Files]) -> Files:
    """The files that are kept under `key`. If they are missing or damaged, they are made again."""
    code = [Path(__file__).with_name(name).read_text("utf-8") for name in _CODE]
    path = Path(constants.HF_ASSETS_CACHE, "cdecr-hf", "int8", f"{digest(repr([*key, *code])).hex()}.zip")
    # A zip checks each file as it is read. What damage makes it raise depends on where that lies.
    with suppress(Exception):
        return read_files(path)
    logger.info("Preparing the int8 model; this happens once.")
    files = make()
    try:
        with atomic_path(path) as scratch:
            write_files(files, scratch)
    except (InputError, OSError) as error:
        logger.warning("Each run must prepare the int8 model again, unless HF_ASSETS_CACHE is writable: %s", error)
    return files


def read_files(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_files(files: Files, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def _threads() -> int:
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(asked), 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)
