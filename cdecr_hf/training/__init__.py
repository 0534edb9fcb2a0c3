"""Training: recipes, their stages, and the run that ties them together."""

from cdecr_hf.training.arguments import RunArguments, parse_arguments
from cdecr_hf.training.evaluation import evaluate
from cdecr_hf.training.run import train

__all__ = ["RunArguments", "evaluate", "parse_arguments", "train"]
