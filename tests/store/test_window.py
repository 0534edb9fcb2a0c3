"""`--window-days` without a store."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from cdecr_hf.cli import main
from cdecr_hf.documents import read_documents, write_documents
from tests.store.helpers import NEWS, events_of, partition


def on(day, document):
    return replace(document, date=None if day is None else str(date(2020, 1, 1) + timedelta(day)))


@pytest.mark.parametrize(
    ("days", "window", "events"),
    [([0, 3], 2, 6), ([0, 3], 3, 3), ([0, 0, 1], 0, 6), ([0, 2, 4], 2, 3), ([0, 9, None], 1, 3), ([None] * 2, 0, 3)],
)
def test_only_articles_inside_a_window_are_compared(resolver, days, window, events):
    documents = [on(day, document) for day, document in zip(days, NEWS, strict=False)]
    assert len(resolver.resolve(documents, window_days=window, progress=False).events) == events


def test_look_alikes_from_other_weeks_do_not_hide_a_near_article(resolver):
    weeks = [replace(on(7 * week, NEWS[n]), id=f"{week}-{n}") for week in range(20) for n in range(2)]
    resolved = resolver.resolve(weeks, window_days=1, progress=False).documents
    assert list(map(events_of, resolved[::2])) == list(map(events_of, resolved[1::2]))
    assert len(partition(resolved)) == 60


def test_the_command_takes_a_window_without_a_store(tiny_checkpoint, tmp_path):
    write_documents([on(0, NEWS[0]), on(9, NEWS[1])], tmp_path / "in.jsonl")
    flags = [tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl", "--model", tiny_checkpoint, "--window-days", 7]
    assert main(["resolve", *map(str, flags)]) == 0
    assert len(partition(read_documents(tmp_path / "out.jsonl"))) == 6
