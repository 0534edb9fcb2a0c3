import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "cdecr_hf"
LAYERS = [
    ["language"],
    ["documents"],
    ["hub"],
    ["scoring", "corpora", "llm", "models"],
    ["summarize", "linking"],
    ["stories"],
    ["review"],
    ["resolve"],
    ["training", "report"],
    ["cli"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way():
    files = list(PACKAGE.glob("*/**/*.py"))
    assert {path.relative_to(PACKAGE).parts[0] for path in files} <= set(LEVEL)
    for path in files:
        own = path.relative_to(PACKAGE).parts[0]
        for other in {name.split(".")[1] for name in imported(path) if name.startswith("cdecr_hf.")} - {own}:
            assert LEVEL[other] < LEVEL[own], f"{path} imports {other}"


@pytest.mark.parametrize("command", [[], ["resolve"], ["score"], ["report"], ["summarize"], ["data"], ["store"]])
def test_help_imports_no_torch(command):
    run = [sys.executable, "-X", "importtime", "-m", "cdecr_hf", *command, "--help"]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    modules = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "cdecr_hf.cli" in modules and "torch" not in modules
