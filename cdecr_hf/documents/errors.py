"""The one error that users are meant to read."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

# From the clause of a message that names an option, to its end.
_OPTION_ADVICE = re.compile(r"[;?] [^;?]* --[a-z]+\b.*")


class InputError(ValueError):
    """Something that the user gave cannot be used. The message says where, what, and what to do."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of an `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def advising(advice: str) -> Iterator[None]:
    """For a command that lacks the input options: `advice` takes the place of any that names one."""
    try:
        yield
    except InputError as error:
        raise InputError(_OPTION_ADVICE.sub(lambda _: f"; {advice}", str(error))) from None


def printable(text: str) -> str:
    """`text` with escapes in place of the characters that a terminal would obey or could not show."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shown(value: object) -> str:
    """A user's value as a message may quote it: short, and on one line."""
    if isinstance(value, str):
        return printable(json.dumps(value if len(value) <= 80 else value[:77] + "...", ensure_ascii=False))
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)[:80]
    return "an object" if isinstance(value, dict) else f"a value of type {type(value).__name__}"
