"""A .txt or .md file as one record."""

import re
from collections.abc import Mapping
from typing import Any

from cdecr_hf.documents.columns import Columns
from cdecr_hf.documents.entries import decoded
from cdecr_hf.documents.errors import InputError
from cdecr_hf.documents.fields import without_fields

_MAX_FRONT_MATTER = 100_000
# A line may end in a bare CR, after which ^ does not match.
_LINE_START, _LINE_END = r"(?<![^\r\n])", r"[ \t]*(?:\r\n?|\n|\Z)"
_FRONT_MATTER = re.compile(rf"---{_LINE_END}([\w-]+:\s.*?){_LINE_START}(?:---|\.\.\.){_LINE_END}", re.DOTALL)
# The lines that LexisNexis, ProQuest, Nexis Uni and Factiva put between the articles of an export.
_SEPARATOR = r"\d+ of \d+ DOCUMENTS|Document \d+ of \d+|End of Document|Document [A-Za-z0-9]{25}"
_BETWEEN_ARTICLES = re.compile(rf"{_LINE_START}[ \t\f]*({_SEPARATOR}){_LINE_END}")


def text_record(source: str, chosen: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The file's text and the fields of its front matter, under the format's names. `chosen` is as in `Columns`."""
    if len(separators := _BETWEEN_ARTICLES.findall(decoded(source))) > 1:
        raise InputError(
            f'this export holds several articles ({len(separators)}); split it at the lines like "{separators[0]}", '
            "into one file for each"
        )
    if not (front := _FRONT_MATTER.match(source, 0, _MAX_FRONT_MATTER)):
        return {"text": source}
    fields = without_fields(_yaml_fields(front[1]), ("text",))
    columns = Columns(**{**(chosen or {}), "id": "", "text": None})
    return columns.rename({"text": source[front.end() :], **fields})


def _yaml_fields(source: str) -> dict[str, Any]:
    import yaml

    fix = "correct it, or remove the block between the --- lines"
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(source)):  # They can expand without bound.
            raise InputError(f"the front matter has a YAML alias, which is not read; {fix}")
        return yaml.load(source, yaml.BaseLoader)  # This loader makes only strings, lists and dicts.
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"the front matter is not YAML ({getattr(error, 'problem', 'too deep')}); {fix}") from None
