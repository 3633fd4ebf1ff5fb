"""Training a scan model from a dataset, within a time limit."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from partsight._arrays import Array
from partsight._progress import Progress
from partsight.cloud import CLEAN_CLASSES
from partsight.formats.dataset import LabelledScan, read_scan_dataset
from partsight.models import Manifest, Model
from partsight.scan import (
    CHANNELS,
    STAGE,
    Preprocessing,
    artefact_odds,
    confusion_matrix,
    likeliest_classes,
    point_scores,
)
from partsight.settings import TrainScanSettings
from partsight.training._export import load_weights, to_onnx, to_safetensors
from partsight.training._loop import Stage, fit
from partsight.training._losses import class_loss
from partsight.training._run import CHECKING_SHARE, Run, check_output, scores_within, starting_model
from partsight.training._split import TooFewGroupsError, split_by_group
from partsight.training.scan._batches import Batches, Example
from partsight.training.scan._networks import NeighbourhoodClassifier, UNet
from partsight.training.scan._threshold import THRESHOLDS, best_threshold, tally

_LEAST_OF_A_CLASS = 0.003  # of a scan's labelled points, for the scan to be worth holding out
_INTENSITY_MATTERS = 0.1  # of mean IoU


@dataclass(frozen=True)
class _Architecture:
    build: Callable[[int], nn.Module]
    preprocessing: Preprocessing
    crops: int
    crop_px: int


_ARCHITECTURES = {
    "unet": _Architecture(UNet, Preprocessing(), 10, 128),
    "neighbourhood": _Architecture(
        NeighbourhoodClassifier, Preprocessing(planes="neighbourhood", tile_px=256, halo_px=3), 16, 32
    ),
}


def _exported(manifest: Manifest, network: nn.Module, preprocessing: Preprocessing) -> Model:
    return Model(manifest, {STAGE: to_onnx(network, CHANNELS[preprocessing.planes])}, {STAGE: to_safetensors(network)})


def _split(
    items: list[LabelledScan], read: Callable[[LabelledScan], Example], seed: int
) -> tuple[list[LabelledScan], list[LabelledScan]]:
    """Scans to train on, and scans to hold out. Scans of a single part leave none to hold out."""

    def can_score(index: int) -> bool:
        counts = read(items[index]).counts
        return bool((counts > _LEAST_OF_A_CLASS * counts.sum()).sum() >= 2)

    try:
        used, held_out = split_by_group([item.group for item in items], seed, can_score)
    except TooFewGroupsError:
        return items, []
    return [items[index] for index in used], [items[index] for index in held_out]


def _matrices(model: Model, example: Example) -> Array:
    """Confusion matrices: for cleaning at each threshold, and for segmenting with and without the intensity."""
    if model.manifest.classes == CLEAN_CLASSES:
        return tally(artefact_odds(example.fields, model), example.labels)
    unlit = {name: field for name, field in example.fields.items() if name != "brightness"}
    found = [likeliest_classes(fields, model) for fields in (example.fields, unlit)]
    return np.stack([confusion_matrix(classes, example.labels, len(example.counts)) for classes in found])


def _settled(model: Model, held_out: Array, trained_on: Array) -> tuple[Model, int]:
    """The model with what is decided by trying it, and the index of the matrices that then apply."""
    update: dict[str, Any]
    if model.manifest.classes == CLEAN_CLASSES:
        index = best_threshold(held_out + trained_on)  # one or two held-out scans alone give an erratic threshold
        update = {"thresholds": {"artefact": float(THRESHOLDS[index])}}
    else:
        lit, unlit = (point_scores(matrix, model.manifest.classes).mean_iou or 0 for matrix in held_out + trained_on)
        index, needs = 0, {"needs_intensity": lit - unlit > _INTENSITY_MATTERS}
        update = {"preprocessing": model.manifest.preprocessing | needs}
    return replace(model, manifest=model.manifest.model_copy(update=update)), index


def _starting_scores(start: Model | None, classes: list[str], before: Sequence[Array]) -> dict[str, Any] | None:
    if not start or start.manifest.classes != classes:
        return None
    index = int(np.abs(THRESHOLDS - start.manifest.thresholds["artefact"]).argmin()) if classes == CLEAN_CLASSES else 0
    return point_scores(np.sum(before, axis=0)[index], classes).model_dump()


def train(dataset: Path, output: Path, settings: TrainScanSettings, *, began: float, progress: Progress) -> Manifest:
    """Train and save a model. The time counts from `began`, a reading of `time.monotonic`."""
    check_output(output, "scan", settings)
    (items, named), start = read_scan_dataset(dataset), starting_model("scan", settings, settings.architecture)
    classes = CLEAN_CLASSES if sorted(named) == sorted(CLEAN_CLASSES) else named
    name = start.manifest.architecture if start else settings.architecture or "unet"
    architecture, seconds = _ARCHITECTURES[name], settings.minutes * 60
    options = {"intensity": not settings.no_intensity, "ground": classes != CLEAN_CLASSES and name == "unet"}
    preprocessing = architecture.preprocessing.model_copy(update=options)
    numbers = [classes.index(label) + 1 for label in named]

    @lru_cache(8)
    def read(item: LabelledScan) -> Example:
        return Example.of(item, *item.read(numbers), preprocessing, len(classes))

    progress("Reading the scans", 0, "")
    used, held_out = _split(items, read, settings.seed)
    run = Run(
        output, settings, start, [(path, f"{item.group} {named}") for item in items for path in (item.scan, item.mask)]
    )
    batches, network = Batches(used, read, preprocessing, run.rng), architecture.build(len(classes))
    batches.preload(seconds * CHECKING_SHARE)
    if start:
        load_weights(network, start.weights[STAGE], skip=None if start.manifest.classes == classes else "head.")
    manifest = Manifest(
        task="scan",
        architecture=name,
        stages=[STAGE],
        classes=classes,
        preprocessing=preprocessing.model_dump(),
        thresholds={},
    )

    def tried(seconds: float, counts: tuple[int, int]) -> tuple[Model, list[Array], list[Array]]:
        model = _exported(manifest, network, preprocessing)
        unseen = scores_within(seconds * 0.6, held_out[: counts[0]], lambda item: _matrices(model, read(item)))
        return (
            model,
            unseen,
            scores_within(seconds * 0.4, batches.examples[: counts[1]], lambda ex: _matrices(model, ex)),
        )

    # Exporting and checking the starting point shows how long the same will take at the end.
    rehearsal = time.monotonic()
    _, unseen_before, seen_before = tried(seconds * CHECKING_SHARE, (len(held_out), max(0, 8 - len(held_out))))
    reserve = 1.5 * (time.monotonic() - rehearsal) + 3
    progress("Reading the scans", 1, f"{len(used)} to train on, {len(held_out)} held out")

    rate = 2e-3 if start else 4e-3
    stage = Stage(
        STAGE, network, lambda _: batches.draw(architecture.crops, architecture.crop_px), class_loss, 1, rate, 0.05
    )
    steps = fit([stage], deadline=began + seconds - reserve, checkpoint=run.checkpoint, progress=progress)
    model, unseen, seen = tried(began + seconds - 2 - time.monotonic(), (len(unseen_before), len(seen_before)))
    model, index = _settled(model, np.sum(unseen, axis=0), np.sum(seen, axis=0))
    validation = {
        "scans": [item.scan.name.encode(errors="replace").decode() for item in held_out[: len(unseen)]],
        "scores": point_scores(np.sum(unseen, axis=0)[index], classes).model_dump() if unseen else None,
        "starting_scores": _starting_scores(start, classes, unseen_before[: len(unseen)]) if unseen else None,
    }
    return run.finish(model, {"scans": len(used), "steps": steps}, validation)
