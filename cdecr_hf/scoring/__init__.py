"""Coreference metrics and error analysis. Nothing here imports torch."""

from cdecr_hf.scoring.metrics import Score, Scores, score_labels

__all__ = ["Score", "Scores", "score_labels"]
