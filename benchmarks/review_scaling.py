"""How a review's requests, tokens, local time and memory grow, against a mock that groups marks by their words.

python -m benchmarks.review_scaling [--data DIR] [--sizes 1000,10000]
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.large_inputs import editions, sources
from benchmarks.measuring import command, run_checks
from benchmarks.review import Request, serving
from cdecr_hf.documents import write_documents

MARK = re.compile(r"\[([^\[|]*)\|(\d+)\]")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
ENTRY = re.compile(r"^(\d+)\. (.*)", re.MULTILINE)
# So crude a mock has a few answers refused, which gives status 1.
COMMAND = "import sys; from cdecr_hf.cli import main; sys.exit(main() > 1)"


def by_words(request: Request) -> str:
    """Marks with the same words are one event, described by those and its first article's names."""
    prompt, events, descriptions = request["messages"][-1]["content"], defaultdict(list), {}
    if prompt.startswith("# Entries"):
        for block, entries in enumerate(prompt.split("\n\n")):
            for number, entry in ENTRY.findall(entries):
                key = block, entry.rpartition("[")[2].partition("]")[0].lower().partition(" ")[0]
                events[key].append(number)
                descriptions.setdefault(key, entry[:60])
    else:
        for article in prompt.split("## Article"):
            names = " ".join(NAME.findall(article)[:8])
            for words, number in MARK.findall(article):
                events[words.lower(),].append(number)
                descriptions.setdefault((words.lower(),), f"{words} {names}")
    return "\n".join(f"{descriptions[key]}: {' '.join(n)}" for key, n in events.items() if len(n) > 1) or "nothing"


def articles(data: Path, sizes: str) -> Iterator[str]:
    """Raw articles through the whole command."""
    counts = [int(size) for size in sizes.split(",")]
    originals, rows = sources(data, min(counts[0], 1000)), []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder, serving(by_words) as (url, used):
            source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
            write_documents(editions(originals, count), source)
            llm = ["--llm", "mock", "--base-url", url, "--cache-dir", folder, "--attempts", 1]
            time, memory = command("-c", COMMAND, "resolve", source, "--output", output, "--quiet", *llm)
        rows.append((used["requests"], used["input"], used["output"], time))
        yield "{:,} articles: {:,} requests, {:,} input and {:,} output tokens, {:.0f} s, {:.2f} GB".format(
            count, *rows[-1], memory
        )
    growth = (last / first for first, last in zip(rows[0], rows[-1], strict=True))
    yield "{:.1f} times the requests, {:.1f} the input, {:.1f} the output and {:.1f} the time".format(*growth)


if __name__ == "__main__":
    run_checks(__doc__, {"articles": articles}, sizes="1000,10000")
