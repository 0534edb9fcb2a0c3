"""The start of every request, which never varies, so that a server's prompt cache serves it."""

import re
from collections.abc import Sequence
from importlib.resources import files

from cdecr_hf.documents import InputError
from cdecr_hf.llm.replies import Messages
from cdecr_hf.review.packs import Size, tokens_at_most

# A pack needs at least this many tokens, for its longest passage.
LEAST_ROOM = 700

_NAME = re.compile(r"(?<![\w&])#[^\W\d_][\w-]*")
_NAMED_LINE = re.compile(f"^({_NAME.pattern}):", re.MULTILINE)


class Instructions:
    """For packs and for joining, with the room that they leave in a context.

    Attributes:
        names: The `#names` in the guidelines and examples. All lines that have one such name are one event.
    """

    def __init__(self, guidelines: str, examples: Sequence[str], detected: bool, context: Size) -> None:
        own = [f"# Conventions of this collection\n{guidelines}"] if guidelines else []
        task = [_template("task"), *([_template("detected")] if detected else []), *own]
        self._review = "\n\n".join([*task, *(examples or [_template("example")])])
        self._joining = "\n\n".join([_template("joining"), *own])
        self._lines = {*self._review.splitlines(), *self._joining.splitlines()}
        names = _NAME.findall(guidelines) + _NAMED_LINE.findall("\n".join(examples))
        self.names = {name.lower() for name in names}
        self.room = Size(context.tokens - tokens_at_most(self._review), context.marks)
        self.joining_room = context.tokens - tokens_at_most(self._joining)
        if self.room.tokens < LEAST_ROOM:
            needed = context.tokens - self.room.tokens + LEAST_ROOM
            raise InputError(
                f"a context of {context.tokens:,} tokens leaves no room for articles beside the instructions; "
                f"raise --llm-context to at least {needed:,}" + (", or shorten the guidelines" if guidelines else "")
            )

    def is_echo(self, answer: str) -> bool:
        """Whether an answer mostly repeats lines of the examples, as a very small model's does."""
        lines = [line.strip() for line in answer.splitlines() if ":" in line]
        return 2 * sum(line in self._lines for line in lines) > len(lines)

    def for_pack(self, text: str) -> Messages:
        return _messages(self._review, f"# Articles to review\n{text}")

    def for_joining(self, text: str) -> Messages:
        return _messages(self._joining, f"# Entries\n{text}")


def _messages(instructions: str, material: str) -> Messages:
    return [{"role": "system", "content": instructions}, {"role": "user", "content": material}]


def _template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.txt").read_text(encoding="utf-8").strip()
