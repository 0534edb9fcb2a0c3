"""LEA, for `evaluate.load("metrics/lea")`."""

from cdecr_hf.scoring.evaluate_modules.lea import Lea

__all__ = ["Lea"]
