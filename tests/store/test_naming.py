"""Articles that are named after their files."""

import pytest

from cdecr_hf.documents import Document, InputError, read_documents
from cdecr_hf.documents.spool import Spool
from cdecr_hf.resolve.store import EventStore
from tests.store.helpers import NEWS

MONDAY, TUESDAY = NEWS[0].text, "The council of Dunmarrow closed its library."


@pytest.fixture
def folder(tmp_path):
    def write(name, text, file="1.txt"):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / file).write_text(text)
        return Spool(read_documents(tmp_path / name))

    return write


def texts_of(store):
    return {document.id: document.text for document in store.documents()}


@pytest.mark.parametrize("replace", [False, True])
def test_files_of_one_name_are_both_kept_and_added_once(add, store, folder, tmp_path, replace):
    monday, tuesday = folder("monday", MONDAY), folder("tuesday", TUESDAY)
    assert [add(documents, replace=replace).added for documents in (monday, tuesday, tuesday, monday)] == [1, 1, 0, 0]
    assert texts_of(store) == {"1.txt": MONDAY, "tuesday/1.txt": TUESDAY}
    both = add(read_documents(tmp_path / "monday", tmp_path / "tuesday"), replace=replace)
    assert (both.added, [d.id for d in both.documents]) == (0, ["1.txt", "tuesday/1.txt"])


def test_a_folder_that_has_moved_adds_nothing(add, folder):
    add(folder("monday", MONDAY))
    add(folder("tuesday", TUESDAY))
    assert [add(folder(name, text)).added for name, text in (("a", MONDAY), ("b", TUESDAY))] == [0, 0]


def test_an_edited_file_replaces_only_itself(add, store, folder):
    add(folder("monday", MONDAY))
    add(folder("tuesday", TUESDAY))
    edited = folder("tuesday", "Corrected.")
    with pytest.raises(InputError, match=r"tuesday/1\.txt.*--replace"):
        add(edited)
    add(edited, replace=True)
    assert texts_of(store) == {"1.txt": MONDAY, "tuesday/1.txt": "Corrected."}


def test_a_released_store_tells_a_correction_from_another_article(released, resolver, folder):
    store = EventStore(released / "fast-store")
    store.reencode(resolver, progress=False)
    before = texts_of(store)
    store.add(folder("tuesday", TUESDAY), resolver, replace=True, progress=False)
    store.add(folder("monday", before["2.txt"] + " Corrected.", "2.txt"), resolver, replace=True, progress=False)
    assert texts_of(store) == before | {"tuesday/1.txt": TUESDAY, "2.txt": before["2.txt"] + " Corrected."}


def test_a_file_that_was_stored_with_its_front_matter_is_not_added_again(add, folder):
    text = f"---\ntitle: A quake\ndate: 2020-01-02\n---\n\n{MONDAY}\n"
    add([Document("1.md", text)])
    assert add(folder("monday", text, "1.md")).added == 0
