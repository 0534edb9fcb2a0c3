"""Resolved documents, as people read them: stories, events and their labels."""

from cdecr_hf.resolve.events.event import Event
from cdecr_hf.resolve.events.passages import EventMention
from cdecr_hf.resolve.events.result import Result
from cdecr_hf.resolve.events.story import Story

__all__ = ["Event", "EventMention", "Result", "Story"]
