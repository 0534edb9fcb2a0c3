"""`cdecr events`: resolved documents in, one row for each event out."""

import argparse

from cdecr_hf.cli.stories import add_arguments, write
from cdecr_hf.resolve.events.tables import EVENT_COLUMNS

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    return write("events", EVENT_COLUMNS, args)
