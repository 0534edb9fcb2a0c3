import subprocess
import sys
from pathlib import Path

import pytest

from cdecr_hf.corpora import build, push
from cdecr_hf.documents import InputError
from tests.hub_stand_in import DATASETS_PRELUDE, Repo, hub_stand_in

COMMANDS = """
from cdecr_hf.cli import main

def cdecr(line):
    print(main(["data", *line.split(), "--quiet"]))

for source in ("old", "new"):
    cdecr(f"build gvc --source {source}")
    cdecr("push news")
    print("loaded", datasets.load_dataset("tester/news", "gvc")["test"][0]["text"])
cdecr("push tester/open")
cdecr("push tester/shared --public")
cdecr("push not/a/name")
"""


def test_a_pushed_dataset_is_private_and_loads_as_last_built(write):
    build(["gvc"], sources=[write("old/gvc.test.jsonl", "Rain")])
    write("new/gvc.test.jsonl", "Snow")
    Path("cdecr/notes.txt").write_text("not for the Hub")
    with hub_stand_in() as hub:
        hub.repos["datasets", "tester/open"] = Repo(private=False)
        command = [sys.executable, "-c", DATASETS_PRELUDE + COMMANDS]
        run = subprocess.run(command, env=hub.env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    lines = run.stdout.splitlines()
    assert [line for line in lines if line.startswith("loaded")] == ["loaded Rain", "loaded Snow"]
    assert [line for line in lines if line.isdigit()] == ["0", "0", "0", "0", "2", "0", "2"]

    news, already_public, shared = (hub.repos["datasets", f"tester/{name}"] for name in ("news", "open", "shared"))
    [parquet] = Path("cdecr/gvc").iterdir()
    assert news.files.keys() == shared.files.keys() == {"README.md", "manifest.json", f"gvc/{parquet.name}"}
    assert (news.private, shared.private) == (True, False)
    assert not any(str(Path.cwd()).encode() in content for content in news.files.values())
    assert already_public.files == {}
    is_public, bad_name = run.stderr.splitlines()
    assert "exists and is public" in is_public
    assert "cannot push to not/a/name" in bad_name


def test_a_folder_without_a_dataset_is_not_pushed():
    with pytest.raises(InputError, match="cdecr data build"):
        push("tester/news", folder=".")


def test_the_stand_in_round_trips_a_models_files():
    code = """
from pathlib import Path
from huggingface_hub import create_repo, snapshot_download, upload_folder

Path("model/part").mkdir(parents=True)
Path("model/README.md").write_text("A model")
Path("model/part/model.safetensors").write_text("weights")
upload_folder(repo_id=create_repo("model").repo_id, folder_path="model")
print(Path(snapshot_download("tester/model"), "part/model.safetensors").read_text())
"""
    with hub_stand_in() as hub:
        assert subprocess.check_output([sys.executable, "-c", code], env=hub.env, text=True) == "weights\n"
    assert list(hub.blobs.values()) == [b"weights"]
