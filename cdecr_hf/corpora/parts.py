"""One split of one config, and what the builder asks of whoever supplies it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from cdecr_hf.documents import Document


class MissingSplitError(Exception):
    """The sources lack a split. The message, which the dataset card shows, says what would supply it."""


@dataclass(frozen=True)
class Part:
    """A split's documents, with the number of summaries that were repaired and left out."""

    documents: Sequence[Document]
    repaired: int = 0
    left_out: int = 0

    def statistics(self) -> dict[str, int]:
        mentions = [mention for document in self.documents for mention in document.mentions or ()]
        return {
            "documents": len(self.documents),
            "mentions": len(mentions),
            "clusters": len({mention.cluster for mention in mentions} - {None}),
            "summaries": sum(mention.summary is not None for mention in mentions),
            "repaired": self.repaired,
            "left_out": self.left_out,
        }


class Supplier(Protocol):
    #: Changes whenever the files behind the parts do.
    fingerprint: str

    def part(self, config: str, split: str) -> Part:
        """The split, or else `MissingSplitError`."""
