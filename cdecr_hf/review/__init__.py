"""An LLM reviews the events of whole stories. See docs/review.md."""

from cdecr_hf.review.groups import KnownEvent
from cdecr_hf.review.reviewer import Reviewed, Reviewer

__all__ = ["KnownEvent", "Reviewed", "Reviewer"]
