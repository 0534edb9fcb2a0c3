"""`cdecr store`: inspect, export and maintain an event store. `cdecr resolve --store` adds to one."""

import argparse
import json
import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from cdecr_hf.cli.inputs import check_outputs
from cdecr_hf.cli.model import add_model_arguments, resolver_from
from cdecr_hf.cli.report import add_report_arguments, report
from cdecr_hf.documents.errors import printable
from cdecr_hf.documents.outputs import REPORT, RESOLVED

if TYPE_CHECKING:
    from cdecr_hf.resolve.store import EventStore

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, work: Callable, purpose: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=purpose, description=purpose)
        added.add_argument("store", metavar="DIR", help="the store's folder")
        added.add_argument("--quiet", action="store_true", default=argparse.SUPPRESS, help="print only errors")
        added.set_defaults(work=work)
        return added

    add = action("info", _info, "count what the store holds, and name its model").add_argument
    add("--json", action="store_true", help="print one JSON object")

    add = action("export", _export, "write every document with its present event ids").add_argument
    add("--output", metavar="FILE", help="any file that `cdecr resolve` writes (default: standard output)")

    add_report_arguments(action("report", _report, "write the store's events as `cdecr report` does"))

    add = action("remove", _remove, "remove documents and erase their text").add_argument
    add("ids", nargs="+", metavar="ID", help="the documents' ids")

    add = action("event", _event, "print the present id of an event, and then the event").add_argument
    add("id", metavar="ID", help="an event id, which may be one that has been merged away")

    add = action("story", _story, "print the present id of a story, and then the story").add_argument
    add("id", metavar="ID", help="a story id, which may be one that has been merged away")

    relink = action("relink", _relink, "cluster a story or a period again (default: the whole store)")
    add = relink.add_argument
    add("--story", metavar="ID", help="only the documents of this story")
    add("--since", metavar="DAY", help="only those dated this day or later, such as 2024-03-01")
    add("--until", metavar="DAY", help="only those dated this day or earlier")
    add("--window-days", type=int, metavar="N", help="as for `cdecr resolve`")
    add("--changes", type=changes_file, metavar="FILE", help="write the merges and splits as JSON Lines")
    add_model_arguments(relink)

    add_model_arguments(action("reencode", _reencode, "move the store to another model, keeping its event ids"))


def changes_file(name: str) -> str:
    if name == "-":
        raise argparse.ArgumentTypeError("name a file")
    return name


def run(args: argparse.Namespace) -> int:
    from cdecr_hf.resolve.store import EventStore

    store = EventStore(args.store)
    check_outputs(args, REPORT if args.action == "report" else RESOLVED)
    args.work(store, args)
    return 0


def _info(store: "EventStore", args: argparse.Namespace) -> None:
    info = asdict(store.info())
    lines = (printable(f"{name.replace('_', ' ')}: {value}") for name, value in info.items() if value is not None)
    print(json.dumps(info) if args.json else "\n".join(lines))


def _export(store: "EventStore", args: argparse.Namespace) -> None:
    store.export(args.output)


def _report(store: "EventStore", args: argparse.Namespace) -> None:
    report(store.documents(), args)


def _remove(store: "EventStore", args: argparse.Namespace) -> None:
    log.info("Documents removed: %d", store.remove(args.ids))


def _event(store: "EventStore", args: argparse.Namespace) -> None:
    event = store.event(args.id)
    print(f"{event.id}\n{event!r}")


def _story(store: "EventStore", args: argparse.Namespace) -> None:
    story = store.story(args.id)
    print(f"{story.id}\n{story!r}")


def _relink(store: "EventStore", args: argparse.Namespace) -> None:
    from cdecr_hf.resolve.store.results import listing, write_changes

    store.info()  # A wrong folder is refused before the model loads.
    options = {name: getattr(args, name) for name in ("story", "since", "until", "window_days")}
    deliver = partial(write_changes, path=args.changes) if args.changes else None
    changes = store.relink(resolver_from(args), deliver=deliver, progress=not args.quiet, **options)
    log.info("%s", listing(changes))


def _reencode(store: "EventStore", args: argparse.Namespace) -> None:
    store.info()  # A wrong folder is refused before the model loads.
    log.info("Documents re-encoded: %d", store.reencode(resolver_from(args), progress=not args.quiet))
