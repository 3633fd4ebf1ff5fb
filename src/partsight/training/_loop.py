"""The one training loop. It runs by the clock, as users know how long they can wait, or for a count of steps."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

import torch
from torch import Tensor, nn

from partsight.core.arrays import Array
from partsight.core.errors import PartsightError
from partsight.core.progress import Progress
from partsight.core.reasons import Reason
from partsight.training._checkpoint import Checkpoint
from partsight.training._threads import ThreadCount

CHECKPOINT_SECONDS = 30.0
_WARM_UP_STEPS = 40
_DECAY_SHARE = 0.6


@dataclass(frozen=True)
class Stage:
    """One network and what it learns from."""

    name: str
    network: nn.Module
    # From the share of training that is done to inputs and targets, as `to_tensor` takes them.
    batch: Callable[[float], tuple[Array | Tensor, Array | Tensor]]
    loss: Callable[[list[Tensor], Tensor], Tensor]
    learning_rate: float
    weight_decay: float = 0.0
    time_share: float = 1.0
    decays: bool = True


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def to_tensor(batch: Array | Tensor) -> Tensor:
    """Pictures (n, rows, columns, channels) become channels-last tensors, which CPUs convolve fastest."""
    tensor = torch.as_tensor(batch)
    return (tensor.permute(0, 3, 1, 2) if batch.ndim == 4 else tensor).to(device())


class _Trainer:
    """A stage's optimiser, the running average of its weights, and how far it has come."""

    def __init__(self, stage: Stage, checkpoint: Checkpoint) -> None:
        self.stage = stage
        self.checkpoint = checkpoint
        network = stage.network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(network)
        kernels = [weights for weights in network.parameters() if weights.ndim > 1]
        others = [weights for weights in network.parameters() if weights.ndim <= 1]
        groups = [{"params": kernels, "weight_decay": stage.weight_decay}, {"params": others, "weight_decay": 0.0}]
        self.optimiser = torch.optim.AdamW(groups, foreach=True)
        self.parameters = kernels + others
        self.seconds = 0.0
        self.steps = 0
        if clock := checkpoint.get(f"{stage.name}/clock"):
            self.seconds = float(clock["seconds"])
            self.steps = int(clock["steps"])
            network.load_state_dict(checkpoint.get(f"{stage.name}/network"))
            self.average.load_state_dict(checkpoint.get(f"{stage.name}/average"))
            saved = (checkpoint.get(f"{stage.name}/adam/{index}") for index in range(len(self.parameters)))
            moments = {index: state for index, state in enumerate(saved) if state}
            self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    def save(self) -> None:
        name = self.stage.name
        self.checkpoint.put(f"{name}/clock", {"seconds": torch.tensor(self.seconds), "steps": torch.tensor(self.steps)})
        self.checkpoint.put(f"{name}/network", self.stage.network.state_dict())
        self.checkpoint.put(f"{name}/average", self.average.state_dict())
        for index, moments in self.optimiser.state_dict()["state"].items():
            self.checkpoint.put(f"{name}/adam/{index}", moments)
        self.checkpoint.save()

    def step(self, done: float) -> float:
        stage = self.stage
        self.steps += 1
        decay = min(1, (1 - done) / _DECAY_SHARE + 0.01) if stage.decays else 1
        for group in self.optimiser.param_groups:
            group["lr"] = stage.learning_rate * decay * min(1, self.steps / _WARM_UP_STEPS + done * 10)
        planes, target = map(to_tensor, stage.batch(done))
        loss = stage.loss(stage.network(planes), target)
        if not loss.isfinite():
            raise PartsightError(Reason("training-diverged", network=stage.name))
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.parameters, 2.0, foreach=True)
        self.optimiser.step()
        share = max(0.005, 10 / (self.steps + 9))
        for mean, value in zip(self.average.state_dict().values(), stage.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, share)
        return loss.item()

    def run(self, deadline: float, last_step: float, progress: Progress) -> None:
        """Take one step at least, and stop at whichever limit comes first."""
        self.stage.network.train()
        activity = Reason("doing-training", network=self.stage.name)
        first_step = self.steps
        saved = now = time.monotonic()
        total_seconds = max(self.seconds + deadline - now, 1e-9)
        step_seconds = 0.0
        mean_loss = None
        most_threads = torch.get_num_threads()
        threads = ThreadCount(most_threads)

        def done() -> float:
            return min(1, max(self.seconds / total_seconds, self.steps / last_step))

        while not self.steps or (self.steps < last_step and now + step_seconds < deadline):
            loss = self.step(done())
            mean_loss = loss if mean_loss is None else mean_loss + (loss - mean_loss) * 0.02
            step_seconds = time.monotonic() - now
            now += step_seconds
            self.seconds += step_seconds
            if deadline < inf:  # a run by steps must repeat, and the threads change the order of sums
                torch.set_num_threads(threads.after_step(step_seconds))
            remark = Reason("training-step", step=self.steps, loss=mean_loss)
            if first_step:
                remark = Reason("training-resumed", remark=remark, step=first_step)
            progress(activity, done(), remark)
            if now - saved > CHECKPOINT_SECONDS:
                self.save()
                saved = now
        torch.set_num_threads(most_threads)
        self.save()
        self.stage.network.load_state_dict(self.average.state_dict())
        self.stage.network.eval()


def fit(
    stages: Sequence[Stage], checkpoint: Checkpoint, progress: Progress, *, seconds: float = inf, steps: float = inf
) -> dict[str, int]:
    """Train the stages in turn, for `seconds` in all or for `steps` each, and return each one's count of steps.

    A run that resumes from `checkpoint` counts what it has already trained.
    """
    deadline = time.monotonic() + seconds
    trainers = [_Trainer(stage, checkpoint) for stage in stages]
    end = time.monotonic()
    seconds_a_share = (deadline - end) / sum(stage.time_share for stage in stages)
    for trainer in trainers:
        end += max(0, seconds_a_share * trainer.stage.time_share - trainer.seconds)
        trainer.run(end, steps, progress)
    return {trainer.stage.name: trainer.steps for trainer in trainers}
