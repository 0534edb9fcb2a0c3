"""The workflows, and their prompts from template files."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from cdecr_hf.documents import InputError
from cdecr_hf.summarize.questions import Article, Question

TEMPLATES = Path(__file__).with_name("templates")

# Each workflow's steps. A step has a template of its name, and gets the answer of the step before as a draft.
WORKFLOWS = {
    "two-step": ("step1", "step2"),
    "step1": ("step1",),
    "single-step": ("single-step",),
    "paraphrase": ("paraphrase",),
}

_ARTICLE_TAG = re.compile(r"<(?=/?article\b)", re.IGNORECASE)


class Prompts:
    """The built-in templates, each replaced by the file of the same name in `folder`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        names = sorted(path.name for path in TEMPLATES.iterdir())
        if folder is not None and not any(Path(folder, name).is_file() for name in names):
            raise InputError(f"{folder} holds no template; name a folder with any of {', '.join(names)}")
        loader = FileSystemLoader([TEMPLATES] if folder is None else [folder, TEMPLATES], encoding="utf-8-sig")
        self._templates = SandboxedEnvironment(
            loader=loader, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
        )

    def render(self, step: str, article: Article, questions: Sequence[Question], attempt: int = 1) -> str:
        """The prompt. Users' text is only ever a value, and cannot close the tags around it."""
        title, text = (_ARTICLE_TAG.sub("&lt;", value) for value in (article.document.title or "", article.text))
        try:
            return self._templates.get_template(f"{step}.txt").render(
                title=title, date=article.document.date, text=text, questions=questions, attempt=attempt
            )
        except (TemplateError, UnicodeDecodeError) as error:
            raise InputError(f"the template {step}.txt, or one that it uses, cannot be filled in: {error}") from None
