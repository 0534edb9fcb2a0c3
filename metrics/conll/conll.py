"""CoNLL F1, for `evaluate.load("metrics/conll")`."""

from cdecr_hf.scoring.evaluate_modules.conll import Conll

__all__ = ["Conll"]
