"""The digest by which content, and never an id or a position, puts documents in order."""

import hashlib


def digest(content: str, size: int = 12) -> bytes:
    return hashlib.blake2b(content.encode(), digest_size=size).digest()
