"""The arguments that name input documents, shared by the commands that read them."""

import argparse
from collections.abc import Iterator
from itertools import combinations

from cdecr_hf.documents import Document, InputError, ReadOptions, read_documents
from cdecr_hf.documents.atomic import same_file
from cdecr_hf.documents.errors import advising
from cdecr_hf.documents.files import INPUT_FORMATS
from cdecr_hf.documents.outputs import CHANGES, DOCUMENTS, REFUSED, Kind, check_output, lossy_replacement

# The other options that name a file which a command reads.
_READ = ("llm_examples", "llm_guidelines")


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a .jsonl, .json, .csv, .tsv, .parquet or .txt file; a folder of .txt, .md or .json; - for standard input",
    )
    add = parser.add_argument_group("input options").add_argument
    add(
        "--text-column",
        metavar="NAME",
        help="the column, field or dotted.path with the text (default: text, body, content, ...)",
    )
    for field in ("id", "date", "title"):
        add(f"--{field}-column", metavar="NAME", help=f"the same for the {field}; '' for none")
    add("--source-column", metavar="NAME", help="the same for the outlet")
    add("--url-column", metavar="NAME", help="the same for the address")
    add("--date-format", metavar="FORMAT", help="how dates are spelled, where that is ambiguous: %%d/%%m/%%Y, say")
    add("--encoding", default="utf-8", help="the encoding of those files that are not UTF-8, such as cp1252")
    add("--input-format", choices=INPUT_FORMATS, help="the format, where no ending tells (standard input: jsonl)")
    add("--skip-bad", metavar="FILE", help="write refused records to FILE, with the reasons, and go on")


def read_inputs(args: argparse.Namespace, kind: Kind = DOCUMENTS) -> Iterator[Document]:
    """Stream the documents that the arguments name, after `check_outputs`."""
    check_outputs(args, kind)
    options = {name: getattr(args, name) for name in ReadOptions.__annotations__}
    return read_documents(*args.inputs, encoding=args.encoding, input_format=args.input_format, **options)


def read_resolved(args: argparse.Namespace) -> Iterator[Document]:
    """Stream the documents of a command that takes resolved ones, and so has no input options."""
    with advising("give the JSON Lines or JSON that `cdecr resolve` wrote"):
        yield from read_documents(*args.inputs)


def check_outputs(args: argparse.Namespace, kind: Kind) -> None:
    """Refuse a command whose --output (a file of `kind`), --skip-bad or --changes would destroy anything."""
    given = {name: value for name, value in vars(args).items() if value not in (None, "-")}
    kinds = {"output": kind, "skip_bad": REFUSED, "changes": CHANGES}
    paths = {name: given[name] for name in kinds if name in given}
    inputs = given.get("inputs", [])
    # No output holds what is only consulted, nor the records that an input loses to --skip-bad.
    irreplaceable = [given[name] for name in _READ if name in given] + (inputs if "skip_bad" in paths else [])
    for first, second in combinations(paths, 2):
        if same_file(paths[first], paths[second]):
            raise InputError(f"--{first} and --{second} must be different files".replace("_", "-"))
    for name, path in paths.items():
        if any(same_file(path, other) for other in irreplaceable):
            raise lossy_replacement(path)
        check_output(path, kinds[name], inputs, given.get("store"))
