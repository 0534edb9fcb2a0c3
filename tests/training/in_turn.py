"""Run train_cdecr.py on each command line of a JSON list, paying for the imports once."""

import json
import sys

import train_cdecr

for argv in json.loads(sys.argv[1]):
    assert train_cdecr.main(argv) == 0
