"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field

from cdecr_hf.documents import Document
from cdecr_hf.llm import Usage


@dataclass(frozen=True, slots=True)
class Summarized:
    """Every document, in order, and counts of the mentions that were chosen.

    `skipped` mentions had a summary already. `failures` gives, by document and mention id, why one got no new summary.
    """

    documents: list[Document] = field(repr=False)
    summarized: int
    skipped: int
    failures: dict[tuple[str, str], str] = field(repr=False)
    usage: Usage

    @property
    def failed(self) -> int:
        return len(self.failures)

    @property
    def requests(self) -> int:
        return self.usage.requests

    @property
    def tokens(self) -> int:
        return self.usage.input_tokens + self.usage.output_tokens

    def __str__(self) -> str:
        causes = "; ".join(f"{count:,} {cause}" for cause, count in Counter(self.failures.values()).most_common(5))
        return (
            f"Mentions: {self.summarized:,} summarised, {self.skipped:,} skipped (they have a summary), "
            f"{self.failed:,} failed{f' ({causes})' if causes else ''}. Used {self.usage}."
        )
