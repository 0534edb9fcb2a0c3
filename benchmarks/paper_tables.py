"""Train a grid of corpus, summary kind and seed, keep the test predictions, and make the paper's tables from them.

    accelerate launch benchmarks/paper_tables.py --corpora ecb_plus --kinds none summarized --bf16

Started again, it goes on. Other flags go to training, as in train_cdecr.py; the recipe is `paper` by default.
"""

import argparse
import gc
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

if not __package__:
    sys.path[0] = str(Path(__file__).parents[1])

from benchmarks.paper_baselines import LENGTH_STEP, LONGEST, LemmaBaseline, summary_lengths
from cdecr_hf.cli.model import processes
from cdecr_hf.corpora import load_split
from cdecr_hf.corpora.configs import CORPORA, SUMMARY_KINDS
from cdecr_hf.documents import Document, InputError, atomic_path, read_documents, write_documents
from cdecr_hf.models.model_card import METRICS
from cdecr_hf.models.shards import wait_for_everyone
from cdecr_hf.scoring import analyze, paired_test, score_documents
from cdecr_hf.training import RunArguments, parse_arguments, train
from cdecr_hf.training.evaluation import load_resolver, predict

BASELINE = "none"
Loader = Callable[[str, str], list[Document]]
"""A config and a split to its documents."""


def config_of(corpus: str, kind: str) -> str:
    return corpus if kind == BASELINE else f"{corpus}_{kind}"


def predictions_file(grid: argparse.Namespace, config: str, seed: int) -> Path:
    return grid.output / "predictions" / f"{config}.{seed}.jsonl.gz"


def run_grid(grid: argparse.Namespace, run: RunArguments, flags: dict[str, Any], load: Loader) -> None:
    configs = [config_of(*cell) for cell in product(grid.corpora, grid.kinds)]
    keys = {config: load(config, "test") for config in configs}
    # Seeds come last, so that a grid that is stopped early has something in every row.
    for seed, config in product(grid.seeds, configs):
        own = flags | {"seed": seed, "output_dir": str(grid.output / "runs" / f"{config}.{seed}")}
        # A finished run returns at once, or refuses if it had other settings: no table mixes two experiments.
        folder, file = train(replace(run, dataset=[config]), own), predictions_file(grid, config, seed)
        if not file.exists() or file.stat().st_mtime < (folder / "results.json").stat().st_mtime:
            predicted = predict(load_resolver(str(folder), own), keys[config], own)
            if processes()[0] == 0:
                write_documents(predicted, file)
            wait_for_everyone()
        gc.collect()


