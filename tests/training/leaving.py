"""`python -m cdecr_hf`, which fails if its process group is still there when Python shuts down."""

import atexit
import os
import runpy

from torch import distributed


# Registered first, so it runs last.
@atexit.register
def check():
    if distributed.is_initialized():
        os.write(2, b"the process group was never destroyed\n")
        os._exit(3)


runpy.run_module("cdecr_hf", run_name="__main__")
