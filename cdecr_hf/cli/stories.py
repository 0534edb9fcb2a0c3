"""`cdecr stories`: resolved documents in, one row for each story out."""

import argparse
import logging
from collections.abc import Iterable

from cdecr_hf.cli.inputs import check_outputs, read_resolved
from cdecr_hf.documents.outputs import table
from cdecr_hf.documents.writing import write_table
from cdecr_hf.resolve.events import Result
from cdecr_hf.resolve.events.result import check_resolved
from cdecr_hf.resolve.events.tables import STORY_COLUMNS

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="RESOLVED", help="documents that `cdecr resolve` wrote")
    add("--output", metavar="FILE", help=".csv, .tsv, .parquet, .json or .jsonl (default: standard output)")


def run(args: argparse.Namespace) -> int:
    return write("stories", STORY_COLUMNS, args)


def write(name: str, columns: Iterable[str], args: argparse.Namespace) -> int:
    check_outputs(args, table(columns))
    documents = list(read_resolved(args))
    check_resolved(documents)
    write_table(*Result(documents).table(name), args.output)
    if args.output:
        log.info("Wrote the %s to %s.", name, args.output)
    return 0
