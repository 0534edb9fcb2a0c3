"""Finding the format's fields among the names that users' data has."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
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


def obvious_field(name: object) -> str | None:
    """The field that a column of this name holds, if any."""
    return _FIELD_OF.get(plain_name(name))


class Columns:
    """Which column holds which field: the one that the user chose ("" for none), or else the obvious one."""

    def __init__(self, **chosen: str | None) -> None:
        self.chosen = {field: name for field, name in chosen.items() if name is not None}
        self._found: set[str] = set()
        self._names: tuple[str, ...] | None = None
        self._plan = lru_cache(maxsize=256)(self._new_names)

    def is_text(self, name: str) -> bool:
        return (
            plain_name(name) == plain_name(self.chosen["text"])
            if "text" in self.chosen
            else obvious_field(name) == "text"
        )

    def rename(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """The record under the format's names. A column that has to give way is kept as `source_NAME`."""
        return {new: record[old] for new, old in self._plan(tuple(record)).items()}

    def check_header(self, names: Iterable[str]) -> None:
        """Refuse a table that lacks a column that is needed, without waiting for its rows."""
        self._plan(tuple(names))
        self.check_chosen_were_found()

    def check_chosen_were_found(self) -> None:
        for field, name in self.chosen.items():
            if name and self._names is not None and field not in self._found:
                raise InputError(f"--{field}-column is {shown(name)}, but the input has {_listed(self._names)}")

    def _new_names(self, names: tuple[str, ...]) -> dict[str, str]:
        self._names = names
        plan = {field: name for field in _ALIASES if (name := self._source(field, names)) is not None}
        if "text" not in plan:
            wanted = shown(self.chosen.get("text", "text"))
            raise InputError(f"no {wanted} among {_listed(names)}; name the field with the text by --text-column")
        self._found.update(plan)
        used = set(plan.values())
        for name in names:
            if name not in used:
                plan[name_aside(name, {*names, *plan}) if name in FIELDS else name] = name
        return plan

    def _source(self, field: str, names: tuple[str, ...]) -> str | None:
        wanted = self.chosen.get(field, field)
        if not wanted:
            return None
        if field not in self.chosen:
            # A column that was chosen as the text is not also the title, say.
            names = tuple(name for name in names if not ("text" in self.chosen and self.is_text(name)))
        if wanted in names:
            return wanted
        found = [name for name in names if plain_name(name) == plain_name(wanted)]
        if not found and field not in self.chosen:
            found = [name for name in names if obvious_field(name) == field]
            # Beside another text, "story" is the story that the article belongs to.
            found = [name for name in found if plain_name(name) != "story"] or found
        if len(found) > 1:
            fix = f"choose one with --{field}-column" if _ALIASES[field] else "rename one"
            raise InputError(f"the {field} could be in any of {_listed(found)}; {fix}")
        return found[0] if found else None


@lru_cache(maxsize=1024)
def plain_name(name: object) -> str:
    """A column's name in lower case and without punctuation."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def _listed(names: Iterable[str]) -> str:
    first = [shown(name) for name, _ in zip(names, range(20), strict=False)]
    return f"the fields {', '.join(first)}" if first else "no fields"
