"""The report's one file: markup, style, script and data."""

import json
from base64 import b64encode
from collections.abc import Iterable
from datetime import date
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from cdecr_hf.documents import Document, InputError
from cdecr_hf.documents.outputs import output_path
from cdecr_hf.report.content import report_content

DEFAULT_TITLE = "Stories"
# Joined into one script, in this order: a part uses what those before it define.
SCRIPT_PARTS = (
    "text",
    "data",
    "search",
    "address",
    "parts",
    "timeline",
    "export",
    "list",
    "story",
    "event",
    "article",
    "panes",
)


def render_report(
    documents: Iterable[Document],
    *,
    title: str = DEFAULT_TITLE,
    top: int | None = None,
    since: date | None = None,
    min_documents: int = 1,
) -> bytes:
    """The report of resolved documents, as UTF-8 HTML.

    `since` keeps the documents published on that day or later. Of their events, the report shows the `top` largest
    that are in at least `min_documents` documents, and the stories that tell of them.
    """
    data = json.dumps(report_content(documents, top, since, min_documents), ensure_ascii=False, separators=(",", ":"))
    style, script = _source("report.css"), "\n".join(_source(f"{part}.js") for part in SCRIPT_PARTS)
    page = Template(_source("report.html")).substitute(
        title=escape(title),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),  # Nothing in an article can then close the element that holds it.
    )
    return page.encode(errors="replace")


def write_report(documents: Iterable[Document], path: str | Path, **options: Any) -> None:
    """Write the report to `path`, whole or not at all. The options are those of `render_report`."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; name a file, such as report.html")
    page = render_report(documents, **options)
    with output_path(path) as scratch:
        scratch.write_bytes(page)


def _source(name: str) -> str:
    return files("cdecr_hf.report.browser").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
