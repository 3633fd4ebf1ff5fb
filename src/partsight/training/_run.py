"""What every task's training does around the loop: where it starts, what it may write, and its record."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from partsight.errors import InputError, OutputError
from partsight.models import Manifest, Model, is_model_file, load_model, save_model, shipped_model
from partsight.settings import TrainSettings
from partsight.training._checkpoint import Checkpoint

CHECKING_SHARE = 0.06  # of the time, at most, for each pass over the held-out items
Item = TypeVar("Item")
Score = TypeVar("Score")


def starting_model(task: str, settings: TrainSettings, architecture: str | None) -> Model | None:
    """The model to fine-tune. The shipped one gives way if another architecture is asked for."""
    if settings.fresh and settings.start_from:
        raise InputError("--fresh and --start-from exclude each other")
    if settings.fresh:
        return None
    model = load_model(settings.start_from, task) if settings.start_from else shipped_model(task)
    if architecture in (None, model.manifest.architecture):
        return model
    if settings.start_from:
        raise InputError(f"{settings.start_from} is a '{model.manifest.architecture}' model, not '{architecture}'")
    return None


def check_output(output: Path, task: str, settings: TrainSettings) -> None:
    if output.exists() and not is_model_file(output, task):
        raise OutputError(f"{output} exists and is not a partsight model for '{task}'; choose another name")
    if output.exists() and settings.start_from and output.samefile(settings.start_from):
        raise OutputError(f"{output} is the model to start from; give the new one another name")
    output.parent.mkdir(parents=True, exist_ok=True)


def scores_within(seconds: float, items: Sequence[Item], score: Callable[[Item], Score]) -> list[Score]:
    """Of as many items as fit in the time, and of at least one."""
    scores: list[Score] = []
    began = time.monotonic()
    for item in items:
        if scores and (time.monotonic() - began) * (1 + 1 / len(scores)) > seconds:
            break
        scores.append(score(item))
    return scores


class Run:
    """One training run, resumed from its checkpoint if the data and the options are the same."""

    def __init__(
        self, output: Path, settings: TrainSettings, start: Model | None, files: Iterable[tuple[Path, str]]
    ) -> None:
        """`files` are the dataset's, each with its group."""
        self._output, self._settings, self._start = output, settings, start
        data = [(path.name, path.stat().st_size, group) for path, group in files]
        options = settings.model_dump(exclude={"minutes", "start_from"})
        name = hashlib.sha256(ascii((data, options, start and start.sha256)).encode()).hexdigest()
        self.checkpoint = Checkpoint(output.with_name(f"{output.name}.checkpoint"), name)
        self.checkpoint.load()
        torch.manual_seed(settings.seed)
        # A resumed run draws new views, and not the ones that it has already seen.
        steps = [int(value) for key, value in self.checkpoint.tensors.items() if key.endswith("/steps")]
        self.rng = np.random.default_rng([settings.seed, *steps])

    def finish(self, model: Model, training: dict[str, Any], validation: dict[str, Any]) -> Manifest:
        record = training | {"minutes": self._settings.minutes, "started_from": self._start and self._start.sha256}
        manifest = model.manifest.model_copy(update={"training": record, "validation": validation})
        check_output(self._output, manifest.task, self._settings)
        save_model(replace(model, manifest=manifest), self._output)
        self.checkpoint.path.unlink()
        return manifest
