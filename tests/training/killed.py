"""Start each run of a JSON list in a process of its own, and kill it at a step of a stage."""

import json
import os
import signal
import sys
from pathlib import Path

import train_cdecr
from cdecr_hf.training.stage import StageTrainer

for argv, stage, step in json.loads(sys.argv[1]):
    if not (child := os.fork()):

        def training_step(self, *args, place=(stage, step)):
            if (Path(self.args.output_dir).name, self.state.global_step) == place:
                os.kill(os.getpid(), signal.SIGKILL)
            return super(StageTrainer, self).training_step(*args)

        StageTrainer.training_step = training_step
        os._exit(train_cdecr.main(argv))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
