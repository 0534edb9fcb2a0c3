"""Train a checkpoint: `accelerate launch train_cdecr.py --recipe fast`. See docs/training.md."""

import json
import logging
import sys
from collections.abc import Sequence

from cdecr_hf.cli.model import processes
from cdecr_hf.documents import InputError
from cdecr_hf.training import evaluate, parse_arguments, train


def main(argv: Sequence[str] | None = None) -> int:
    run, flags = parse_arguments(argv)
    is_main = processes()[0] == 0
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cdecr_hf").setLevel(logging.INFO if is_main else logging.ERROR)
    try:
        if run.evaluate:
            scores = evaluate(run, flags)
            if is_main:
                print(json.dumps(scores, indent=2))
        else:
            train(run, flags)
    except (InputError, OSError) as error:
        print(f"train_cdecr.py: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
