"""Training, with torch loaded only when it is asked for."""

from __future__ import annotations

import time
from importlib.util import find_spec
from pathlib import Path

from partsight._progress import Progress, silent
from partsight.errors import PartsightError
from partsight.models import Manifest
from partsight.settings import TrainOutlineSettings


def train_outline(
    dataset: str | Path, model: str | Path, settings: TrainOutlineSettings | None = None, *, progress: Progress = silent
) -> Manifest:
    """Train an outline model, save it as `model`, and return its manifest with the held-out scores.

    An interrupted run leaves `model` + `.checkpoint`, from which the same call goes on.
    """
    began = time.monotonic()
    if missing := [name for name in ("torch", "timm", "onnx", "safetensors") if not find_spec(name)]:
        raise PartsightError(
            f'training needs {", ".join(missing)}; in partsight\'s source folder, run: pip install ".[train]"'
        )
    from partsight.training.outline import train

    return train(Path(dataset), Path(model), settings or TrainOutlineSettings(), began=began, progress=progress)
