import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from cdecr_hf.documents import Document, Mention, Summary
from cdecr_hf.report import write_report

NO_NETWORK = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *NO_NETWORK])
        yield browser.new_page(viewport={"width": 1280, "height": 720})
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report. Whatever the test then does must raise no error and request nothing else."""
    path, noticed = tmp_path / "report.html", []

    def notice(what):
        noticed.append(what.url if hasattr(what, "resource_type") else str(what))

    def show(documents, **options):
        write_report(documents, path, **options)
        tab.goto(path.as_uri())
        return tab

    for kind in ("pageerror", "request"):
        tab.on(kind, notice)
    yield show
    for kind in ("pageerror", "request"):
        tab.remove_listener(kind, notice)
    assert set(noticed) == {path.as_uri()}


def test_it_opens_on_the_largest_event_with_sentences_summaries_and_confidence(show, documents):
    page = show(documents)
    expect(page.locator("#totals")).to_have_text("6 events · 9 mentions · 5 articles")
    assert page.locator(".row .label").all_inner_texts()[:2] == ["quake: Almira", "quake: Brennvik"]
    expect(page.locator("#event > .quiet")).to_have_text("3 articles · 3 mentions · 2024-03-12 to 2024-03-14")
    expect(page.locator(".passage mark")).to_have_text(["tremor", "quake", "quake"])  # oldest first, undated last
    expect(page.locator(".sentence").first).to_have_text("Crews reached Almira after the tremor. 87% confidence")
    expect(page.locator(".summary")).to_have_text(["quake refers to what seismologists recorded."])


def test_a_click_on_a_mention_in_an_article_shows_its_event_elsewhere(show, documents):
    page = show(documents)
    page.locator(".row", has_text="died: Brennvik").click()
    expect(page.locator("#article h2")).to_have_text("d")
    page.locator(".text a", has_text="quake").click()
    expect(page.locator("#event h2")).to_have_text("quake: Brennvik")
    expect(page.locator(".row[aria-current] .label")).to_have_text("quake: Brennvik")
    page.locator(".passage", has_text="Many fled").click()
    expect(page.locator(".text")).to_have_text("Many fled Brennvik after the quake.")
    page.go_back()
    expect(page.locator("#article h2")).to_have_text("d")
    page.reload()
    expect(page.locator(".text [aria-current]")).to_have_text("quake")
    expect(page.locator("#article h2")).to_have_text("d")


def test_emoji_and_crlf_keep_text_and_offsets(show, documents):
    page = show(documents[:1])
    assert page.locator(".text").text_content() == documents[0].text
    expect(page.locator(".text a")).to_have_text(["quake", "died"])


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("BRENNVIK quake", ["quake: Brennvik", "died: Brennvik"]),
        ("closed", ["closed: Almira", "quake: Almira"]),
        ("cafe", ["quake: Almira", "closed: Almira"]),
        ("seismologists", ["quake: Almira", "died: Almira"]),
        (".*(", []),
    ],
)
def test_search_reads_labels_first_then_sentences_and_summaries(show, documents, query, labels):
    page = show(documents)
    page.fill("#search", query)
    expect(page.locator(".row .label")).to_have_text(labels)


def test_timelines_count_articles_and_a_click_narrows_to_that_time(show, documents):
    page = show(documents)
    page.get_by_title("2021-10: 2 articles").click()
    expect(page.locator(".row .label")).to_have_text(["quake: Brennvik", "died: Brennvik"])
    page.get_by_title("2021-10: 2 articles").click()
    expect(page.locator(".row")).to_have_count(6)
    expect(page.locator("#event .bars > *")).to_have_count(3)  # the 12th, the empty 13th, the 14th
    page.locator("#event").get_by_title("2024-03-14: 1 article").click()
    expect(page.locator(".passage mark")).to_have_text(["quake"])


@pytest.mark.parametrize(("dates", "bars"), [([None, None], 0), (["0001-01-01", "9999-12-31"], 2)])
def test_a_timeline_needs_dates_and_survives_absurd_ones(show, documents, dates, bars):
    page = show([replace(document, date=date) for document, date in zip(documents, dates, strict=False)])
    expect(page.locator("#overview .bars > *")).to_have_count(bars)
    expect(page.locator(".passage")).to_have_count(2)


def test_every_nested_or_overlapping_mention_can_be_reached(show):
    spans = {"first": (0, 3), "outer": (4, 15), "left": (4, 9), "right": (8, 15)}
    mentions = tuple(Mention(name, *span, name) for name, span in spans.items())
    page = show([Document("a", "Big civil unrest", mentions=mentions)])
    assert page.locator(".text").text_content() == "Big civil unrest"
    for words in ("civil", "l unres", "civil unres"):
        page.locator(".text a").nth(2).click()
        expect(page.locator(".passage mark")).to_have_text(words)


def test_users_text_stays_text(show):
    markup = "</script></title><!--<script><img src=x onerror=\"document.title='run'\"> $data &amp;"
    mention = Mention("m", 0, len(markup), markup, Summary(markup, 0, 1))
    page = show([Document(markup, markup, title=markup, mentions=(mention,))], title=markup)
    page.locator(".row").click()
    for place in ("h1", "#article h2", ".text", ".passage mark", ".summary"):
        assert page.locator(place).text_content() == markup
    assert page.title() == markup
    assert page.locator("img").count() == 0


def test_the_policy_forbids_other_styles_and_markup_from_strings(show, documents):
    page = show(documents)
    assert page.evaluate("getComputedStyle(document.querySelector('main')).display") == "grid"
    assert page.evaluate("""() => {
        const style = Object.assign(document.createElement('style'), {textContent: 'main { color: red }'});
        document.head.append(style);
        return style.sheet === null;
    }""")
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>text</b>'")


def test_long_lists_are_drawn_a_page_at_a_time(show):
    marks = [(Mention(f"{n}a", 2, 7, "giant"), Mention(f"{n}b", 8, 11, f"small-{n}")) for n in range(120)]
    page = show([Document(str(n), "A quake hit.", mentions=mentions) for n, mentions in enumerate(marks)])
    for pane, item, total in (("#events", ".row", 121), ("#event", ".passage", 120)):
        for drawn in (50, 100):
            expect(page.locator(item)).to_have_count(drawn)
            page.locator(f"{pane} .more").click()
        expect(page.locator(item)).to_have_count(total)
        expect(page.locator(f"{pane} .more")).to_have_count(0)


def test_an_endless_sentence_is_cut_and_its_mention_scrolled_into_view(show):
    text = "word " * 5000 + "quake" + " word" * 5000
    page = show([Document("a", text, mentions=(Mention("m", 25000, 25005, "e"),), sentences=((0, len(text)),))])
    assert page.locator(".sentence").text_content() == f"…{'word ' * 60}quake{' word' * 60}… "
    expect(page.locator(".text a")).to_be_in_viewport()


def test_a_report_without_events_says_so(show, documents):
    page = show(documents, min_documents=9)
    expect(page.locator("#event")).to_have_text("There are no events to show.")
    expect(page.locator("#totals")).to_contain_text("0 of 6 events")
