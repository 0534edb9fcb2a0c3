"""`cdecr score`: MUC, B³, CEAFe, LEA and CoNLL F1."""

import argparse
import json
import logging

from cdecr_hf.documents import Document

log = logging.getLogger(__name__)


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold clusters: document JSONL or CoNLL")
    parser.add_argument("response", metavar="RESPONSE", help="the predicted clusters of the same documents")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--across-blocks", action="store_true", help="a CoNLL cluster number means the same in every block of its file"
    )


def read_files(args: argparse.Namespace) -> tuple[list[Document], list[Document], str | None]:
    """The key, the response and, where it matters, the rule by which their cluster numbers were read."""
    from cdecr_hf.scoring.files import read_key_and_response, recurring_numbers

    key, response = read_key_and_response(args.key, args.response, across_blocks=args.across_blocks)
    if args.across_blocks:
        return key, response, "across blocks"
    if recurring_numbers(key) or recurring_numbers(response):
        return key, response, "within each block, as in the official scorer; --across-blocks joins equal numbers"
    return key, response, None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--no-singletons", action="store_true", help="each side first drops its one-mention clusters")


def run(args: argparse.Namespace) -> int:
    from cdecr_hf.scoring import align

    key, response, block_rule = read_files(args)
    alignment, singleton_rule = align(key, response), "dropped by each side" if args.no_singletons else "kept"
    scores = alignment.scores(singletons=not args.no_singletons)
    rows = {"MUC": scores.muc, "B-cubed": scores.b_cubed, "CEAFe": scores.ceafe, "LEA": scores.lea}
    if not alignment.same_mentions:
        rows = {"Mentions": alignment.detection()} | rows

    if args.json:
        if "Mentions" in rows:
            log.info("Mention detection: %s", json.dumps(rows["Mentions"].to_dict()))
        rules = {"cluster_numbers": block_rule} if block_rule else {}
        print(json.dumps(scores.to_dict() | {"singletons": singleton_rule} | rules))
        return 0
    if block_rule:
        print(f"Cluster numbers hold {block_rule}.")
    print(f"{'':8}{'Recall':>11}{'Precision':>11}{'F1':>11}   (singletons {singleton_rule})")
    for name, score in rows.items():
        print(f"{name:8}{100 * score.recall:11.2f}{100 * score.precision:11.2f}{100 * score.f1:11.2f}")
    print(f"{'CoNLL':30}{100 * scores.conll_f1:11.2f}")
    return 0
