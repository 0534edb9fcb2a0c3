import json
import re
import subprocess
import sys

import pytest
from huggingface_hub import ModelCard

from cdecr_hf import InputError, Resolver
from tests.hub_stand_in import Repo, hub_stand_in
from tests.training.runs import ENVIRONMENT, results

PUSH = """
import json, sys, train_cdecr
from cdecr_hf import Resolver
assert train_cdecr.main(json.loads(sys.argv[1])) == 0
Resolver.from_pretrained(sys.argv[2]).push_to_hub("tester/paper", private=False)
"""
THROUGH_TRANSFORMERS = """
from transformers import pipeline
piped = pipeline("cross-document-event-coreference", model="tester/paper")(articles)
print([[m["confidence"] for m in d["mentions"]] for d in piped])
"""


@pytest.fixture(scope="module")
def hub(command, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "mine"
    argv = command("fast", "--push_to_hub", "--hub_token", "hf_secret", "--output_dir", folder)
    with hub_stand_in() as hub:
        hub.env |= ENVIRONMENT
        subprocess.run([sys.executable, "-c", PUSH, json.dumps(argv), trained("paper")], env=hub.env, check=True)
        hub.folder = folder
        yield hub


def test_a_push_is_private_and_holds_only_the_checkpoint(hub, tmp_path_factory):
    mine, paper = hub.repos["models", "tester/mine"], hub.repos["models", "tester/paper"]
    assert (mine.private, paper.private) == (True, False)
    assert set(mine.files) == {
        "README.md",
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }
    for name, content in (*mine.files.items(), *paper.files.items()):
        assert str(tmp_path_factory.getbasetemp()).encode() not in content, name
        assert b"hf_secret" not in content, name


def test_the_card_tells_of_data_settings_and_each_corpus_scores(hub):
    card = ModelCard(hub.repos["models", "tester/mine"].files["README.md"].decode())
    listed = {r.dataset_name: r.metric_value for r in card.data.eval_results if r.metric_type == "conll_f1"}
    assert listed == {name: round(100 * s["conll_f1"], 1) for name, s in results(hub.folder)["validation"].items()}
    assert len(listed) == 2
    assert "`train.jsonl`: 18 documents, 54 mentions" in card.text
    assert "batch_size: 24" in card.text


def test_the_cards_usage_works_in_a_fresh_process(hub, trained, capsys):
    def usage(name):
        return re.search(r"```python\n(.*?)```", hub.repos["models", name].files["README.md"].decode(), re.S)[1]

    code = usage("tester/mine") + usage("tester/paper") + THROUGH_TRANSFORMERS
    printed = subprocess.run([sys.executable, "-c", code], env=hub.env, check=True, text=True, capture_output=True)
    exec(code.replace("tester/mine", str(hub.folder)).replace("tester/paper", str(trained("paper"))), {})
    assert printed.stdout == capsys.readouterr().out
    assert "[quake]" in printed.stdout
    assert "[earthquake]" in printed.stdout


def test_a_local_card_loads_its_own_folder_and_not_the_shipped_checkpoint(trained, tmp_path):
    Resolver.from_pretrained(trained("fast")).save_pretrained(tmp_path / "fast")
    assert "from_pretrained('./fast')" in (tmp_path / "fast" / "README.md").read_text()


@pytest.mark.parametrize(
    ("repo", "cause"), [(Repo(private=False), "exists and is public"), (Repo(private=True, writable=False), "403")]
)
def test_a_push_that_cannot_be_private_is_refused_before_training(repo, cause, hub, run, trained, monkeypatch):
    hub.repos["models", "tester/taken"] = repo
    resolver = Resolver.from_pretrained(trained("fast"))
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.endpoint)
    monkeypatch.setenv("HF_TOKEN", "hf_stand_in")
    monkeypatch.setattr("cdecr_hf.training.run.run_stage", None)
    with pytest.raises(InputError, match=cause):
        resolver.push_to_hub("tester/taken")
    with pytest.raises(InputError, match=cause):
        run("fast", "--push_to_hub", "--hub_model_id", "tester/taken")
    assert repo.files == {}
