"""Clocks and memory gauges for the benchmarks."""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Check = Callable[..., Iterator[str]]


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*works: Callable[[], Any], rounds: int = 3) -> list[float]:
    """The best time of each, taken in turns."""
    return [min(times) for times in zip(*([seconds(work) for work in works] for _ in range(rounds)), strict=True)]


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def cdecr(*words: Any) -> list:
    """The words that make `command` run cdecr."""
    return ["-m", "cdecr_hf", *words, "--quiet"]


def command(*words: Any, folder: Path | None = None) -> tuple[float, float]:
    """Seconds and peak gigabytes of a Python process. It imports the package in `folder`, or else this one."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def run_checks(
    description: str | None, checks: Mapping[str, Check], only_named: Container[str] = (), **options: str
) -> None:
    """Run the checks that the command line names, each in a process of its own, so that its peak memory is its own.

    `options` are further flags, with their defaults, that every check takes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"{', '.join(checks)} (default: all)")
    parser.add_argument("--data", type=Path, default=Path(os.environ.get("CDECR_DATA", "../shared/data")))
    for option, default in options.items():
        parser.add_argument(f"--{option}", default=default)
    args = parser.parse_args()
    if unknown := set(args.checks) - set(checks):
        parser.error(f"there is no check {min(unknown)!r}")
    for name in args.checks or [name for name in checks if name not in only_named]:
        print(f"## {name}", flush=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(
                _print, partial(checks[name], **{option: getattr(args, option) for option in options}), args.data
            ).result()


def _print(check: Callable[[Path], Iterable[str]], data: Path) -> None:
    for line in check(data):
        print(line, flush=True)
