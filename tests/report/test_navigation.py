"""The address, the browser's history, the keyboard and a phone."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

PHONE = {"width": 320, "height": 640}


@pytest.mark.parametrize("nth", [19, 55])
def test_back_and_reload_return_to_the_passage_the_search_and_the_period(show, long_story, nth):
    page = show(long_story, "#from=2024-01-02")
    page.fill("#search", "quake")
    page.locator(".matching-events .event").first.click()
    page.locator("#event .more").click()
    page.locator(".passage").nth(nth).click()
    page.locator(".text a", has_text="fire").click()
    expect(page.locator(".passage")).to_have_count(1)
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator(".passage[aria-current]")).to_contain_text(f"town {nth + 1}.")
        expect(page.locator(".passage[aria-current]")).to_be_in_viewport()
        expect(page.locator("#search")).to_have_value("quake")
        expect(page.locator("#event .period")).to_contain_text("from 2 Jan 2024")


def test_back_returns_to_where_a_story_was_scrolled(show, long_story):
    page = show(long_story, "#story=s0")
    page.locator(".other-events .more").click()
    page.locator(".other-events .event").last.scroll_into_view_if_needed()
    page.locator(".row").nth(1).click()
    expect(page.locator("#story h2")).to_contain_text("mill")
    page.go_back()
    expect(page.locator(".other-events .event", has_text="barn 59")).to_be_in_viewport()


def test_a_link_opens_the_same_words_in_a_report_that_was_made_again(show, long_story):
    page = show(long_story, "#event=quake")
    page.locator("#event .more").click()
    page.locator(".passage").last.click()
    expect(page.locator(".text")).to_contain_text("town 59")
    swapped = {"quake": "fire-a59", "fire-a59": "quake"}
    renamed = [
        replace(
            document,
            story={"s0": "s1", "s1": "s0"}.get(document.story, document.story),
            mentions=tuple(replace(m, cluster=swapped.get(m.cluster, m.cluster)) for m in document.mentions),
        )
        for document in reversed(long_story[3:])
    ]
    page = show(renamed, f"#{urlsplit(page.url).fragment}")
    expect(page.locator(".passage[aria-current]")).to_contain_text("A quake hit town 59.")
    expect(page.locator(".passage[aria-current]")).to_be_in_viewport()
    expect(page.locator(".row[aria-current]")).to_contain_text("57 reports")


def test_an_address_that_names_what_is_not_there_says_so(show, news):
    page = show(news)
    for address in ("event=gone", "story=gone", "article=gone", "article=w&words=1-2", "mention=2"):
        page.evaluate("location.hash = 'event=quake'")
        expect(page.locator("#event h2")).to_be_visible()
        page.evaluate("address => { location.hash = address }", address)
        expect(page.get_by_text("is not in this report.")).to_be_visible()
        expect(page.locator("h2")).to_have_count(0)


def tabs_to(page, selector):
    for presses in range(1, 30):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return presses
    raise AssertionError(f"Tab does not reach {selector}")


def test_the_keyboard_reaches_a_passage_in_a_few_presses_and_gets_back(show, long_story):
    page = show(long_story)
    assert tabs_to(page, ".row") <= 8
    page.keyboard.press("ArrowDown")
    expect(page.locator(".row").nth(1)).to_be_focused()
    page.keyboard.press("ArrowUp")
    for pane, link in (("#story", ".event"), ("#event", ".passage")):
        page.keyboard.press("Enter")
        expect(page.locator(pane)).to_be_focused()
        assert tabs_to(page, link) <= 6
    page.keyboard.press("Escape")
    expect(page.locator("#story .event").first).to_be_focused()
    assert tabs_to(show(long_story, "#event=quake"), ".passage") <= 6


def test_a_phone_shows_one_pane_with_the_way_back_always_in_view(show, long_story):
    page = show(long_story, size=PHONE)
    expect(page.locator("#story")).to_be_hidden()
    page.locator(".row").first.click()
    page.locator("#story .event").first.click()
    page.locator(".passage").nth(40).click()
    page.locator(".text a", has_text="quake").click()
    expect(page.locator(".passage[aria-current]")).to_be_in_viewport()
    for pane in ("#event", "#story"):
        expect(page.locator(".pane:visible")).to_have_id(pane[1:])
        assert page.locator(pane).evaluate("pane => { pane.scrollTop = 9999; return pane.scrollWidth }") <= 320
        expect(page.locator(f"{pane} .back")).to_be_in_viewport()
        page.locator(f"{pane} .back").click()
    page.locator(".row").nth(30).click()
    page.locator("#story .back").click()
    expect(page.locator(".row").nth(30)).to_be_in_viewport()


def test_timeline_bars_are_wide_enough_for_a_finger(show, long_story):
    page = show(long_story, "#to=2024-01-11", size=PHONE)
    for bars in (11, 3):
        expect(page.locator("#overview .bars > *")).to_have_count(bars)
        assert page.locator("#overview .bars a").first.bounding_box()["width"] >= 24
        page.evaluate("location.hash = ''")
