"""The `cdecr` command: it parses, calls the library and prints.

Each command is a module with `add_arguments(parser)` and `run(args) -> int`. Only the chosen one is imported,
and it imports heavy libraries inside `run`, so that help is instant.
"""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cdecr_hf.documents import InputError

COMMANDS = {
    "resolve": "find the events that articles share",
    "stories": "write a table with one row for each story",
    "events": "write a table with one row for each event",
    "report": "write a browsable HTML report of resolved events",
    "summarize": "have an LLM elaborate each mention",
    "store": "inspect, export and maintain an event store",
    "score": "compare resolved events with gold labels",
    "analyze": "count and show wrong and missed links",
    "data": "build or publish the dataset of labelled corpora",
}


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    log = logging.getLogger("cdecr_hf")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.ERROR if args.quiet else logging.INFO)
    try:
        return args.run(args)
    except BrokenPipeError:
        # The reader (`head`, say) has left; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"cdecr {args.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cdecr", description="Find which passages tell of the same event.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        if argv[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            command.add_argument("--quiet", action="store_true", help="print no progress or messages, only errors")
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser.parse_args(argv)
