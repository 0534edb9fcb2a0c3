"""B³, for `evaluate.load("metrics/b_cubed")`."""

from cdecr_hf.scoring.evaluate_modules.b_cubed import BCubed

__all__ = ["BCubed"]
