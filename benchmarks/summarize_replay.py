"""Summarise ECB+ test against a loopback server that replays the GPT-4 answers released by Min et al. 2024.

    python benchmarks/summarize_replay.py [--data DIR] [--documents N] [CHECK...]

The checks: `clean`, `faults` (429s, 500s, time-outs, cut-off and shuffled answers), `kill` (kill -9 midway, then
resume) and `concurrency` (16 requests at once against one, with 200 ms of latency).
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from cdecr_hf.documents import Document, read_documents, write_documents
from cdecr_hf.summarize import Summarizer

FAULTS = ("429", "500", "time-out", "cut off", "shuffled")
RELEASED_AS = {"step1": "elaboration", "step2": "elaboration-entityCoref_date", "paraphrase": "paraphrase"}
QUESTION = re.compile(r'^Question (\d+): "(.*?)" in the sentence(?: \(occurrence (\d+) .*?\))?: (.*)$', re.MULTILINE)
STALE_NUMBER = re.compile(r"^(?:Question )?\d+[.:] ")

Answers = Mapping[str, Mapping[str, str]]


def released_answers(data: Path, corpus: str = "ecb+", split: str = "test") -> Answers:
    """GPT-4's raw answers, by step and mention id."""
    with zipfile.ZipFile(data / "upstream" / "secure-release.zip") as release:
        root = release.namelist()[0].split("/")[0]
        files = {step: f"{root}/data/{corpus}/gpt4/{kind}_{split}_data.json" for step, kind in RELEASED_AS.items()}
        return {step: {k: v["raw"] for k, v in json.loads(release.read(f)).items()} for step, f in files.items()}


def without_summaries(documents: Iterable[Document]) -> list[Document]:
    return [replace(d, mentions=tuple(replace(m, summary=None) for m in d.mentions or ())) for d in documents]


class ReplayServer(ThreadingHTTPServer):
    """An OpenAI-compatible server on loopback, for use in a `with` block; its base URL is `url`.

    It knows a mention only from the prompt: the article, and the place of the marks in the quoted sentence.
    Each of `faults` strikes `fault_rate` of the requests, drawn from the prompt, so that runs repeat.
    """

    request_queue_size = 128

    def __init__(
        self,
        documents: Iterable[Document],
        answers: Answers,
        *,
        latency: float = 0,
        faults: Sequence[str] = (),
        fault_rate: float = 0.05,
        stall: float = 2,
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers, self.latency, self.stall = answers, latency, stall
        self.faults, self.fault_rate = faults, fault_rate
        self.prompts: Counter[str] = Counter()
        self.injected: Counter[str] = Counter()
        self._ids: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
        for d in documents:
            for m in d.mentions or ():
                self._ids[_dense(d.text)][len(_dense(d.text[: m.start])), len(_dense(d.text[: m.end]))] = m.id

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # Clients that time out or are killed hang up.
            super().handle_error(request, client_address)

    @property
    def requests(self) -> int:
        return self.prompts.total()

    def respond(self, prompt: str) -> tuple[int, dict[str, Any]]:
        self.prompts[prompt] += 1
        chance = random.Random(f"{self.prompts[prompt]} {prompt}")
        draw = int(chance.random() / self.fault_rate)
        fault = self.faults[draw] if draw < len(self.faults) else "none"
        self.injected[fault] += 1
        time.sleep(self.stall if fault == "time-out" else self.latency)
        if fault in ("429", "500"):
            return int(fault), {"error": {"message": "injected"}}
        lines = self._lines(prompt)
        if fault == "shuffled":
            chance.shuffle(lines)
        text = "\n\n".join(lines)
        if fault == "cut off":
            text = text[: chance.randrange(len(text))]
        choice = {"message": {"content": text}, "finish_reason": "length" if fault == "cut off" else "stop"}
        usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text) // 4}
        return 200, {"choices": [choice], "usage": usage}

    def _lines(self, prompt: str) -> list[str]:
        article, _, task = prompt.partition("</article>")
        text = _dense(re.sub(r"\A<article>\n(Title: .*\n)?(Published: .*\n)?", "", article))
        step = "paraphrase" if "1. Paraphrase:" in task else "step1" if "1. Dependency" in task else "step2"
        lines = []
        for number, words, occurrence, sentence in QUESTION.findall(task):
            before, _, after = map(_dense, sentence.partition(f"#{words}#"))
            places = list(re.finditer(re.escape(before + _dense(words) + after), text))
            start = places[int(occurrence or 1) - 1].start() + len(before)
            mention = self._ids[text][start, start + len(_dense(words))]
            lines.append(f"{number}. {STALE_NUMBER.sub('', self.answers[step][mention])}")
        return lines


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ReplayServer

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        if len(request := self.rfile.read(size)) < size:
            raise ConnectionResetError
        status, body = self.server.respond(json.loads(request)["messages"][-1]["content"])
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status != 200:
            self.send_header("Retry-After", "0.02")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass


