"""`cdecr resolve`: find the events that articles share."""

import argparse
import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from cdecr_hf.cli.inputs import add_input_arguments, read_inputs
from cdecr_hf.cli.llm import add_llm_arguments, add_review_arguments, llm_from
from cdecr_hf.cli.model import add_model_arguments, processes, resolver_from
from cdecr_hf.cli.store import changes_file
from cdecr_hf.documents import Document, InputError, as_documents
from cdecr_hf.documents.outputs import RESOLVED
from cdecr_hf.documents.spool import Spool
from cdecr_hf.linking.window import check_window
from cdecr_hf.resolve.events.passages import Article
from cdecr_hf.resolve.events.result import save, summary
from cdecr_hf.resolve.events.tally import Tally
from cdecr_hf.resolve.reviewing import estimate_review, review_for
from cdecr_hf.resolve.summarizing import estimate_summaries, summarize_for
from cdecr_hf.review import Reviewer
from cdecr_hf.summarize import Summarizer

if TYPE_CHECKING:
    from cdecr_hf.resolve.resolver import Resolver

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--output", metavar="FILE", help=".jsonl, .json, .csv, .tsv, .parquet or .conll (default: standard output)")
    add("--no-summaries", action="store_true", help="do not read the summaries that mentions have")
    add("--window-days", type=int, metavar="N", help="look for a document's events at most N days before its date")
    add_model_arguments(parser)
    add_llm_arguments(parser, required=False)
    add_review_arguments(parser)
    add = parser.add_argument_group("event store").add_argument
    add("--store", metavar="DIR", help="add the documents to the events kept in this folder, which is made if need be")
    add("--replace", action="store_true", help="let a document replace a different stored one that has its id")
    add("--changes", type=changes_file, metavar="FILE", help="write new stories, developments, duplicates and merges")


def run(args: argparse.Namespace) -> int:
    (reviewer, summarizer), (rank, size) = llm_from(args), processes()
    if summarizer and args.no_summaries:
        raise InputError("--no-summaries would ignore what --llm writes; give one of them")
    if size > 1 and (args.llm or "-" in args.inputs):
        raise InputError("several processes cannot share --llm or standard input; write the documents to a file first")
    if args.store is None and (args.replace or args.changes):
        raise InputError("--replace and --changes need --store DIR")
    if size > 1 and args.store is not None:
        raise InputError("several processes cannot share --store; run this without `accelerate launch`")
    check_window(args.window_days)
    # Bad input is refused before the model loads; but only the model knows all the records that are to be skipped.
    stream, load = read_inputs(args, RESOLVED), cache(partial(resolver_from, args))
    stream = as_documents(stream, check=load().check if args.skip_bad else None)
    if args.store is not None:
        return _add_to_store(stream, load, reviewer, summarizer, args)
    documents: Sequence[Document] = Spool(stream)
    resolver, progress = load(), not args.quiet and rank == 0
    if args.dry_run:
        return _estimate(documents, resolver, reviewer, summarizer, args)
    failed = 0
    if summarizer:
        summarized = summarize_for(resolver, summarizer, documents, args.llm_budget, progress=progress)
        documents, failed = summarized.documents, summarized.failed
    resolved: Iterable[Document]
    if reviewer:
        reviewed = review_for(resolver, reviewer, documents, progress=progress, **_linking_options(args))
        resolved, failed = reviewed.documents, reviewed.failed
    else:
        resolved = resolver.label(documents, progress=progress, **_linking_options(args))
    if rank == 0:
        _write(resolved, args)
    return 1 if failed else 0


def _linking_options(args: argparse.Namespace) -> dict[str, Any]:
    return {"summaries": not args.no_summaries, "window_days": args.window_days}


def _estimate(
    documents: Sequence[Document],
    resolver: "Resolver",
    reviewer: Reviewer | None,
    summarizer: Summarizer | None,
    args: argparse.Namespace,
) -> int:
    if reviewer:
        print(estimate_review(resolver, reviewer, documents, progress=not args.quiet, **_linking_options(args)))
    if summarizer:
        print(estimate_summaries(resolver, summarizer, documents, args.llm_budget, progress=not args.quiet))
    return 0


def _add_to_store(
    stream: Iterable[Document],
    load: Callable[[], "Resolver"],
    reviewer: Reviewer | None,
    summarizer: Summarizer | None,
    args: argparse.Namespace,
) -> int:
    from cdecr_hf.resolve.store import Addition, EventStore, write_changes

    # What the store would refuse is refused before the model loads, and before an LLM is paid.
    store, failed = EventStore(args.store), 0
    documents = Spool(store.admitted(stream) if args.skip_bad and not args.replace else stream)
    unknown = store.unknown(documents, replace=args.replace)
    resolver = load()
    options = _linking_options(args)
    options.update(replace=args.replace, reviewer=reviewer, progress=not args.quiet)
    if args.dry_run and reviewer:
        print(store.estimate(documents, resolver, **options))
        return 0
    if args.dry_run:
        return _estimate(Spool(documents[position] for position in unknown), resolver, None, summarizer, args)
    if summarizer and unknown:
        store.check_model(resolver)
        new = [documents[position] for position in unknown]
        summarized = summarize_for(resolver, summarizer, new, args.llm_budget, progress=not args.quiet)
        done, failed = dict(zip(unknown, summarized.documents, strict=True)), summarized.failed
        documents = Spool(done.get(position, document) for position, document in enumerate(documents))

    def deliver(addition: Addition) -> None:
        if args.changes:
            write_changes(addition.changes, args.changes)
        save(addition.documents, args.output)
        if not args.quiet:
            log.info("%s\n%s", Tally(map(Article, addition.documents)), addition)

    addition = store.add(documents, resolver, deliver=deliver, **options)
    return 1 if failed or addition.failed else 0


def _write(resolved: Iterable[Document], args: argparse.Namespace) -> None:
    documents = Spool(resolved)
    save(documents, args.output)
    if not args.quiet:
        log.info("%s", summary(documents))
