"""The arguments that name input documents, shared by the commands that read them."""

import argparse
from collections.abc import Iterator

from cdecr_hf.documents import Document, read_documents


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders of documents")


def read_inputs(args: argparse.Namespace) -> Iterator[Document]:
    return read_documents(*args.inputs)
