"""Resolved documents, as people read them."""

from cdecr_hf.resolve.events.event import Event
from cdecr_hf.resolve.events.passages import EventMention
from cdecr_hf.resolve.events.result import Result

__all__ = ["Event", "EventMention", "Result"]
