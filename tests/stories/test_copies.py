from dataclasses import replace

import pytest

from cdecr_hf.documents import Document
from cdecr_hf.stories import is_blocked, originals, signature

FOOTER = " ".join(f"Readers may write to the {desk} desk on any weekday morning." for desk in "abcdefghijklmnopqrst")
PAYWALL = "Subscribe to continue reading. You have reached your limit of free articles on this site."


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: f"By Ida Venn, Daily Bugle\n{text}\nCopyright 2021 Daily Bugle. All rights reserved.",
        lambda text: text[: len(text) // 2],
        lambda text: text.replace("struck", "hit").replace("residents", "people"),
        lambda text: f"<div class='story'><p>{text}</p></div>",
    ],
)
def test_an_edited_copy_leads_to_the_earlier_article(news, edit):
    post = news[2]
    copy = Document("copy", edit(post.text), "2021-03-10", "Port Almira quake: nine dead")
    assert originals([copy, news[3], post]).tolist() == [2, -1, -1]
    assert len(set(signature(copy)) & set(signature(post))) >= 3


def test_of_undated_articles_the_longest_is_the_original(news):
    whole = Document("whole", news[2].text)
    assert originals([Document("cut", whole.text[:300]), whole]).tolist() == [1, -1]


def test_a_stored_article_is_never_a_copy(news):
    assert originals([replace(news[2], date="2022-01-01"), news[2]], stored=1).tolist() == [-1, 0]


def test_a_thousand_copies_have_one_original(news):
    found = originals([Document(str(n), f"{news[2].text} Edition {n}.") for n in range(1000)])
    assert (found < 0).sum() == 1 and len(set(found.tolist())) == 2


@pytest.mark.parametrize("name", ["towns-undated", "earnings"])
def test_a_form_filled_in_with_other_facts_is_no_copy(case, name):
    assert set(originals(case(name)).tolist()) == {-1}


def test_one_changed_town_makes_a_brief_another_report():
    text = "A man was shot and killed in {} on Tuesday night, police said. Officers arrived soon, and made no arrests."
    assert originals([Document(town, text.format(town)) for town in ("Dayton", "Tulsa")]).tolist() == [-1, -1]


def test_briefs_that_share_a_long_footer_are_no_copies(case):
    briefs = [replace(brief, text=f"{brief.text} {FOOTER}") for brief in case("blocked-pages")[:4]]
    assert set(originals(briefs).tolist()) == {-1}


@pytest.mark.parametrize("text", [PAYWALL, "Watch the latest video from the newsroom at the top of the hour."])
def test_one_stray_text_under_different_headlines_is_no_copy(news, text):
    assert originals([replace(news[n], text=text) for n in (0, 2)]).tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("title", "text", "blocked"),
    [
        (None, "[Removed]", True),
        ("403 Forbidden", "", True),
        (None, " \n", True),
        ("Harbour Post", PAYWALL, True),
        ("Just a moment...", "Enable JavaScript and cookies to continue", True),
        (None, "Are you a robot? Please verify that you are human to access this page.", True),
        (None, "Sorry, this content is not available in your region.", True),
        ("Tram derails, killing seven", PAYWALL, False),
        ("Tram derails", "", False),
        (
            None,
            "A mill burned down in Dunmarrow. We use cookies on this site. Please accept them in your browser.",
            False,
        ),
        (None, 'A court blocked the site on Monday. "We lost access to our page," its owner said.', False),
        (None, "Hackers cut access to the bank's website and network on Monday.", False),
        (None, "We are stuck in traffic, and the phone network in Almira is down after the quake.", False),
    ],
)
def test_a_notice_is_a_blocked_page_and_news_about_websites_is_not(title, text, blocked):
    assert is_blocked(Document("a", text, title=title)) == blocked
