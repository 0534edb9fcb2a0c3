"""A checkpoint's tokenizer as windows need it, which loads without transformers."""

from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer


@dataclass(frozen=True)
class PlainTokenizer:
    """It never pads or truncates, and a "[SEP]" in an article stays text."""

    backend: Tokenizer
    pad: int
    unknown: int
    special: list[int]

    def __post_init__(self) -> None:
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True

    @classmethod
    def of(cls, tokenizer: Any) -> "PlainTokenizer":
        """A copy of a transformers tokenizer, which changes its own backend's settings at each call."""
        if isinstance(tokenizer, cls):
            return tokenizer
        backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        return cls(backend, tokenizer.pad_token_id, tokenizer.unk_token_id or 0, tokenizer.all_special_ids)
