"""A folder of events that grows as articles arrive. Only adding and re-encoding import torch."""

from cdecr_hf.resolve.store.results import Addition, Info
from cdecr_hf.resolve.store.store import EventStore

__all__ = ["Addition", "EventStore", "Info"]
