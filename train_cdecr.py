"""Train a checkpoint: `accelerate launch train_cdecr.py --recipe fast`. See docs/training.md."""

import logging
import sys

from cdecr_hf.documents import InputError
from cdecr_hf.training import parse_arguments, train


def main() -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cdecr_hf").setLevel(logging.INFO)
    try:
        train(*parse_arguments())
    except (InputError, OSError) as error:
        print(f"train_cdecr.py: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
