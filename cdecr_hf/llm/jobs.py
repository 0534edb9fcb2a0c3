"""How a caller tells a session what to send, and what to keep of the replies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cdecr_hf.llm.replies import Messages, Reply

# JSON, since a batch's replies may arrive in a later run. Its "keys" are the cache entries that a reply fills.
Receipt = dict[str, Any]


class Request(NamedTuple):
    messages: Messages
    receipt: Receipt


# Gives the requests that come next, by what is in the cache. It is called again after their replies, until it has none.
Job = Callable[[], list[Request]]
# Gives the cache entries for a reply.
Reader = Callable[[Receipt, Reply], dict[str, Any]]
