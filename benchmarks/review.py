"""The accuracy of `cdecr resolve --llm`, from an LLM's recorded answers.

python -m benchmarks.review [RUN...]                            replays the runs (default: all that are recorded)
python -m benchmarks.review RUN... --base-url URL --llm MODEL   asks that server, and records its answers

A run is CORPUS.SPLIT, with examples from the corpus's train split and its file in guidelines/, or that with
  .no-examples   the guidelines alone          .bare     neither, and every default
  .small         packs of 100 marks            .raw      whole articles, with nothing marked

A recording holds each answer under a hash of its prompt, and no prompt, since those quote the corpora. It also holds
the local model's result, as offsets and labels, which a replay uses in the model's place: int8 arithmetic differs
between CPUs, and one changed link would change the prompts.
"""

import argparse
import gzip
import hashlib
import json
import os
import tempfile
import threading
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from cdecr_hf import cli
from cdecr_hf.cli.model import resolver_from
from cdecr_hf.documents import Document, Mention, read_documents, write_documents
from cdecr_hf.llm import estimate_tokens
from cdecr_hf.scoring import score_documents

HERE = Path(__file__).parent
VARIANTS = ("", "no-examples", "bare", "small", "raw")
# GVC's conventions take many examples to learn. GVC and FCC have leftover mentions, even in a story of one article.
OPTIONS = {
    "gvc": ["--llm-context", "128000", "--llm-pack-marks", "300", "--llm-every-story"],
    "fcc": ["--llm-context", "64000", "--llm-every-story"],
}
LEFTOVERS = "#other"
PATIENCE = 4000

Request = dict[str, Any]


@dataclass(frozen=True)
class Run:
    corpus: str
    split: str
    variant: str = ""

    @classmethod
    def named(cls, name: str) -> "Run":
        corpus, split, *variant = name.split(".")
        if ".".join(variant) not in VARIANTS:
            raise ValueError(name)
        return cls(corpus, split, *variant)

    def __str__(self) -> str:
        return f"{self.corpus}.{self.split}.{self.variant}".rstrip(".")

    def options(self, data: Path, folder: Path) -> list[Any]:
        if self.variant == "bare":
            return []
        options: list[Any] = [*OPTIONS.get(self.corpus, ())]
        if (guidelines := HERE / "guidelines" / f"{self.corpus}.txt").exists():
            options += ["--llm-guidelines", guidelines]
        # The train split is never its own example: its reviewed output stands for that of unlabelled articles.
        train = data / "corpora" / f"{self.corpus}.train.jsonl.gz"
        if train.exists() and self.variant != "no-examples" and self.split != "train":
            write_documents(map(_with_leftovers_named, read_documents(train)), folder / "examples.jsonl")
            options += ["--llm-examples", folder / "examples.jsonl"]
        return options + (["--llm-pack-marks", 100] if self.variant == "small" else [])

    def unlabelled(self, gold: Document) -> Document:
        if self.variant == "raw":
            return Document(gold.id, gold.text)
        mentions = tuple(Mention(m.id, m.start, m.end) for m in gold.mentions or ())
        return Document(gold.id, gold.text, gold.date, mentions=mentions, sentences=gold.sentences)


def _with_leftovers_named(document: Document) -> Document:
    def named(mention: Mention) -> Mention:
        is_leftover = mention.cluster == "0" or str(mention.cluster).startswith("other_event")
        return replace(mention, cluster=LEFTOVERS, description=LEFTOVERS) if is_leftover else mention

    return replace(document, mentions=tuple(map(named, document.mentions or ())))


def _leftovers_alone(document: Document) -> Document:
    alone = (
        replace(m, cluster=f"{document.id} {m.id}") if m.description == LEFTOVERS else m
        for m in document.mentions or ()
    )
    return replace(document, mentions=tuple(alone))


