"""`cdecr data`: build the dataset folder, or publish it."""

import argparse

from cdecr_hf import corpora
from cdecr_hf.corpora.card import statistics_table
from cdecr_hf.documents import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    build = _add_action(actions, "build", 'write the folder that load_dataset("cdecr", CONFIG) reads')
    build.add_argument(
        "configs", nargs="*", metavar="CONFIG", help=f"{', '.join(corpora.CONFIGS)} (default: all but the last two)"
    )
    build.add_argument(
        "--source",
        action="append",
        default=[],
        metavar="PATH",
        help="a local archive, folder or document file, in place of any download; may be repeated",
    )
    build.add_argument("--name", help="make a config of this name from your own document files")

    push = _add_action(actions, "push", "publish the folder on the Hugging Face Hub, privately by default")
    push.add_argument("repo", metavar="REPO", help="the dataset's name on the Hub")
    push.add_argument("--public", action="store_true", help="let anyone read it")

    for action, option in ((build, "--output"), (push, "--folder")):
        purpose = "the dataset's folder (default: ./%(default)s)"
        action.add_argument(option, dest="folder", default=corpora.DEFAULT_FOLDER, metavar="DIR", help=purpose)


def run(args: argparse.Namespace) -> int:
    if args.quiet:
        import datasets
        import huggingface_hub.utils

        datasets.disable_progress_bars()
        huggingface_hub.utils.disable_progress_bars()

    if args.action == "push":
        print(corpora.push(args.repo, folder=args.folder, private=not args.public))
    elif args.name is None:
        print(statistics_table(corpora.build(args.configs, folder=args.folder, sources=args.source)))
    elif args.configs:
        raise InputError("give either published configs or --name, not both")
    else:
        print(statistics_table(corpora.build_own(args.name, args.source, folder=args.folder)))
    return 0


def _add_action(actions: argparse._SubParsersAction, name: str, purpose: str) -> argparse.ArgumentParser:
    action = actions.add_parser(name, help=purpose, description=purpose)
    # Suppressed, so that it does not undo a --quiet given before the action.
    action.add_argument("--quiet", action="store_true", default=argparse.SUPPRESS, help="print no progress")
    return action