def _dense(text: str) -> str:
    return "".join(text.split())


def agreement(expected: Iterable[Document], got: Iterable[Document]) -> Counter[str]:
    """How many mentions came out with the expected summary and span, with another, and with none."""
    mentions = ([m for d in documents for m in d.mentions or ()] for documents in (expected, got))
    return Counter(
        "right" if ours.summary == theirs.summary else "other" if ours.summary else "none"
        for theirs, ours in zip(*mentions, strict=True)
    )


def replay(documents: list[Document], answers: Answers, folder: Path, faults: Sequence[str] = ()) -> str:
    with ReplayServer(documents, answers, faults=faults) as server:
        summarizer = Summarizer("replay", server.url, cache_dir=folder, timeout=1.5 if faults else 60, concurrency=16)
        first, second = (summarizer.summarize(without_summaries(documents)) for _ in range(2))
    return (
        f"{dict(agreement(documents, first.documents))}, {first.requests / len(documents):.2f} requests a document, "
        f"{second.requests} in a second run; faults {dict(server.injected)}\n  {first}"
    )


def kill_and_resume(documents: list[Document], answers: Answers, folder: Path) -> tuple[Counter[str], list[int]]:
    """The agreement in the end, and the requests before the kill, on resuming, and in a third run."""
    write_documents(without_summaries(documents), folder / "in.jsonl")
    with ReplayServer(documents, answers, latency=0.02) as server:
        command = [sys.executable, "-m", "cdecr_hf", "summarize", folder / "in.jsonl", "--output", folder / "out.jsonl"]
        command += ["--llm", "replay", "--base-url", server.url, "--cache-dir", folder, "--quiet"]
        with subprocess.Popen(command) as process:
            while server.requests < len(documents) and process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.01)
            process.kill()
        counts = [server.requests]
        for _ in range(2):
            subprocess.run(command, check=True)
            counts.append(server.requests - sum(counts))
    return agreement(documents, read_documents(folder / "out.jsonl")), counts


def concurrency(documents: list[Document], answers: Answers, folder: Path) -> str:
    import openai  # noqa: F401  Start-up is left out of both timings.

    seconds = {}
    with ReplayServer(documents, answers, latency=0.2) as server:
        for at_once in (1, 16):
            summarizer = Summarizer("replay", server.url, cache_dir=folder / str(at_once), concurrency=at_once)
            start = time.perf_counter()
            summarizer.summarize(without_summaries(documents))
            seconds[at_once] = time.perf_counter() - start
    return f"{seconds[1]:.1f} s with one, {seconds[16]:.1f} s with 16: {seconds[1] / seconds[16]:.1f} times as fast"


def main() -> None:
    checks = {
        "clean": replay,
        "faults": lambda *given: replay(*given, FAULTS),
        "kill": lambda *given: "{}; requests in three runs: {}".format(*kill_and_resume(*given)),
        "concurrency": concurrency,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="the checks to run (default: all)")
    parser.add_argument("--data", type=Path, default=os.environ.get("CDECR_DATA", "../shared/data"))
    parser.add_argument("--documents", type=int, help="use only the first N documents")
    args = parser.parse_args()
    if unknown := set(args.checks) - set(checks):
        parser.error(f"no such check: {', '.join(unknown)}")
    documents = list(read_documents(args.data / "corpora" / "ecb_plus.test.jsonl.gz"))[: args.documents]
    answers = released_answers(args.data)
    for name in args.checks or checks:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {checks[name](documents, answers, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
