"""`cdecr report`: resolved documents in, one HTML file out."""

import argparse
import logging
import sys
from collections.abc import Iterable
from datetime import date

from cdecr_hf.cli.inputs import check_outputs, read_resolved
from cdecr_hf.documents import Document
from cdecr_hf.documents.outputs import REPORT
from cdecr_hf.report import render_report, write_report
from cdecr_hf.report.page import DEFAULT_TITLE

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="RESOLVED", help="documents that `cdecr resolve` wrote")
    add_report_arguments(parser)


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", default="-", metavar="FILE", help="the HTML file (default: standard output)")
    parser.add_argument("--title", default=DEFAULT_TITLE, help="the page's heading (default: %(default)s)")
    parser.add_argument("--top", type=int, metavar="N", help="show only the N largest events, in their stories")
    parser.add_argument("--since", type=_day, metavar="YYYY-MM-DD", help="use only documents of this day or later")
    parser.add_argument(
        "--min-documents", type=int, default=1, metavar="N", help="show only events that are in N or more documents"
    )


def run(args: argparse.Namespace) -> int:
    check_outputs(args, REPORT)
    report(read_resolved(args), args)
    return 0


def report(documents: Iterable[Document], args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in ("title", "top", "since", "min_documents")}
    if args.output == "-":
        sys.stdout.buffer.write(render_report(documents, **options))
    else:
        write_report(documents, args.output, **options)
        logger.info("Wrote %s; open it in a browser.", args.output)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a day written as YYYY-MM-DD") from None
