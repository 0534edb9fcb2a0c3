"""The one way to ask an LLM: any OpenAI-compatible server, with a cache, batches and limits. See docs/llm.md."""

from cdecr_hf.llm.client import LLMError
from cdecr_hf.llm.prompts import Prompt
from cdecr_hf.llm.replies import Reply
from cdecr_hf.llm.session import Session
from cdecr_hf.llm.settings import LLM
from cdecr_hf.llm.usage import Estimate, Usage, estimate_tokens

__all__ = ["LLM", "Estimate", "LLMError", "Prompt", "Reply", "Session", "Usage", "estimate_tokens"]
