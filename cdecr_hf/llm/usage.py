"""Requests and tokens: those used, and those that a run would use."""

from dataclasses import astuple, dataclass

CHARACTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN


@dataclass(slots=True)
class Usage:
    """Requests sent, retries included, and tokens as the server counts them. Cached tokens are part of the input."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0

    def __str__(self) -> str:
        return (
            f"{self.requests:,} requests, {self.input_tokens:,} input tokens "
            f"({self.cached_tokens:,} from the server's prompt cache), {self.output_tokens:,} output tokens"
        )


@dataclass(frozen=True, slots=True)
class Estimate:
    """What a run would send if every answer were usable. What is in the cache is left out."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"Would send {self.requests:,} requests: about {self.input_tokens:,} input "
            f"and {self.output_tokens:,} output tokens."
        )
