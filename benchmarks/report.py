"""The report: the time to write it, and to use it in Chromium.

python -m benchmarks.report [many_stories] [one_story] [--sizes 1000,10000]
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import peak_gigabytes, run_checks, seconds
from benchmarks.stories import synthetic
from cdecr_hf.report import write_report

OUTLETS = 40
PATIENCE_MILLISECONDS = 300_000


def many_stories(data: Path, sizes: str) -> Iterator[str]:
    for size in map(int, sizes.split(",")):
        yield _measured(size, None)


def one_story(data: Path, sizes: str) -> Iterator[str]:
    """The worst case for a story's pane."""
    for size in map(int, sizes.split(",")):
        yield _measured(size, "s1")


def _measured(size: int, story: str | None) -> str:
    documents = [
        replace(document, story=story or document.subtopic, source=f"Outlet {n % OUTLETS}")
        for n, document in enumerate(synthetic(size))
    ]
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        times = {"writing": seconds(partial(write_report, documents, path))}
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        times["opening"] = seconds(partial(page.goto, path.as_uri()))
        times["an event"] = seconds(partial(_go, page, "event=e1-0"))
        for name, document in (("first search", documents[0]), ("second search", documents[-1])):
            times[name] = seconds(partial(_go, page, f"search={document.text.split()[0]}"))
        times["a period"] = seconds(partial(_go, page, "from=2024-02-01"))
        sizes = f"{size:,} articles, {path.stat().st_size / 1e6:.0f} MB, peak {peak_gigabytes():.1f} GB"
    return f"{sizes}: " + ", ".join(f"{name} {time:.2f} s" for name, time in times.items())


def _go(page: Page, address: str) -> None:
    """Go to an address, and wait until it is drawn."""
    page.evaluate(
        """address => new Promise(drawn => {
            addEventListener("hashchange", () => requestAnimationFrame(drawn), {once: true});
            location.hash = address;
        })""",
        address,
    )


if __name__ == "__main__":
    run_checks(__doc__, {check.__name__: check for check in (many_stories, one_story)}, sizes="1000,10000")
