"""Search and periods."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect


def test_search_finds_words_anywhere_and_highlights_them(show, news):
    page = show(news)
    for query, stories, hits in [
        ("lodz", 1, ["Łódź"]),  # in a sentence without mentions
        ("it's", 1, ["It’s"]),
        ("dark day", 2, ["dark", "day"]),
        ('"dark day"', 1, ["dark\nday"]),
        ("“day was DARK”", 1, ["day was dark"]),
        ("grossdorf", 1, ["Großdorf"]),
        ("lodz grossdorf", 0, []),
        (".*(", 0, []),
    ]:
        page.fill("#search", query)
        expect(page.locator("#found")).to_have_text(f"{stories} {'story' if stories == 1 else 'stories'} with {query}")
        assert page.locator(".row").first.locator(".snippet mark").all_text_contents() == hits


def test_a_hit_is_highlighted_in_the_passage_and_brought_into_view_in_the_article(show, news):
    post = replace(news[3], text=news[3].text + " More follows." * 900 + " Cafe\u0301 ﬁnished.")
    page = show([post], "#search=cafe+finished")
    page.locator(".matching-articles a").click()
    expect(page.locator(".text mark")).to_have_text(["Cafe\u0301", "ﬁnished"])
    expect(page.locator(".text mark").first).to_be_in_viewport()
    page.evaluate("""location.hash = 'event=closure&search="port closed after"'""")
    expect(page.locator(".passage mark")).to_have_text(["port", "closed", "after"])


def test_a_story_lists_the_events_that_match_by_their_label_then_by_a_passage(show, news):
    page = show(news, "#search=mayor+resigned")
    links = page.locator(".matching-events .event").evaluate_all("links => links.map(link => link.item.id)")
    assert (links[0], sorted(links[1:])) == ("exit", ["dead", "quake"])


def test_search_reads_outlets_summaries_and_event_ids(show, news, documents):
    page = show([*news, replace(documents[0], story="s3")])
    for query, headline in (("lantern", "4 Mar"), ("seismologists", "1 report"), ("closure", "1 copy")):
        page.fill("#search", query)
        expect(page.locator("#found")).to_have_text(f"1 story with {query}")
        expect(page.locator(".row")).to_contain_text(headline)


def test_under_a_period_counts_and_ranks_are_its_own_and_a_link_clears_it(show, news):
    page = show(news, "#story=s1")
    page.get_by_title("14 Mar 2024: 3 articles").click()
    expect(page.locator(".row")).to_contain_text(["2 reports from 2 outlets", "1 report from 1 outlet · 14 Mar 2024"])
    expect(page.locator("#story .event")).to_have_count(3)
    page.locator("#story .event").first.click()
    expect(page.locator(".passage")).to_have_count(1)
    page.locator("#list").get_by_text("Show all dates").click()
    expect(page.locator(".passage")).to_have_count(6)
    expect(page.locator(".row").first).to_contain_text("3 reports")
    expect(page.locator(".period")).to_have_count(0)


def test_a_bar_opens_finer_bars_and_dates_can_be_typed(show, long_story):
    page = show(long_story)
    page.locator("#overview").get_by_title("1 – 29 Feb 2024: 40 articles").click()
    expect(page.locator("#overview figcaption")).to_contain_text("articles per 3 days")
    page.get_by_text("Choose dates").click()
    page.fill("#to", "2024-02-02")
    expect(page.locator("#found")).to_have_text("3 stories")
    expect(page.locator("#to")).to_be_focused()


@pytest.mark.parametrize(("dates", "bars"), [([None, None], 0), (["0001-01-01", "9999-12-31"], 2)])
def test_a_timeline_needs_dates_and_survives_absurd_ones(show, news, dates, bars):
    page = show([replace(document, date=date) for document, date in zip(news, dates, strict=False)], "#from=soon")
    expect(page.locator("#overview .bars a")).to_have_count(bars)
    expect(page.locator(".articles .entry")).to_have_count(2)
