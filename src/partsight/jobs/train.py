"""Training, with torch loaded only when it is asked for."""

from __future__ import annotations

import time
from pathlib import Path

from partsight._progress import Progress, silent
from partsight.jobs._extras import require
from partsight.models import Manifest
from partsight.settings import TrainOutlineSettings, TrainScanSettings


def train_outline(
    dataset: str | Path, model: str | Path, settings: TrainOutlineSettings | None = None, *, progress: Progress = silent
) -> Manifest:
    """Train an outline model, save it as `model`, and return its manifest with the held-out scores.

    An interrupted run leaves `model` + `.checkpoint`, from which the same call goes on.
    """
    began = time.monotonic()
    require("train", "training", ["torch", "timm", "onnx", "safetensors"])
    from partsight.training.outline import train

    return train(Path(dataset), Path(model), settings or TrainOutlineSettings(), began=began, progress=progress)


def train_scan(
    dataset: str | Path, model: str | Path, settings: TrainScanSettings | None = None, *, progress: Progress = silent
) -> Manifest:
    """Train a model for `clean` or `segment`, as the dataset's `classes.txt` says. Otherwise like `train_outline`."""
    began = time.monotonic()
    require("train", "training", ["torch", "onnx", "safetensors"])
    from partsight.training.scan import train

    return train(Path(dataset), Path(model), settings or TrainScanSettings(), began=began, progress=progress)