@contextmanager
def serving(answer: Callable[[Request], str | None]) -> Iterator[tuple[str, Counter[str]]]:
    """A loopback server's base URL, and its counts of requests and tokens. It rejects what `answer` gives None for."""
    used: Counter[str] = Counter()
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = answer(request)
            tokens = sum(estimate_tokens(message["content"]) for message in request["messages"])
            with lock:
                used.update(requests=1, input=tokens, output=estimate_tokens(text or ""), missing=int(text is None))
            reply = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
            body = json.dumps({"error": {"message": "no recorded answer"}} if text is None else reply).encode()
            self.send_response(400 if text is None else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", used
        finally:
            server.shutdown()


class Recording:
    """A run's answers and local result. With a `base_url`, both are made afresh."""

    def __init__(self, path: Path, base_url: str | None) -> None:
        self.path, self.base_url = path, base_url
        self.content = {"local": [], "answers": {}} if base_url else json.loads(gzip.decompress(path.read_bytes()))

    def answer(self, request: Request) -> str | None:
        key = hashlib.sha256(json.dumps(request["messages"], sort_keys=True).encode()).hexdigest()[:16]
        if self.base_url:
            headers = {"Content-Type": "application/json"}
            if api_key := os.environ.get("CDECR_BENCHMARK_KEY"):
                headers["Authorization"] = f"Bearer {api_key}"
            sent = urllib.request.Request(f"{self.base_url}/chat/completions", json.dumps(request).encode(), headers)
            with urllib.request.urlopen(sent, timeout=PATIENCE) as response:
                self.content["answers"][key] = json.load(response)["choices"][0]["message"]["content"]
        return self.content["answers"].get(key)

    def resolver(self, args: argparse.Namespace) -> Any:
        def label(documents: Sequence[Document], **options: Any) -> Iterator[Document]:
            if self.base_url:
                self.content["local"] = [_offsets(d) for d in resolver_from(args).label(documents, **options)]
            return map(_resolved, documents, self.content["local"])

        return SimpleNamespace(label=label)

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(gzip.compress(json.dumps(self.content, sort_keys=True).encode(), mtime=0))


def _offsets(document: Document) -> list[Any]:
    mentions = [[m.id, m.start, m.end, m.cluster, m.confidence] for m in document.mentions or ()]
    return [document.story, document.duplicate_of, mentions]


def _resolved(document: Document, offsets: list[Any]) -> Document:
    story, duplicate_of, rows = offsets
    mentions = tuple(Mention(id, start, end, cluster, confidence=sure) for id, start, end, cluster, sure in rows)
    return replace(document, story=story, duplicate_of=duplicate_of, mentions=mentions)


def measure(run: Run, args: argparse.Namespace) -> str:
    """One row of the table."""
    gold = list(read_documents(args.data / "corpora" / f"{run.corpus}.{run.split}.jsonl.gz"))
    recording = Recording(args.answers / f"{run}.json.gz", args.base_url and args.base_url.rstrip("/"))
    with tempfile.TemporaryDirectory() as name, serving(recording.answer) as (url, used):
        folder = Path(name)
        output = (args.outputs or folder) / f"{run}.jsonl"
        write_documents(map(run.unlabelled, gold), folder / "in.jsonl")
        words = ["resolve", folder / "in.jsonl", "--output", output, "--model", args.model, "--llm", args.llm]
        words += ["--base-url", url, "--cache-dir", folder, "--concurrency", 64, "--timeout", PATIENCE, "--quiet"]
        with patch("cdecr_hf.cli.resolve.resolver_from", recording.resolver):
            status = cli.main([str(word) for word in words + run.options(args.data, folder)])
        if used["missing"] or status > 1:
            raise SystemExit(f"{run}: the command failed, or its prompts are no longer those that were recorded")
        reviewed = list(read_documents(output))
    if args.base_url:
        recording.save()
    local = list(map(_resolved, map(run.unlabelled, gold), recording.content["local"]))
    responses = local, reviewed, list(map(_leftovers_alone, reviewed))
    scores = [f"{100 * score_documents(gold, response).conll_f1:.1f}" for response in responses]
    counts = [f"{used[name]:,}" for name in ("requests", "input", "output")]
    return f"| {' | '.join([str(run), *scores, *counts, str(status)])} |"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("runs", nargs="*", type=Run.named, metavar="RUN")
    add("--base-url", metavar="URL", help="the server to record; its key, if any, is in CDECR_BENCHMARK_KEY")
    add("--llm", default="recorded", metavar="MODEL")
    add("--model", default="fast", help="the local model, when recording")
    add("--data", type=Path, default=Path(os.environ.get("CDECR_DATA", "../shared/data")))
    add("--answers", type=Path, default=HERE / "answers", metavar="DIR", help="where the recordings are")
    add("--outputs", type=Path, metavar="DIR", help="keep each run's reviewed documents in this folder")
    args = parser.parse_args(argv)
    if args.base_url and not args.runs:
        parser.error("name the runs to record")
    if args.outputs:
        args.outputs.mkdir(parents=True, exist_ok=True)
    recorded = [Run.named(path.name.removesuffix(".json.gz")) for path in sorted(args.answers.glob("*.json.gz"))]
    print("CoNLL F1. Tokens are characters / 4.\n")
    print("| run | local | reviewed | leftovers alone | requests | input tokens | output tokens | exit status |")
    for run in args.runs or recorded:
        print(measure(run, args), flush=True)


if __name__ == "__main__":
    main()
