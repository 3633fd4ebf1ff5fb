"""Training an outline model from a dataset, within a time limit."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from partsight._progress import Progress
from partsight.errors import InputError, OutputError, PartsightError
from partsight.formats.dataset import LabelledPhoto, read_dataset
from partsight.models import Manifest, Model, is_model_file, load_model, save_model, shipped_model
from partsight.outline import MaskScores, found_mask, mean_scores, score_mask
from partsight.settings import TrainOutlineSettings
from partsight.training._checkpoint import Checkpoint
from partsight.training._export import load_weights, to_onnx, to_safetensors
from partsight.training._loop import Stage, device, fit
from partsight.training._split import split_by_group
from partsight.training.outline._architectures import ARCHITECTURES
from partsight.training.outline._batches import Batches
from partsight.training.outline._networks import ENCODER

_CHECKING_SHARE = 0.06  # of the time, at most, for each of the two passes over the held-out photos


def _starting_model(settings: TrainOutlineSettings) -> Model | None:
    if settings.fresh and settings.start_from:
        raise InputError("--fresh and --start-from exclude each other")
    model = (
        None
        if settings.fresh
        else load_model(settings.start_from, "outline")
        if settings.start_from
        else shipped_model("outline")
    )
    if model and settings.architecture not in (None, model.manifest.architecture):
        if settings.start_from:
            raise InputError(
                f"{settings.start_from} is a '{model.manifest.architecture}' model, not '{settings.architecture}'"
            )
        model = None
    if settings.only and not model:
        raise InputError("--only needs a model to take the other network from; give --start-from")
    return model


def _check_output(output: Path, settings: TrainOutlineSettings) -> None:
    if output.exists() and not is_model_file(output):
        raise OutputError(f"{output} exists and is not a partsight model; choose another name")
    if output.exists() and settings.start_from and output.samefile(settings.start_from):
        raise OutputError(f"{output} is the model to start from; give the new one another name")
    output.parent.mkdir(parents=True, exist_ok=True)


def _networks(architecture: str, start: Model | None) -> dict[str, nn.Module]:
    try:
        networks = {name: recipe.build(start is None) for name, recipe in ARCHITECTURES[architecture].stages.items()}
    except OSError as error:
        raise PartsightError(
            f"the encoder timm/{ENCODER} could not be downloaded ({error}); train without --fresh"
        ) from None
    for name, network in networks.items():
        if start:
            load_weights(network, start.weights[name])
        network.to(device()).eval()
    return networks


def _exported(architecture: str, networks: dict[str, nn.Module]) -> Model:
    recipe = ARCHITECTURES[architecture]
    manifest = Manifest(
        task="outline",
        architecture=architecture,
        stages=list(networks),
        classes=["part"],
        preprocessing=recipe.preprocessing.model_dump(),
        thresholds={"part": 0.5},
    )
    graphs = {name: to_onnx(network, recipe.stages[name].channels) for name, network in networks.items()}
    return Model(manifest, graphs, {name: to_safetensors(network) for name, network in networks.items()})


def _scores(model: Model, items: Sequence[LabelledPhoto], seconds: float) -> list[MaskScores]:
    """Of as many photos as fit in the time, and of at least one."""
    scores: list[MaskScores] = []
    began = time.monotonic()
    for item in items:
        if scores and (time.monotonic() - began) * (1 + 1 / len(scores)) > seconds:
            break
        photo, truth = item.read()
        scores.append(score_mask(found_mask(photo, model), truth > 127))
    return scores


def _run_name(items: Sequence[LabelledPhoto], settings: TrainOutlineSettings, start: Model | None) -> str:
    """The same for runs that may share a checkpoint."""
    files = [(path.name, path.stat().st_size, item.group) for item in items for path in (item.photo, item.mask)]
    options = settings.model_dump(exclude={"minutes", "start_from"})
    return hashlib.sha256(ascii((files, options, start and start.sha256)).encode()).hexdigest()


def _stages(architecture: str, networks: dict[str, nn.Module], batches: Batches, *, fresh: bool) -> list[Stage]:
    recipe = ARCHITECTURES[architecture]
    draw = {
        "rough": lambda done: batches.rough(recipe.stages["rough"].batch_size, done),
        "refine": lambda done: batches.refine(recipe.stages["refine"].batch_size, networks["rough"]),
    }
    return [
        Stage(
            name,
            networks[name],
            draw[name],
            s.loss,
            s.time_share,
            s.fresh_rate if fresh else s.tuning_rate,
            recipe.weight_decay,
            recipe.decays,
        )
        for name, s in recipe.stages.items()
    ]


def train(dataset: Path, output: Path, settings: TrainOutlineSettings, *, began: float, progress: Progress) -> Manifest:
    """Train and save a model. The time counts from `began`, a reading of `time.monotonic`."""
    _check_output(output, settings)
    items, start = read_dataset(dataset), _starting_model(settings)
    architecture = start.manifest.architecture if start else settings.architecture or "mobile"
    sides = split_by_group([item.group for item in items], settings.seed, lambda index: items[index].read()[1].any())
    used, held_out = ([items[index] for index in side] for side in sides)
    checkpoint = Checkpoint(output.with_name(f"{output.name}.checkpoint"), _run_name(items, settings, start))
    checkpoint.load()
    torch.manual_seed(settings.seed)
    networks, seconds = _networks(architecture, start), settings.minutes * 60
    # A resumed run draws new views, and not the ones that it has already seen.
    rng = np.random.default_rng(
        [settings.seed, *(int(v) for k, v in checkpoint.tensors.items() if k.endswith("/steps"))]
    )
    batches = Batches(used, ARCHITECTURES[architecture].preprocessing, rng)
    progress("Reading the photos", 0, "")
    batches.preload(seconds * _CHECKING_SHARE)

    # Exporting and checking the starting point shows how long the same will take at the end.
    rehearsal = time.monotonic()
    before = _scores(_exported(architecture, networks), held_out, seconds * _CHECKING_SHARE)
    reserve = 1.5 * (time.monotonic() - rehearsal) + 3
    progress("Reading the photos", 1, f"{len(used)} to train on, {len(held_out)} held out")

    stages = [
        s for s in _stages(architecture, networks, batches, fresh=start is None) if settings.only in (None, s.name)
    ]
    steps = fit(stages, deadline=began + seconds - reserve, checkpoint=checkpoint, progress=progress)
    model = _exported(architecture, networks)
    after = _scores(model, held_out[: len(before)], began + seconds - 2 - time.monotonic())
    validation = {
        "photos": [item.photo.name.encode(errors="replace").decode() for item in held_out[: len(after)]],
        "scores": mean_scores(after).model_dump(),
        "starting_scores": mean_scores(before[: len(after)]).model_dump() if start else None,
    }
    record = {
        "photos": len(used),
        "minutes": settings.minutes,
        "steps": steps,
        "started_from": start.sha256 if start else None,
    }
    manifest = model.manifest.model_copy(update={"training": record, "validation": validation})
    _check_output(output, settings)
    save_model(replace(model, manifest=manifest), output)
    checkpoint.path.unlink()
    return manifest
