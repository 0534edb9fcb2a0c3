"""CEAFe, for `evaluate.load("metrics/ceafe")`."""

from cdecr_hf.scoring.evaluate_modules.ceafe import Ceafe

__all__ = ["Ceafe"]
