"""The arguments that name input documents, shared by the commands that read them."""

import argparse
from collections.abc import Iterator

from cdecr_hf.documents import Document, InputError, ReadOptions, read_documents
from cdecr_hf.documents.atomic import same_file
from cdecr_hf.documents.files import INPUT_FORMATS
from cdecr_hf.documents.writing import holds_documents


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a folder of .txt or .md files; a .jsonl, .json, .csv, .tsv, .parquet or .txt file; - for standard input",
    )
    add = parser.add_argument_group("input options").add_argument
    add("--text-column", metavar="NAME", help="the column or field with the text (default: text, body, content, ...)")
    for field in ("id", "date", "title"):
        add(f"--{field}-column", metavar="NAME", help=f"the same for the {field}; '' for none")
    add("--date-format", metavar="FORMAT", help="how dates are spelled, where that is ambiguous: %%d/%%m/%%Y, say")
    add("--encoding", default="utf-8", help="the encoding of the files (default: utf-8)")
    add("--input-format", choices=INPUT_FORMATS, help="the format, where no ending tells (standard input: jsonl)")
    add("--skip-bad", metavar="FILE", help="write refused records to FILE, with the reasons, and go on")


def read_inputs(args: argparse.Namespace) -> Iterator[Document]:
    """Stream the documents that the arguments name, having checked that `args.output` will not destroy them."""
    output = getattr(args, "output", None)
    if output and any(same_file(output, path) for path in args.inputs) and not holds_documents(output):
        raise InputError(f"{output} is also an input, and the output would replace its articles; name another file")
    if output and args.skip_bad and same_file(output, args.skip_bad):
        raise InputError("--skip-bad and --output must be different files")
    options = {name: getattr(args, name) for name in ReadOptions.__annotations__}
    return read_documents(*args.inputs, encoding=args.encoding, input_format=args.input_format, **options)