def tables(grid: argparse.Namespace, load: Loader) -> Iterator[str]:
    scores: dict[bool, list] = {True: [], False: []}
    significance, errors, lengths, settings = [], [], [], []
    for corpus in grid.corpora:
        key, lemma = load(corpus, "test"), LemmaBaseline.chosen_on(load(corpus, "train"), load(corpus, "validation"))
        settings.append([corpus, lemma.words, lemma.similarity])
        runs = {kind: _predictions(grid, config_of(corpus, kind)) for kind in grid.kinds}
        systems = {"lemma baseline": {0: lemma(key)}} | {f"summaries: {k}": found for k, found in runs.items() if found}
        for name, responses in systems.items():
            row = [corpus, name, len(responses)]
            for singletons, rows in scores.items():
                rows.append(row + _mean_scores(key, responses.values(), singletons))
            counts = [analyze(key, response, examples=0) for response in responses.values()]
            errors.append(row + [f"{np.mean([getattr(c, k).count for c in counts]):.0f}" for k in ("fpa", "fpt", "fn")])
        for kind in (kind for kind in grid.kinds if kind != BASELINE):
            for seed in sorted(runs[kind].keys() & runs.get(BASELINE, {}).keys()):
                test = paired_test(key, runs[kind][seed], runs[BASELINE][seed])
                gain = f"{100 * test.difference:+.1f}"
                significance.append([corpus, kind, seed, gain, f"{test.p_value:.4f}", test.groups])
            words, shares = summary_lengths(load(config_of(corpus, kind), "test"))
            lengths.append([corpus, kind, f"{words:.1f}", *("" if x is None else f"{x:.0%}" for x in shares)])

    system = ["corpus", "system", "runs"]
    figures = [*(f"{metric} {side}" for metric in METRICS.values() for side in ("R", "P", "F1")), "CoNLL F1", "±"]
    steps = [*(f"{n}–{n + LENGTH_STEP - 1}" for n in range(0, LONGEST, LENGTH_STEP)), f"{LONGEST}+"]
    for title, head, rows in (
        ("Test scores, the mean over seeds (Tables 2 and 5, Figures 2 and 3)", system + figures, scores[True]),
        ("The same without singletons (Table 13)", system + figures, scores[False]),
        (
            "Paired test against no summaries",
            ["corpus", "summaries", "seed", "CoNLL gain", "p", "groups"],
            significance,
        ),
        ("Wrong and missed links (Tables 3 and 6, Figure 4)", [*system, "FPA", "FPT", "FN"], errors),
        ("Summary length by the document's words (Figure 5)", ["corpus", "summaries", "words", *steps], lengths),
        ("The lemma baseline's settings, chosen on validation", ["corpus", "stems of", "similarity"], settings),
    ):
        if rows:
            lines = (f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rows))
            yield "\n".join([f"## {title}", "", *lines, ""])


def _predictions(grid: argparse.Namespace, config: str) -> dict[int, list[Document]]:
    files = {seed: predictions_file(grid, config, seed) for seed in grid.seeds}
    return {seed: list(read_documents(file)) for seed, file in files.items() if file.exists()}


def _mean_scores(key: list[Document], responses: Iterable[list[Document]], singletons: bool) -> list[str]:
    """Each metric's means, and the standard deviation of CoNLL F1."""
    scores = [score_documents(key, response, singletons=singletons).to_dict() for response in responses]
    rows = 100 * np.array([[*(x for metric in METRICS for x in s[metric].values()), s["conll_f1"]] for s in scores])
    return [*(f"{mean:.1f}" for mean in rows.mean(0)), f"{rows[:, -1].std(ddof=1):.1f}" if len(rows) > 1 else ""]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    add = parser.add_argument
    add("--corpora", nargs="+", default=CORPORA, metavar="NAME", help="(default: %(default)s)")
    add("--kinds", nargs="+", default=(BASELINE, *SUMMARY_KINDS), metavar="KIND", help="(default: %(default)s)")
    add("--seeds", nargs="+", type=int, default=(1, 2, 3), metavar="N", help="(default: %(default)s)")
    add("--output", type=Path, default=Path("runs/paper-tables"), metavar="DIR", help="(default: %(default)s)")
    add("--tables-only", action="store_true", help="train nothing: use the predictions that there are")
    grid, rest = parser.parse_known_args(argv)
    run, flags = parse_arguments(["--recipe", "paper", *rest])
    if run.dataset or run.train_file or run.validation_file or run.adapter_dir or {"seed", "output_dir"} & set(flags):
        parser.error("the grid chooses each run's data, seed and folders: give --corpora, --kinds, --seeds, --output")
    is_main = processes()[0] == 0
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cdecr_hf").setLevel(logging.INFO if is_main else logging.ERROR)
    load = cache(lambda config, split: load_split(config, split, folder=run.dataset_dir, sources=run.source))
    try:
        if not grid.tables_only:
            run_grid(grid, run, flags, load)
        if is_main:
            text = "\n".join(tables(grid, load))
            with atomic_path(grid.output / "tables.md") as scratch:
                scratch.write_text(text, "utf-8")
            print(text)
    except (InputError, OSError) as error:
        print(f"paper_tables.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
