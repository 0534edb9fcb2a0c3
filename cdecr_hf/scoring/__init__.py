"""Coreference metrics and error analysis. Nothing here imports torch."""

from pathlib import Path

from cdecr_hf.documents import InputError
from cdecr_hf.scoring.alignment import Alignment, align, detection_score, score_documents
from cdecr_hf.scoring.analysis import Analysis, analyze
from cdecr_hf.scoring.files import read_key_and_response
from cdecr_hf.scoring.metrics import Score, Scores, score_labels
from cdecr_hf.scoring.significance import Comparison, paired_test

__all__ = [
    "Alignment",
    "Analysis",
    "Comparison",
    "Score",
    "Scores",
    "align",
    "analyze",
    "detection_score",
    "metric_path",
    "paired_test",
    "read_key_and_response",
    "score_documents",
    "score_labels",
]


def metric_path(name: str) -> str:
    """What `evaluate.load` takes to load one of the metrics from the installed package."""
    scripts = {path.stem: path for path in Path(__file__).with_name("evaluate_modules").glob("[a-z]*.py")}
    if name not in scripts:
        raise InputError(f"there is no metric {name!r}; choose from {', '.join(sorted(scripts))}")
    return str(scripts[name])
