"""`cdecr score`: MUC, B³, CEAFe, LEA and CoNLL F1."""

import argparse
import json
import logging

log = logging.getLogger(__name__)


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold clusters: document JSONL or CoNLL")
    parser.add_argument("response", metavar="RESPONSE", help="the predicted clusters of the same documents")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--no-singletons", action="store_true", help="each side first drops its one-mention clusters")


def run(args: argparse.Namespace) -> int:
    from cdecr_hf.scoring import align, read_key_and_response

    alignment = align(*read_key_and_response(args.key, args.response))
    scores = alignment.scores(singletons=not args.no_singletons)
    rows = {"MUC": scores.muc, "B-cubed": scores.b_cubed, "CEAFe": scores.ceafe, "LEA": scores.lea}
    if not alignment.same_mentions:
        rows = {"Mentions": alignment.detection()} | rows

    if args.json:
        if "Mentions" in rows:
            log.info("Mention detection: %s", json.dumps(rows["Mentions"].to_dict()))
        print(json.dumps(scores.to_dict()))
        return 0
    print(f"{'':8}{'Recall':>11}{'Precision':>11}{'F1':>11}")
    for name, score in rows.items():
        print(f"{name:8}{100 * score.recall:11.2f}{100 * score.precision:11.2f}{100 * score.f1:11.2f}")
    print(f"{'CoNLL':30}{100 * scores.conll_f1:11.2f}")
    return 0
