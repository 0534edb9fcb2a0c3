"""MUC, for `evaluate.load("metrics/muc")`."""

from cdecr_hf.scoring.evaluate_modules.muc import Muc

__all__ = ["Muc"]
