"""What every stage of training has in common, and the `Trainer` that runs one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn
from transformers import EarlyStoppingCallback, Trainer, TrainerCallback, TrainingArguments

from cdecr_hf.linking.networks import LinkerScorer
from cdecr_hf.models import CdecrModel
from cdecr_hf.models.runtime import TorchNetworks
from cdecr_hf.models.shards import world
from cdecr_hf.resolve.resolver import Resolver
from cdecr_hf.training.data import Data
from cdecr_hf.training.recipe import StageRecipe


class Stage(nn.Module):
    """A loss over numbered examples, for the `parts` of the model that this stage trains."""

    parts: tuple[str, ...]

    def __init__(self, model: CdecrModel, tokenizer: Any, data: Data, args: TrainingArguments) -> None:
        super().__init__()
        self.model, self.tokenizer, self.data = model, tokenizer, data
        self.batch_size = args.per_device_train_batch_size * args.world_size
        self.epochs = args.num_train_epochs
        self.accumulation = args.gradient_accumulation_steps
        self.precision = "bf16" if args.bf16 else "fp32"
        self.progress = args.should_log and not args.disable_tqdm
        # On a CPU, fused attention is several times slower to train in bf16 than plain attention.
        for backbone in self.backbones() if args.bf16 and model.device.type == "cpu" else ():
            backbone.set_attn_implementation("eager")

    def epoch(self, number: int, random: np.random.Generator) -> np.ndarray:
        """The examples of one epoch in order: the same in every process, and as many in every epoch."""
        raise NotImplementedError

    def begin_epoch(self, random: np.random.Generator) -> None:
        """Work out whatever an epoch holds fixed, into buffers: a run that resumes within the epoch loads them."""

    def loss(self, examples: np.ndarray) -> Tensor:
        """The loss of this process's share of a batch. Gradients are averaged over the processes."""
        raise NotImplementedError

    def validate(self) -> dict[str, float]:
        """Figures on the validation data; the best `score` chooses the epoch."""
        raise NotImplementedError

    def forward(self, examples: Tensor) -> dict[str, Tensor]:
        return {"loss": self.loss(examples.cpu().numpy())}

    def backbones(self) -> list[Any]:
        """Those that this stage trains."""
        return [part.backbone for name in self.parts if hasattr(part := getattr(self.model, name), "backbone")]

    def activation_checkpointing_enable(self, **settings: Any) -> None:
        for backbone in self.backbones():
            backbone.activation_checkpointing_enable(**settings)

    def resolver(self) -> Resolver:
        """Only the stage that trains a cross-encoder asks it: before that it knows nothing, and takes long."""
        scorer = None if "cross_encoder" in self.parts else LinkerScorer(TorchNetworks(self.model))
        return Resolver(self.model, self.tokenizer, self.precision, scorer)

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.model.device)

    def tensors(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: self.tensor(values) for name, values in inputs.items()}


def pair_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Each pair's weighted cross-entropy, given its row of `TrainingMentions.targets`."""
    wanted, bias, weight = targets.unbind(1)
    return weight * nn.functional.binary_cross_entropy_with_logits(logits.float() + bias, wanted, reduction="none")


def gathered(tensor: Tensor) -> Tensor:
    """The rows of every process, with gradients."""
    return _Gather.apply(tensor) if world()[1] > 1 else tensor


class _Gather(torch.autograd.Function):
    """torch's own differentiable `all_gather` is deprecated, and its successor is private."""

    @staticmethod
    def forward(context: Any, tensor: Tensor) -> Tensor:
        shares = [tensor.new_empty(tensor.shape) for _ in range(world()[1])]
        distributed.all_gather(shares, tensor.contiguous())
        return torch.cat(shares)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (rank, size), total = world(), gradient.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total.chunk(size)[rank]


class _Epochs(torch.utils.data.Sampler, TrainerCallback):
    """A stage's examples, filled up to whole batches. Seed and epoch decide them, so a resumed run sees the same."""

    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage, self.seed = stage, seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        examples, size = self.stage.epoch(epoch, np.random.default_rng([self.seed, epoch])), self.stage.batch_size
        self.examples = np.resize(examples, -(-len(examples) // size) * size)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not (state.epoch or 0) % 1:
            self.stage.begin_epoch(np.random.default_rng([self.seed, int(state.epoch or 0)]))

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # The epoch's evaluation saves next. A run resumed from a checkpoint made before it would skip it.
        if args.eval_strategy == "epoch" and (control.should_training_stop or not state.epoch % 1):
            control.should_save = False

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[int]:
        return iter(self.examples.tolist())


class _Numbers(torch.utils.data.Dataset):
    """An example is its own number: the stage knows what it stands for."""

    def __init__(self, length: int) -> None:
        self.length = length

    def __len__(self) -> int:
        return self.length

    def __getitems__(self, numbers: list[int]) -> list[int]:
        return numbers


def _collate(numbers: list[int]) -> dict[str, Tensor]:
    return {"examples": torch.tensor(numbers)}


class StageTrainer(Trainer):
    """Trains a `Stage`, evaluates it by its own `validate`, and stops early."""

    def __init__(self, stage: Stage, recipe: StageRecipe, args: TrainingArguments) -> None:
        self.stage, self.scales = stage, recipe.learning_rate_scale
        self.epochs = _Epochs(stage, args.seed if args.data_seed is None else args.data_seed)
        numbers = _Numbers(len(self.epochs))
        callbacks = [EarlyStoppingCallback(recipe.patience)] if args.load_best_model_at_end else []
        super().__init__(stage, args, _collate, numbers, numbers, callbacks=[self.epochs, *callbacks])

    def train(self, *args: Any, **kwargs: Any) -> Any:
        output = super().train(*args, **kwargs)
        for backbone in self.stage.backbones() if self.args.activation_checkpointing else ():
            backbone.activation_checkpointing_disable()
            backbone.disable_input_require_grads()
        return output

    def _get_train_sampler(self, train_dataset: Any = None) -> _Epochs:
        return self.epochs

    def create_optimizer(self, model: nn.Module | None = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            kind, settings = self.get_optimizer_cls_and_kwargs(self.args, self.stage)
            groups: dict[tuple[float, bool], list[Tensor]] = {}
            for name, weight in self.stage.model.named_parameters():
                if weight.requires_grad:
                    scale = next((scale for start, scale in self.scales.items() if name.startswith(start)), 1.0)
                    groups.setdefault((scale, weight.ndim > 1), []).append(weight)
            self.optimizer: Any = kind(
                [
                    {
                        "params": ws,
                        "lr": scale * self.args.learning_rate,
                        "weight_decay": decay * self.args.weight_decay,
                    }
                    for (scale, decay), ws in groups.items()
                ],
                **settings,
            )
        return self.optimizer

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        metrics = {f"eval_{name}": value for name, value in self.stage.eval().validate().items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        # Only weights that were saved can be taken up again as the best.
        self.control.should_save |= self.args.save_strategy != "no"
        return metrics
