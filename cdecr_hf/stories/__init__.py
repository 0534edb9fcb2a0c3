"""Resolved articles into stories, and near-copies of articles."""

from cdecr_hf.stories.blocked import is_blocked
from cdecr_hf.stories.copies import originals, signature
from cdecr_hf.stories.grouping import group, with_stories

__all__ = ["group", "is_blocked", "originals", "signature", "with_stories"]
