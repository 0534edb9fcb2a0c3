"""LLM summaries of event mentions (Min et al. 2024, section 3.2), from any OpenAI-compatible server."""

from cdecr_hf.llm import Estimate, LLMError
from cdecr_hf.summarize.prompts import WORKFLOWS
from cdecr_hf.summarize.summarizer import Summarizer
from cdecr_hf.summarize.work import Summarized

__all__ = ["WORKFLOWS", "Estimate", "LLMError", "Summarized", "Summarizer"]
