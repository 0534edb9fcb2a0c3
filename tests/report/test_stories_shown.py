"""What the page shows of stories, events and articles."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from cdecr_hf.documents import Document, Mention, Summary


def test_it_opens_on_stories_in_which_a_copy_is_no_report(show, news):
    page = show(news)
    expect(page.locator("#totals")).to_have_text("2 stories · 5 events · 6 articles")
    first = "3 reports from 3 outlets · 1 copy · 12 – 14 Mar 2024"
    expect(page.locator(".row")).to_contain_text([first, "2 reports from 2 outlets · 14 Mar 2024"])
    expect(page.locator("#story .about")).to_have_text(first)


def test_a_story_shows_events_in_order_of_first_report_and_who_tells_each(show, news):
    page = show(news)
    expect(page.locator(".main-events thead .outlet")).to_have_text(["Wire", "Post", "Courier", "Lantern"])
    rows = page.locator("#story tbody tr").evaluate_all(
        "rows => rows.map(row => [new URLSearchParams(row.querySelector('.event').hash).get('event'),"
        " [...row.querySelectorAll('.outlet')].map(cell => cell.textContent).join('')])"
    )
    assert rows == [["quake", "●●●○"], ["dead", "●–●○"], ["closure", "–●––"], ["exit", "––●–"]]
    page.get_by_label("Post: The port closed").first.click()
    expect(page.locator("#article h2")).to_have_text("Port shut")
    expect(page.locator("#article [aria-current]")).to_have_text("quake")
    page.locator("#story .event").nth(1).click()
    expect(page.locator("#event .told")).to_have_text("Told by Wire, Lantern (copy), Courier")
    expect(page.locator("#event .silent")).to_have_text("Not found in Post")


def test_outlets_too_many_for_columns_are_named_in_each_row(show, long_story):
    page = show(long_story)
    expect(page.locator("#story .outlet")).to_have_count(0)
    expect(page.locator(".main-events .told").first).to_have_text("Told by all 60")
    expect(page.locator(".other-events .silent").first).to_be_visible()
    expect(page.locator(".other-events .silent").first).to_contain_text("Paper 5, 54 more")


def test_articles_are_headed_by_headline_outlet_and_link(show, news):
    page = show(news, "#event=quake&article=w")
    expect(page.locator("#article h2")).to_have_text("Quake hits Almira")
    expect(page.locator("#article .byline")).to_have_text("Wire · 12 Mar 2024, 06:30 · Original ↗")
    expect(page.locator("#article .source")).to_have_attribute("href", "https://wire.example/1")
    expect(page.locator("#event h3")).to_have_text(["Quake hits Almira"] * 2 + ["Port shut", "Mayor goes"])
    expect(page.locator("#event .byline").nth(1)).to_have_text("Lantern · 12 Mar 2024 · copy of Wire")


def test_an_article_with_no_title_or_outlet_is_not_headed_by_a_date_or_a_long_id(show):
    text = "2016-12-10\nMan dies in Mountain View\nA man is dead."
    page = show([Document("b27405f9afd055f54cdab7c68ccff13e", text, mentions=(), sentences=((0, 10), (11, 36)))])
    expect(page.locator("#story h2")).to_have_text("Man dies in Mountain View")
    expect(page.locator(".articles .entry > *")).to_have_text(["Man dies in Mountain View", "Article 1"])


def test_only_web_addresses_become_links(show, news):
    urls = ["javascript:alert(1)//https://a.example", "data:text/html,x", "//a.example", "HTTP://a.example/b"]
    page = show([replace(document, url=url) for document, url in zip(news, urls, strict=False)])
    assert page.locator(".source").evaluate_all("links => links.map(link => link.href)") == ["http://a.example/b"]


def test_a_mention_in_a_title_is_a_passage_and_a_link(show, news):
    page = show(news, "#event=quake")
    expect(page.locator(".passage").first).to_have_text("Quake hits Almira headline · 87% confidence")
    page.locator(".passage").first.click()
    expect(page.locator("#article h2 [aria-current]")).to_have_text("Quake")
    expect(page.locator(".text a")).to_have_text(["quake", "died"])


def test_a_description_is_the_label_and_can_be_searched(show, news):
    mentions = tuple(replace(mention, description="Nurses walk out") for mention in news[-1].mentions)
    page = show([*news[:-1], replace(news[-1], mentions=mentions)], "#search=walk")
    page.locator(".matching-events .event").click()
    expect(page.locator("#event h2")).to_have_text("Nurses walk out")
    expect(page.locator("#event .about")).to_contain_text("described by an LLM")


def test_a_story_has_its_own_words_for_a_key_event_that_another_tells_too(show, news):
    strike = replace(news[-1], mentions=(replace(news[-1].mentions[0], cluster="quake"),))
    page = show([*news[:4], strike], "#story=s2")
    expect(page.locator("#story .event")).to_contain_text(["The strike goes on"])
    page.locator("#story .event").click()
    expect(page.locator("#event h2")).to_contain_text("The strike goes on")
    expect(page.locator(".passage")).to_have_count(7)


def test_a_file_without_stories_gains_them_and_keeps_its_summaries(show, documents):
    page = show(documents, "#event=almira")
    expect(page.locator(".row[aria-current]")).to_contain_text("Almira")
    expect(page.locator(".words")).to_have_text(["tremor", "quake", "quake"])  # oldest first, undated last
    expect(page.locator(".summary")).to_have_text(["This refers to what seismologists recorded."])


def test_an_outlet_whose_text_is_left_out_still_shows_as_silent(show, news):
    page = show([replace(news[0], mentions=news[0].mentions[-1:]), *news[1:]], "#event=quake&article=c", top=1)
    expect(page.locator("#totals")).to_contain_text("1 of 2 stories · 1 of 5 events")
    expect(page.locator("#event .silent")).to_have_text("Not found in Courier")
    expect(page.locator("#article")).to_contain_text("The text is left out")


def test_a_blocked_page_is_counted_and_not_shown(show, news):
    blocked = Document("z", "Access denied", mentions=(Mention("z", 7, 13, "denied"),), story="s3")
    page = show([*news, blocked])
    expect(page.locator("#totals")).to_have_text("2 stories · 5 events · 6 articles · 1 blocked or empty page left out")


def test_emoji_crlf_and_markup_keep_mentions_on_their_words(show, documents):
    text = "<p>😀 Tom &amp; Ann&#39;s <b>shop</b> closed.</p><script>var fire</script>"
    mention = Mention("m", text.index("closed"), text.index("closed") + 6, "closure")
    page = show([documents[0], Document("html", text, title="😀 Shop", mentions=(mention,))], "#article=a")
    assert page.locator(".text").text_content() == documents[0].text
    expect(page.locator(".text a")).to_have_text(["quake", "died"])
    page.evaluate("location.hash = 'article=html'")
    expect(page.locator(".text")).to_have_text("😀 Tom & Ann's shop closed.")
    expect(page.locator(".text a")).to_have_text(["closed"])


def test_every_nested_or_overlapping_mention_can_be_reached(show):
    spans = {"first": (0, 3), "outer": (4, 15), "left": (4, 9), "right": (8, 15)}
    mentions = tuple(Mention(name, *span, name) for name, span in spans.items())
    page = show([Document("a", "Big civil unrest", title="News", mentions=mentions)], "#article=a")
    assert page.locator(".text").text_content() == "Big civil unrest"
    for words in ("civil", "l unres", "civil unres"):
        page.locator(".text a").nth(2).click()
        expect(page.locator(".words")).to_have_text(words)


def test_users_text_stays_text(show):
    markup = "</script></title><!--<script><img src=x onerror=\"document.title='run'\"> $data &amp;"
    mention = Mention("m", 0, 9, markup, Summary(markup, 0, 1), description=markup)
    page = show(
        [Document(markup, markup, title="News", mentions=(mention,), source=markup, story=markup)], title=markup
    )
    assert page.title() == markup
    page.locator(".event").click()
    page.locator(".passage").click()
    for place in ("h1", "#event h2", "#article .byline", ".text", ".summary"):
        assert page.locator(place).text_content() == markup
    assert page.locator("img").count() == 0


def test_the_policy_forbids_other_styles_and_markup_from_strings(show, news):
    page = show(news)
    assert page.evaluate("getComputedStyle(document.querySelector('main')).display") == "grid"
    assert page.evaluate("""() => {
        const style = Object.assign(document.createElement('style'), {textContent: 'main { color: red }'});
        document.head.append(style);
        return style.sheet === null;
    }""")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>text</b>'")


def test_long_lists_are_drawn_a_page_at_a_time(show, long_story):
    page = show(long_story, "#event=quake")
    for pane, item, total in (("#list", ".row", 61), ("#event", ".passage", 60)):
        expect(page.locator(item)).to_have_count(50)
        page.locator(f"{pane} .more").click()
        expect(page.locator(item)).to_have_count(total)
        expect(page.locator(item).nth(50)).to_be_focused()
        expect(page.locator(f"{pane} .more")).to_be_hidden()


def test_an_endless_sentence_is_cut_and_its_mention_scrolled_into_view(show):
    text = "word " * 5000 + "quake" + " word" * 5000
    document = Document("a", text, mentions=(Mention("m", 25000, 25005, "e"),), sentences=((0, len(text)),))
    page = show([document], "#event=e&article=a&words=25000-25005")
    assert page.locator(".sentence").text_content() == f"…{'word ' * 60}quake{' word' * 60}… "
    expect(page.locator(".text a")).to_be_in_viewport()


def test_a_report_without_stories_says_so(show, news):
    page = show(news, min_documents=9)
    expect(page.locator(".missing")).to_have_text("There are no stories to show.")
    expect(page.locator("#totals")).to_contain_text("0 of 2 stories")
