"""`cdecr summarize`: have an LLM elaborate each mention."""

import argparse
import logging

from cdecr_hf.cli.inputs import add_input_arguments, read_inputs
from cdecr_hf.cli.llm import add_llm_arguments, summarizer_from
from cdecr_hf.cli.model import add_model_arguments, resolver_from
from cdecr_hf.documents import write_documents
from cdecr_hf.documents.errors import printable
from cdecr_hf.documents.outputs import check_gold_is_kept

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--output", metavar="FILE", help="where the documents go (default: standard output)")
    add_model_arguments(parser)
    add_llm_arguments(parser, required=True)


def run(args: argparse.Namespace) -> int:
    summarizer = summarizer_from(args)
    documents = list(read_inputs(args))
    check_gold_is_kept(args.output, {document.id for document in documents})
    if any(document.mentions is None for document in documents):
        documents = resolver_from(args).detect(documents, progress=not args.quiet)
    if args.dry_run:
        print(summarizer.estimate(documents, show=None if args.quiet else _show))
        return 0
    result = summarizer.summarize(documents, progress=not args.quiet)
    write_documents(result.documents, args.output)
    log.log(logging.ERROR if result.failed else logging.INFO, "%s", result)
    return 1 if result.failed else 0


def _show(prompt: str) -> None:
    print(*map(printable, prompt.rstrip().splitlines()), "", "-" * 40, sep="\n")
