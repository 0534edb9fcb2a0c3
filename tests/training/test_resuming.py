import json
import logging
import os
import subprocess
import sys

import pytest

from tests.training.runs import ENVIRONMENT, distance, evaluations, results

# The retriever's epoch is 4 steps, so it is killed within an epoch and just after one.
KILLS = {
    "encoder": ("fast", 3, "checkpoint-3"),
    "linker": ("fast", 3, "checkpoint-3"),
    "retriever": ("paper", 7, "checkpoint-6"),
    "cross_encoder": ("paper", 5, "checkpoint-3"),
}
FLAGS = ["--max_steps", 8, "--save_steps", 3, "--save_total_limit", 9, "--learning_rate", 1e-3]


@pytest.fixture(scope="module")
def killed(command, tmp_path_factory):
    folders = {stage: tmp_path_factory.mktemp(stage) for stage in KILLS}
    runs = [(command(r, *FLAGS, "--output_dir", folders[s]), s, step) for s, (r, step, _) in KILLS.items()]
    subprocess.run(
        [sys.executable, "-m", "tests.training.killed", json.dumps(runs)], env=os.environ | ENVIRONMENT, check=True
    )
    return folders


@pytest.mark.parametrize("stage", KILLS)
def test_a_killed_run_goes_on_to_the_same_weights(stage, killed, run, trained, caplog):
    folder, (recipe, _, checkpoint), flags = killed[stage], KILLS[stage], []
    whole = trained(recipe, *FLAGS)
    assert not (folder / "results.json").exists()
    (half_written := folder / "stages" / stage / "checkpoint-8").mkdir()
    (half_written / "model.safetensors").write_bytes(b"cut")
    if stage == "retriever":
        flags = ["--resume_from_checkpoint", "true"]

    with caplog.at_level(logging.INFO, "cdecr_hf"):
        caplog.clear()
        run(recipe, *FLAGS, *flags, "--output_dir", folder)
    assert f"Stage {stage}, from {checkpoint}" in caplog.messages
    assert ("done already" in caplog.text) == (stage in ("linker", "cross_encoder"))
    assert distance(folder, whole) < 1e-3
    assert evaluations(folder, stage) == pytest.approx(evaluations(whole, stage))
    assert results(folder) == results(whole)
    assert [path.name for path in folder.rglob("*.safetensors")] == ["model.safetensors"]


def test_a_run_goes_on_from_the_checkpoint_that_is_named(run, trained, tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("cdecr_hf.training.stage.StageTrainer._finalize_training", None)
        run("paper", *FLAGS, "--output_dir", tmp_path)
    earlier = tmp_path / "stages" / "retriever" / "checkpoint-3"
    with caplog.at_level(logging.INFO, "cdecr_hf"):
        run("paper", *FLAGS, "--output_dir", tmp_path, "--resume_from_checkpoint", earlier)
    assert "Stage retriever, from checkpoint-3" in caplog.messages
    assert distance(tmp_path, trained("paper", *FLAGS)) < 1e-3
