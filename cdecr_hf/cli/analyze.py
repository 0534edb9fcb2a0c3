"""`cdecr analyze`: wrong and missed links, with examples."""

import argparse
import json

from cdecr_hf.cli.score import add_file_arguments, read_files
from cdecr_hf.documents import InputError
from cdecr_hf.documents.errors import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--examples", type=int, default=5, metavar="N", help="examples of each kind (default: 5)")


def run(args: argparse.Namespace) -> int:
    from cdecr_hf.scoring import analyze

    if args.examples < 0:
        raise InputError(f"--examples is {args.examples}; it must be 0 or more")
    key, response, block_rule = read_files(args)
    analysis = analyze(key, response, examples=args.examples)
    if args.json:
        print(json.dumps(analysis.to_dict() | ({"cluster_numbers": block_rule} if block_rule else {})))
        return 0
    if block_rule:
        print(f"Cluster numbers hold {block_rule}.")

    kinds = [
        ("FPA", analysis.fpa, "wrong links within an event type"),
        ("FPT", analysis.fpt, "wrong links across event types"),
        ("FN", analysis.fn, "missed links"),
    ]
    for name, errors, meaning in kinds:
        print(f"{name:4}{errors.count:>10,}  {meaning}")
    print(f"Event types in the key: {analysis.types:,}")
    if analysis.missed_mentions or analysis.spurious_mentions:
        print(f"Mentions left out: {analysis.missed_mentions:,} missed, {analysis.spurious_mentions:,} spurious")
    for name, errors, _ in kinds:
        for example in errors.examples:
            print(f"\n{name}: {example.links:,} in one cluster, such as")
            for passage in (example.first, example.second):
                line = f"{passage.document}: {passage.before}[{passage.text}]{passage.after}"
                print("  " + printable(" ".join(line.split())))
    return 0
