"""Short runs of each recipe on a tiny backbone, and ways to compare what they leave."""

import json
import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])}
NO_DROPOUT = "backbone_settings={hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}"

_FAST = ["model.view_size=16", "model.key_words=4", "look_alikes=0", "model.int8=false", "thresholds=[0.4, 0.5]"]
_FAST += ["stages.linker.arguments.learning_rate=1e-3"]
_FAST += ["stages.encoder.batch_size=24", "stages.encoder.lora_rank=4", "stages.linker.batch_size=128"]
_PAIRS = ["stages.cross_encoder.options.neighbours=3"]
SMALL = {
    "fast": _FAST,
    "cascade": [*_FAST, *_PAIRS, "stages.cross_encoder.lora_rank=4", "model.unsure=[0.01, 0.99]"],
    "paper": [*_PAIRS, "model.neighbours=3", "model.context_sentences=1", "model.cross_encoder_config.max_tokens=64"],
}


def short(recipe, *changes):
    """Flags for a run of a second or so."""
    return ["--recipe", recipe, "--disable_tqdm", "true", "--use_cpu", "--set", *SMALL[recipe], *changes]


def clusters(documents):
    return [(m.start, m.end, m.cluster, m.confidence) for document in documents for m in document.mentions]


def weights(folder):
    from safetensors.torch import load_file

    return load_file(Path(folder) / "model.safetensors")


def distance(first, second, part=""):
    """How far apart two checkpoints' weights lie."""
    a, b = weights(first), weights(second)
    assert a.keys() == b.keys()
    return sum((a[key] - b[key]).square().sum().item() for key in a if key.startswith(part)) ** 0.5


def state(folder, stage):
    return json.loads((Path(folder) / "stages" / stage / "trainer_state.json").read_text())


def evaluations(folder, stage):
    """The score at each step that was evaluated."""
    return {line["step"]: line["eval_score"] for line in state(folder, stage)["log_history"] if "eval_score" in line}


def losses(folder, stage):
    return [line["loss"] for line in state(folder, stage)["log_history"] if "loss" in line]


def results(folder):
    return json.loads((Path(folder) / "results.json").read_text())
