"""Finding the format's fields among the names that users' data has."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

from cdecr_hf.documents.errors import InputError, shown
from cdecr_hf.documents.fields import name_aside

# Other obvious names of each field, in lower case and without punctuation.
_ALIASES = {
    "id": "docid documentid articleid storyid guid uuid",
    "text": "body content article articletext articlebody bodytext fulltext maintext story document",
    "date": "published publishedat publishedon publisheddate publishdate publicationdate pubdate datepublished "
    "datepublish datetime",
    "title": "headline articletitle",
    "topic": "",
    "subtopic": "",
    "sentences": "",
    "annotated": "",
    "mentions": "",
}
FIELDS = frozenset(_ALIASES)
_FIELD_OF = {name: field for field, names in _ALIASES.items() for name in (field, *names.split())}
# Names that are less sure, in order of preference, since exports often have several. These columns stay as they are.
_FALLBACKS = {
    "source": "source outlet sourcename publisher publication newspaper medianame sitename sourcedomain domain site",
    "url": "url link articleurl weburl canonicalurl permalink sourceurl href",
    "date": "webpublicationdate publishtime publishedtime publisheddatetime firstpublished articledate postedat posted "
    "dateposted postdate createdat created createdon datecreated createddate creationdate createdutc seendate "
    "timestamp",
}
# An address, a file's name or a number: what columns such as "Article" and "Document" often hold.
_REFERENCE = re.compile(r"(?ai)(\w+://|www\.)\S+|.{1,200}\.(pdf|docx?|txt|html?|md|json|xml|rtf)|[a-z_-]*+\d[\w-]*")
_PROSE_WORDS = 5
_NESTING = 4


def obvious_field(name: object) -> str | None:
    """The field that a column of this name holds, if any."""
    return _FIELD_OF.get(plain_name(name))


@lru_cache(maxsize=1024)
def fallback_columns(field: str, names: tuple[str, ...]) -> list[str]:
    """Those of the names that may hold "source", "url" or a "date" that is missing, the likeliest first."""
    found = [name for wanted in _FALLBACKS[field].split() for name in names if plain_name(name) == wanted]
    return sorted(found, key=lambda name: name != field)


def leaves(record: Mapping[str, Any], depth: int = _NESTING) -> Iterator[tuple[str, Any]]:
    """The values in a record and in the objects inside it, by their dotted paths."""
    for name, value in record.items():
        if isinstance(value, Mapping) and depth:
            yield from ((f"{name}.{path}", inner) for path, inner in leaves(value, depth - 1))
        else:
            yield str(name), value


class Columns:
    """Which column holds which field: the one that the user chose ("" for none), or else the obvious one.

    A chosen name may be a dotted path into the record. `used` has the columns that were read so far, by field.
    """

    def __init__(self, **chosen: str | None) -> None:
        self.chosen = {field: name for field, name in chosen.items() if name is not None}
        self.used: dict[str, str] = {}
        self._names: tuple[str, ...] | None = None
        self._holds_prose: set[str] = set()
        self._plan = lru_cache(maxsize=256)(self._new_names)
        self._candidates = lru_cache(maxsize=1024)(self._find_candidates)

    def is_text(self, name: str) -> bool:
        if "text" in self.chosen:
            return plain_name(name) == plain_name(self.chosen["text"])
        return obvious_field(name) == "text"

    def has(self, field: str, record: Mapping[str, Any]) -> bool:
        return bool(self._candidates(field, tuple(self._with_paths(record))))

    def rename(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """The record under the format's names. A column that has to give way is kept as `source_NAME`."""
        record = self._with_paths(record)
        if record.get("text", "") is None and "text" not in self.chosen:
            record = _without_unused_text(record)
        plan = self._plan(tuple(record))
        self._check_text(record, plan)
        renamed = {"text": ""} | {new: record[old] for new, old in plan.items()}
        return {"date": None} | renamed if "date" in self.chosen else renamed

    def check_header(self, names: Iterable[str]) -> None:
        """Refuse a table that lacks a column that is needed, without waiting for its rows."""
        names = tuple(names)
        paths = [path for path in self.chosen.values() if path not in names and path.partition(".")[0] in names]
        if not paths:
            if self._lacks_text(self._plan(names)):
                raise self._no_text(names)
            self.check_chosen_were_found()

    def check_chosen_were_found(self) -> None:
        for field, name in self.chosen.items():
            if name and self._names is not None and field not in self.used:
                raise InputError(f"--{field}-column is {shown(name)}, but the input has {_listed(self._names)}")

    def _with_paths(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        """The record, in which each chosen path that leads somewhere is also a column."""
        for path in self.chosen.values():
            if "." in path and path not in record:
                with suppress(LookupError, TypeError, ValueError):
                    record = {**record, path: reduce(_step, path.split("."), record)}
        return record

    def _lacks_text(self, plan: Mapping[str, str]) -> bool:
        """A list of headlines needs no text."""
        return "text" not in plan and ("title" not in plan or "text" in self.chosen)

    def _check_text(self, record: Mapping[str, Any], plan: Mapping[str, str]) -> None:
        """Refuse a record whose article seems to be in another column than the one that would be read."""
        column = plan.get("text")
        if column is None:
            prose = _prose_columns(record, plan)
            if prose or self._lacks_text(plan):
                raise self._no_text(record, prose)
        elif isinstance(record[column], Mapping):
            fix = _text_advice(_prose_columns(record, plan))
            raise InputError(f"{shown(column)} holds an object, and the text must be a string; {fix}")
        elif plain_name(column) != "text" and "text" not in self.chosen and column not in self._holds_prose:
            value = record[column]
            if isinstance(value, str) and _REFERENCE.fullmatch(value.strip()):
                fix = _text_advice(_prose_columns(record, plan))
                raise InputError(f"{shown(column)} holds {shown(value)}, which is not an article; {fix}")
            if isinstance(value, str) and value.strip():
                self._holds_prose.add(column)

    def _no_text(self, names: Iterable[str], prose: Sequence[str] = ()) -> InputError:
        wanted = shown(self.chosen.get("text", "text"))
        return InputError(f"no {wanted} among {_listed(names)}; {_text_advice(prose)}")

    def _new_names(self, names: tuple[str, ...]) -> dict[str, str]:
        self._names = names
        fields = dict.fromkeys([*_ALIASES, *self.chosen])
        plan = {field: name for field in fields if (name := self._column(field, names)) is not None}
        self.used.update(plan)
        used = set(plan.values())
        for name in names:
            if name not in used:
                plan[name_aside(name, {*names, *plan}) if name in fields else name] = name
        for field in (field for field in _FALLBACKS if field not in plan and field not in self.chosen):
            self.used.update((field, name) for name in fallback_columns(field, names)[:1])
        return plan

    def _column(self, field: str, names: tuple[str, ...]) -> str | None:
        found = self._candidates(field, names)
        if len(found) > 1:
            fix = f"choose one with --{field}-column" if _ALIASES.get(field) else "rename one"
            raise InputError(f"the {field} could be in any of {_listed(found)}; {fix}")
        return found[0] if found else None

    def _find_candidates(self, field: str, names: tuple[str, ...]) -> list[str]:
        wanted = self.chosen.get(field, field)
        if not wanted:
            return []
        if field not in self.chosen:
            # A column that was chosen as the text is not also the title, say.
            names = tuple(name for name in names if not ("text" in self.chosen and self.is_text(name)))
        if wanted in names:
            return [wanted]
        found = [name for name in names if plain_name(name) == plain_name(wanted)]
        if not found and field not in self.chosen:
            found = [name for name in names if obvious_field(name) == field]
            # Beside another text, "story" is the story that the article belongs to.
            found = [name for name in found if plain_name(name) != "story"] or found
        return found


def is_prose(value: Any) -> bool:
    return isinstance(value, str) and _word_count(value) >= _PROSE_WORDS


def _without_unused_text(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """A null "text" gives way to an article under another usual name, such as "maintext"."""
    if any(obvious_field(name) == "text" and _word_count(value) >= _PROSE_WORDS for name, value in record.items()):
        return {name: value for name, value in record.items() if name != "text"}
    return record


def _step(value: Any, key: str) -> Any:
    return value[int(key)] if isinstance(value, list) else value[key]


def _prose_columns(record: Mapping[str, Any], plan: Mapping[str, str]) -> list[str]:
    """The paths of the values that read like an article, the longest first."""
    taken = {plan.get(field) for field in (*FIELDS, "source")}
    lengths = {
        path: length
        for path, value in leaves(record)
        if path not in taken and (length := _word_count(value)) >= _PROSE_WORDS
    }
    return sorted(lengths, key=lengths.__getitem__, reverse=True)


def _word_count(value: Any) -> int:
    """The words of a text, or of the longest in a list of paragraphs."""
    texts = value if isinstance(value, list) else [value]
    inner = (part for text in texts for part in (text.values() if isinstance(text, Mapping) else [text]))
    return max((text.count(" ") + 1 for text in inner if isinstance(text, str)), default=0)


def _text_advice(prose: Sequence[str]) -> str:
    examples = f", such as {' or '.join(map(shown, prose[:3]))}" if prose else ""
    return f"name the field with the text by --text-column{examples}"


@lru_cache(maxsize=1024)
def plain_name(name: object) -> str:
    """A column's name in lower case and without punctuation."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def _listed(names: Iterable[str]) -> str:
    first = [shown(name) for name, _ in zip(names, range(20), strict=False)]
    return f"the fields {', '.join(first)}" if first else "no fields"
