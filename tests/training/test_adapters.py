import pytest
import torch
from safetensors.torch import load_file

from cdecr_hf import InputError
from cdecr_hf.models import CdecrModel
from tests.training.runs import weights


def ranks(adapter, part):
    stored = load_file(adapter / "adapter.safetensors")
    assert all(key.endswith((".up", ".down")) for key in stored if "backbone" in key)
    return {len(value) for key, value in stored.items() if key.startswith(part) and key.endswith(".down")}


def assert_same_weights(adapter, folder):
    torch.testing.assert_close(CdecrModel.from_pretrained(adapter).state_dict(), weights(folder), atol=1e-4, rtol=1e-3)


def test_an_adapter_holds_what_was_trained_and_can_be_trained_on(run, trained, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    run("cascade", "--output_dir", trained("cascade"), "--adapter_dir", first)
    assert_same_weights(first, trained("cascade"))
    assert (max(ranks(first, "encoder")), max(ranks(first, "cross_encoder"))) == (4, 4)

    further = run("fast", "--start_from", first, "--adapter_dir", second, "--seed", 1)
    assert_same_weights(second, further)
    assert max(ranks(second, "encoder")) == 8


def test_an_adapter_never_replaces_a_checkpoint(run, trained, tmp_path):
    with pytest.raises(InputError, match="something other than an adapter"):
        run("fast", "--adapter_dir", trained("fast"))
    with pytest.raises(InputError, match="another folder"):
        run("fast", "--adapter_dir", tmp_path, "--output_dir", tmp_path)
