"""Each feature through the command line and through Python, on a small and a larger input."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.large_inputs import corpus, editions, sources
from benchmarks.measuring import cdecr, command, seconds
from benchmarks.summarize_replay import ReplayServer, released_answers, without_summaries
from cdecr_hf.documents import read_documents, write_documents

Case = tuple[str, str, list, Callable[[], float]]
"""A feature, its input, the words of its command, and a call that gives its own seconds."""

MARK = re.compile(r"\[([^\[\]|]+)\|(\d+)\]")


def features(data: Path, scale: float) -> Iterator[str]:
    """What a newsroom runs, on 10 and 10,000 raw articles."""
    return _table(partial(_news_cases, data, (10, round(10_000 * scale))))


def research_features(data: Path) -> Iterator[str]:
    """What a researcher runs, on ECB+."""
    return _table(partial(_research_cases, data))


def _table(cases_in: Callable[[Path], Iterator[Case]]) -> Iterator[str]:
    """The command's time includes starting Python and loading the model; the call's does not."""
    yield "| feature | input | command | its peak memory | Python call |\n|---|---|---|---|---|"
    with tempfile.TemporaryDirectory() as name:
        # Commands run first: a child's peak memory is never reported below its parent's.
        cases = [(case, command(*case[2])) for case in cases_in(Path(name))]
        for (feature, size, _, call), (time, memory) in cases:
            yield f"| {feature} | {size} | {time:.1f} s | {memory:.2f} GB | {call():.2f} s |"


class ReviewServer(ReplayServer):
    """Answers a review at once: a pack's marks with the same words are one event, and no two packs share any."""

    def __init__(self) -> None:
        super().__init__((), {})

    def respond(self, prompt: str) -> tuple[int, dict]:
        # The replay's count of tokens leaves out the instructions, and the client would take the prompt for cut.
        status, body = super().respond(prompt)
        return status, body | {"usage": None}

    def _lines(self, prompt: str) -> list[str]:
        events = defaultdict(list)
        for words, number in MARK.findall(prompt[prompt.rfind("## Article 1") :] if "## Article 1" in prompt else ""):
            events[words.lower()].append(number)
        return [f"About {words}: {' '.join(numbers)}" for words, numbers in events.items() if numbers[1:]] or [
            "nothing"
        ]


def _news_cases(data: Path, sizes: tuple[int, ...], folder: Path) -> Iterator[Case]:
    for count in sizes:
        size, own = f"{count:,} articles", Path(tempfile.mkdtemp(dir=folder))
        raw, found, output = own / "raw.jsonl", own / "found.jsonl", ["--output", own / "output.jsonl"]
        write_documents(editions(sources(data), count), raw)
        yield "resolve, with stories", size, cdecr("resolve", raw, "--output", found), partial(_resolve, raw)
        for name in ("stories", "events"):
            words = cdecr(name, found, "--output", own / f"{name}.csv")
            yield f"table of {name}", size, words, partial(_tabulate, found, name)
        yield "report", size, cdecr("report", found, "--output", own / "page.html"), partial(_report, found)
        with ReviewServer() as server:
            llm = ["--llm", "mock", "--base-url", server.url, "--cache-dir", own / "cache"]
            feature = "review against a mock; the command resolves first"
            yield feature, size, cdecr("resolve", raw, *llm, *output), partial(_review, found)
        words = cdecr("resolve", raw, "--store", own / "store", "--changes", own / "changes.jsonl", *output)
        yield "a new store, with changes", size, words, partial(_store, raw)


def _research_cases(data: Path, folder: Path) -> Iterator[Case]:
    marked, answers = corpus(data, "ecb_plus.test"), released_answers(data)
    for few in (5, len(marked)):
        key, plain, out = (folder / f"{name}{few}.jsonl" for name in ("key", "plain", "out"))
        write_documents(marked[:few], key)
        write_documents(without_summaries(marked[:few]), plain)
        size = f"{few} ECB+ articles"
        yield "resolve, with summaries", size, cdecr("resolve", key, "--output", out), partial(_resolve, key)
        yield "resolve, marked mentions", size, cdecr("resolve", plain, "--output", out), partial(_resolve, plain)
        yield "score", size, cdecr("score", key, out), partial(_score, key, out)
        with ReplayServer(marked[:few], answers) as server:
            llm = [
                "--llm",
                "replay",
                "--llm-mode",
                "summaries",
                "--base-url",
                server.url,
                "--cache-dir",
                folder / f"cache{few}",
            ]
            call = partial(_summarize, plain, data, few)
            yield "summarize, replayed answers", size, cdecr("summarize", plain, *llm), call
    for configs, size in ((["gvc"], "1 config"), ([], "12 configs")):
        places = [data / "upstream", data / "corpora"]
        words = [*configs, *(word for place in places for word in ("--source", place)), "--output", folder / size]
        yield "data build", size, cdecr("data", "build", *words), partial(_build, configs, places, folder / f"{size}2")
    for steps in (1, 11):
        files = [
            "--train_file",
            data / "corpora/ecb_plus.validation.jsonl.gz",
            "--validation_file",
            folder / "plain5.jsonl",
        ]
        flags = ["--stages", "encoder", "--max_steps", steps, "--eval_strategy", "no", "--disable_tqdm", "true"]
        words = [*files, *flags, "--set", "model.int8=false", "--output_dir"]
        call = partial(_train, [*words, folder / f"call{steps}"])
        yield "train `fast`", f"{steps} steps", ["train_cdecr.py", *words, folder / f"run{steps}"], call


def _resolve(file: Path) -> float:
    from cdecr_hf import Resolver

    resolver = Resolver.from_pretrained()
    resolver.resolve(["A quake hit."], progress=False)
    return seconds(lambda: resolver.resolve(read_documents(file), progress=False))


def _tabulate(file: Path, name: str) -> float:
    from cdecr_hf.resolve.events import Result

    documents = list(read_documents(file))
    return seconds(lambda: Result(documents).to_pandas(name))


def _review(file: Path) -> float:
    from cdecr_hf import Reviewer

    documents = list(read_documents(file))
    with ReviewServer() as server:
        reviewer = Reviewer("mock", server.url, cache_dir=file.with_suffix(".cache"))
        return seconds(lambda: reviewer.review(documents, detected={document.id for document in documents}))


def _store(file: Path) -> float:
    from cdecr_hf import EventStore, Resolver

    store, resolver = EventStore(file.with_suffix(".store")), Resolver.from_pretrained()
    return seconds(lambda: list(store.add(read_documents(file), resolver, progress=False).changes))


def _score(key: Path, response: Path) -> float:
    from cdecr_hf import score_documents

    return seconds(lambda: score_documents(read_documents(key), read_documents(response)))


def _report(file: Path) -> float:
    from cdecr_hf import write_report

    return seconds(lambda: write_report(read_documents(file), file.with_suffix(".html")))


def _summarize(file: Path, data: Path, count: int) -> float:
    from cdecr_hf import Summarizer

    with ReplayServer(corpus(data, "ecb_plus.test")[:count], released_answers(data)) as server:
        summarizer = Summarizer("replay", server.url, cache_dir=file.with_suffix(".cache"))
        return seconds(lambda: summarizer.summarize(read_documents(file)))


def _build(configs: list[str], places: list[Path], folder: Path) -> float:
    from cdecr_hf.corpora import build

    return seconds(lambda: build(configs, sources=places, folder=folder))


def _train(words: list) -> float:
    from cdecr_hf.training import parse_arguments, train

    return seconds(lambda: train(*parse_arguments([str(word) for word in words])))
