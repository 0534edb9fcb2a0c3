"""Prompts that are answered whole, and asked again until an answer is usable."""

from collections.abc import Callable
from dataclasses import dataclass

from cdecr_hf.llm.replies import Messages

# Without it, a model at temperature 0 would repeat its reply.
AGAIN = "\n\nThis is attempt {}: an earlier reply could not be used. Be brief and keep to the format."


@dataclass(frozen=True, slots=True)
class Prompt:
    """`usable` judges the text of a finished reply. `answer_tokens` is its expected size, for estimates."""

    messages: Messages
    usable: Callable[[str], bool] = bool
    answer_tokens: int = 0

    def messages_for(self, attempt: int) -> Messages:
        *earlier, last = self.messages
        return (
            self.messages if attempt == 1 else [*earlier, last | {"content": last["content"] + AGAIN.format(attempt)}]
        )
