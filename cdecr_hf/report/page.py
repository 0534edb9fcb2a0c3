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


def render_report(
    documents: Iterable[Document],
    *,
    title: str = "Events",
    top: int | None = None,
    since: date | None = None,
    min_documents: int = 1,
) -> bytes:
    """The report of resolved documents, as UTF-8 HTML.

    `since` keeps the documents published on that day or later. Of their events, the report shows the `top` largest
    that are in at least `min_documents` documents.
    """
    data = json.dumps(report_content(documents, top, since, min_documents), ensure_ascii=False, separators=(",", ":"))
    markup, style, script = (
        files(__package__).joinpath(f"report.{ending}").read_text(encoding="utf-8") for ending in ("html", "css", "js")
    )
    page = Template(markup).substitute(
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


def _hash(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
