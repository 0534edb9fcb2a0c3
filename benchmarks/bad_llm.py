"""A bad LLM does no worse than none: a review by a model far too small for it, behind `transformers serve`.

pip install -c constraints.txt "transformers[serving]"
python -m benchmarks.bad_llm [--llm MODEL] [--max-tokens 48]
"""

import argparse
import re
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from cdecr_hf.documents import read_documents

HOST = "127.0.0.1"
ARTICLES = sorted((Path(__file__).parents[1] / "examples/articles").glob("quake-*.txt"))[:3]
FAILED = re.compile(r"Requests that left the local result: (\d+)")


@contextmanager
def serving(model: str) -> Iterator[str]:
    """The address of a server on this computer, once it answers."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    options = ["--host", HOST, "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([program, "serve", model, *options], stdout=subprocess.DEVNULL) as server:
        try:
            while not is_healthy(port):
                if server.poll() is not None:
                    raise RuntimeError("`transformers serve` stopped; is its extra `serving` installed?")
                time.sleep(1)
            yield f"http://{HOST}:{port}/v1"
        finally:
            server.terminate()


def is_healthy(port: int) -> bool:
    with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def resolve(output: Path, *options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "cdecr_hf", "resolve", *map(str, ARTICLES), "--output", str(output), *options]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if not output.exists():
        raise RuntimeError(done.stderr)
    return done


def clusters(path: Path) -> set[frozenset[tuple[str, str]]]:
    """A file's clusters, whatever their names."""
    members = defaultdict(set)
    for document in read_documents(path):
        for mention in document.title_mentions + (document.mentions or ()):
            members[mention.cluster].add((document.id, mention.id))
    return set(map(frozenset, members.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--llm", default="HuggingFaceTB/SmolLM2-135M-Instruct", metavar="MODEL")
    parser.add_argument("--max-tokens", default="48", metavar="N")
    args = parser.parse_args()
    with TemporaryDirectory() as folder, serving(args.llm) as url:
        local, reviewed = Path(folder, "local.jsonl"), Path(folder, "reviewed.jsonl")
        resolve(local)
        llm = "--llm", args.llm, "--base-url", url, "--max-tokens", args.max_tokens, "--cache-dir", folder
        done = resolve(reviewed, *llm)
        expected, found = clusters(local), clusters(reviewed)
    print(*(line for line in done.stderr.splitlines() if line.startswith(("Reviewed", "Requests"))), sep="\n")
    print(f"The clusters equal the local run's {len(expected)}: {'yes' if found == expected else 'no'}")
    print(f"Failed requests: {sum(map(int, FAILED.findall(done.stderr)))}")
    print(f"Exit status: {done.returncode}")


if __name__ == "__main__":
    main()
