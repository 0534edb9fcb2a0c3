"""A checkpoint's networks as resolving runs them: a few named steps from arrays to arrays.

`runtime` defines the steps in torch. `exported` runs their int8 export, and needs neither torch nor transformers.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

PRECISIONS = ("fp32", "bf16", "int8")


class Networks(Protocol):
    """
    Args:
        config: The checkpoint's settings.
        batch_tokens: The most tokens that a backbone should be given at once.
        batch_pairs: The most pairs that the linker should be given at once.
        threads: How many threads should call `run`, each with a batch of its own.
        idf: The linker's weight for each bucket of words.
        no_vectors: An array of the vectors' width and type, without rows.
    """

    config: Any
    precision: str
    batch_tokens: int
    batch_pairs: int
    threads: int

    @property
    def idf(self) -> np.ndarray | None: ...

    @property
    def no_vectors(self) -> np.ndarray: ...

    def run(self, step: str, *inputs: Any) -> Any:
        """A step's output. The hidden states that "read" gives may stay on the device, for the next step."""


@contextmanager
def mapping(networks: Networks) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for work that runs the networks. With several threads it starts at once; an error cancels the rest."""
    if networks.threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(networks.threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
