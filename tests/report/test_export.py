"""Copying, downloading and printing."""

import csv
from dataclasses import replace

from playwright.sync_api import expect


def downloaded(page, pane):
    with page.expect_download() as download:
        page.locator(pane).get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def copied(page, pane):
    page.locator(pane).get_by_role("button", name="Copy").click()
    expect(page.locator("#status")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_storys_csv_has_its_events_and_who_tells_each(show, news):
    rows = downloaded(show(news), "#story")
    assert [(row["cluster"], row["first_date"], row["reports"], row["not_found_in"]) for row in rows] == [
        ("quake", "2024-03-12", "3", ""),
        ("dead", "2024-03-12", "2", "Post"),
        ("closure", "2024-03-13", "1", "Wire | Courier | Lantern"),
        ("exit", "2024-03-14", "1", "Wire | Post | Lantern"),
    ]
    assert rows[1]["told_by"] == "Wire | Lantern (copy) | Courier"


def test_copies_and_downloads_hold_what_is_not_drawn_yet(show, long_story):
    page = show(long_story)
    assert len(downloaded(page, "#list")) == len(downloaded(page, "#story")) == 61
    assert "mill 59" in copied(page, "#list")
    assert "A fire burnt barn 59" in copied(page, "#story").split("Other events")[1]
    page.locator("#story .event").first.click()
    assert downloaded(page, "#event")[59]["sentence"] == "A quake hit town 59."
    assert "• A quake hit town 59. (Paper 59 · 20 Mar 2024)" in copied(page, "#event")


def test_users_text_is_no_formula_in_a_spreadsheet(show, news):
    formula = '=HYPERLINK("x","Łódź")'
    page = show([replace(news[-1], id="\t1", title=formula, source=" @a,\nb", story="-2", duplicate_of="+3")])
    assert copied(page, "#story").startswith(f"'{formula}\n")
    assert downloaded(page, "#list")[0]["story"] == "'-2"
    page.locator("#story .event").click()
    [row] = downloaded(page, "#event")
    cells = [row[name] for name in ("document", "headline", "source", "duplicate_of")]
    assert cells == ["'\t1", f"'{formula}", "' @a,\nb", "'+3"]


def test_a_print_holds_every_row_and_leaves_the_screen_as_it_was(show, long_story):
    page = show(long_story)
    on_screen = page.locator("#story tbody tr").count()
    try:
        page.emulate_media(media="print")
        expect(page.locator(".row:visible")).to_have_count(61)
        expect(page.locator("#story tbody tr:visible")).to_have_count(61)
        assert page.evaluate("[...document.querySelectorAll('*')].every(n => getComputedStyle(n).overflowY != 'auto')")
    finally:
        page.emulate_media(media="null")
    expect(page.locator("#story tbody tr")).to_have_count(on_screen)
    assert on_screen < 61


def test_a_panes_button_prints_that_pane_alone(show, long_story):
    page = show(long_story, "#story=s0")
    page.evaluate("""() => addEventListener('beforeprint', () => {
        window.printed = ['.printed .row', '.printed tbody tr'].map(rows => document.querySelectorAll(rows).length);
    })""")
    page.locator("#list").get_by_role("button", name="Print").click()
    assert page.evaluate("printed") == [61, 0]
