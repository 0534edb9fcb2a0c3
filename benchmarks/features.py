"""Each feature through the command line and through Python, on a small and a larger input."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.large_inputs import corpus, editions, sources
from benchmarks.measuring import command, seconds
from benchmarks.summarize_replay import ReplayServer, released_answers, without_summaries
from cdecr_hf.documents import read_documents, write_documents


def features(data: Path) -> Iterator[str]:
    """The command's time includes starting Python and loading the model; the call's does not."""
    yield "| feature | input | command | its peak memory | Python call |\n|---|---|---|---|---|"
    with tempfile.TemporaryDirectory() as name:
        # Commands run first: a child's peak memory is never reported below its parent's.
        cases = [(case, command(*case[2])) for case in _cases(data, Path(name))]
        for (feature, size, _, call), (time, memory) in cases:
            yield f"| {feature} | {size} | {time:.1f} s | {memory:.2f} GB | {call():.2f} s |"


def _cases(data: Path, folder: Path) -> Iterator[tuple[str, str, list, Callable[[], float]]]:
    def cdecr(*words: Any) -> list:
        return ["-m", "cdecr_hf", *words, "--quiet"]

    marked, answers = corpus(data, "ecb_plus.test"), released_answers(data)
    for few, many in ((5, 5), (len(marked), 200)):
        key, raw, plain, out, found = (
            folder / f"{name}{few}.jsonl" for name in ("key", "raw", "plain", "out", "found")
        )
        write_documents(marked[:few], key)
        write_documents(without_summaries(marked[:few]), plain)
        write_documents(editions(sources(data), many), raw)
        size, raw_size = f"{few} ECB+ articles", f"{many} raw articles"
        yield "resolve, with summaries", size, cdecr("resolve", key, "--output", out), partial(_resolve, key)
        yield "resolve, marked mentions", size, cdecr("resolve", plain, "--output", out), partial(_resolve, plain)
        yield "resolve, raw text", raw_size, cdecr("resolve", raw, "--output", found), partial(_resolve, raw)
        yield "score", size, cdecr("score", key, out), partial(_score, key, out)
        yield "report", raw_size, cdecr("report", found, "--output", folder / "r.html"), partial(_report, found)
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
