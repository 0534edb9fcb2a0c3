import shutil

import pytest
from playwright.sync_api import sync_playwright

from cdecr_hf.documents import Document, Mention, Summary
from cdecr_hf.report import write_report

NO_NETWORK = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
DESKTOP = {"width": 1280, "height": 720}


def marked(id, text, clusters, summary=None):
    """A mention for each of the words in `clusters` that the text holds."""
    return tuple(
        Mention(f"{id}-{word}", text.index(word), text.index(word) + len(word), cluster, summary, 0.874)
        for word, cluster in clusters.items()
        if word in text
    )


@pytest.fixture
def documents():
    """Two earthquakes, as a run without stories, titles or outlets wrote them."""

    def article(id, date, text, **clusters):
        summary = Summary("This refers to what seismologists recorded.", 0, 4) if id == "a" else None
        return Document(id, text, date, mentions=marked(id, text, clusters, summary))

    return [
        article(
            "a", "2024-03-14", "Night fell. 😀😀 A quake shook Almira,\r\nand nine died.", quake="almira", died="dead"
        ),
        article("b", "2024-03-12", "Crews reached Almira after the tremor.", tremor="almira", reached="aid"),
        article("c", None, "The café in Almira closed after the quake.", quake="almira", closed="closure"),
        article("d", "2021-10-08", "A quake shook Brennvik, and four died.", quake="brennvik", died="dead-2021"),
        article("e", "2021-10-08T20:00:00", "Many fled Brennvik after the quake.", quake="brennvik"),
    ]


@pytest.fixture
def news():
    """An earthquake in three outlets and a copy, and a strike in two."""
    clusters = {"Quake": "quake", "quake": "quake", "died": "dead", "closed": "closure", "resigned": "exit"}
    clusters |= {"strike": "strike"}

    def article(id, story, source, day, title, text, **fields):
        mentions = {"mentions": marked(id, text, clusters), "title_mentions": marked(f"{id}t", title, clusters)}
        return Document(id, text, f"2024-03-{day}", title, story=story, source=source, **mentions, **fields)

    wire = "A quake shook Almira, and nine died."
    return [
        article("c", "s1", "Courier", 14, "Mayor goes", "The mayor resigned over the quake, in which nine died."),
        article("w", "s1", "Wire", "12T06:30:00", "Quake hits Almira", wire, url="https://wire.example/1"),
        article("l", "s1", "Lantern", 12, "Quake hits Almira", wire, duplicate_of="w"),
        article("p", "s1", "Post", 13, "Port shut", "The port closed after the quake. It’s a dark\nday for Łódź."),
        article("x", "s2", "Post", 14, "Nurses out", "A strike began. The day was dark in Großdorf."),
        article("y", "s2", "Wire", 14, "Wards empty", "The strike goes on."),
    ]


@pytest.fixture
def long_story():
    """Sixty outlets tell of one quake, and each of a fire of its own, on sixty days. Sixty more stories follow."""
    days = [f"2024-{month:02}-{day:02}" for month in (1, 2, 3) for day in range(1, 21)]
    told = [(f"a{n}", "s0", n, f"A quake hit town {n}. A fire burnt barn {n}.") for n in range(60)]
    told += [(f"b{n}", f"s{n + 1}", n, f"A fire burnt mill {n}.") for n in range(60)]
    clusters = {id: {"quake": "quake", "fire": f"fire-{id}"} for id, *_ in told}
    return [
        Document(id, text, days[n], mentions=marked(id, text, clusters[id]), story=story, source=f"Paper {n}")
        for id, story, n, text in told
    ]


@pytest.fixture(scope="package")
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *NO_NETWORK])
        yield browser.new_page(viewport=DESKTOP, permissions=["clipboard-read"])
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report at an address. Whatever the test then does must raise no error and request nothing else."""
    paths, noticed = [], []

    def notice(what):
        noticed.append(what.url if hasattr(what, "resource_type") else str(what))

    def show(documents, address="", size=DESKTOP, **options):
        paths.append(tmp_path / f"report-{len(paths)}.html")
        write_report(documents, paths[-1], **options)
        tab.set_viewport_size(size)
        tab.goto(paths[-1].as_uri() + address)
        return tab

    for kind in ("pageerror", "request"):
        tab.on(kind, notice)
    yield show
    for kind in ("pageerror", "request"):
        tab.remove_listener(kind, notice)
    assert set(noticed) == {path.as_uri() for path in paths}
