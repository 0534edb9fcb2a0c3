"""A folder of stories and events that grows as articles arrive. Only what needs a model imports torch."""

from cdecr_hf.resolve.store.results import Addition, Change, Info, write_changes
from cdecr_hf.resolve.store.store import EventStore

__all__ = ["Addition", "Change", "EventStore", "Info", "write_changes"]
