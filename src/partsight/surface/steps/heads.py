"""The evidence of the `dino` architecture: the mean of several small heads on fixed features, and each patch's novelty.

Training deals the parts into folds, and keeps two folds from each head. So every part teaches most of the heads, and
is new to two, whose scores set the threshold.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from partsight.core.arrays import Array, Window
from partsight.models import DinoManifest, Model, as_tables
from partsight.surface.steps.evidence import NO_EVIDENCE, Evidence
from partsight.surface.steps.novelty import Look, Novelty, gist, grain, likenesses, sharpness, with_novelty
from partsight.surface.steps.planes import gray, mean_brightness, relative
from partsight.surface.steps.windows import patch_hues, window_features, windows

HEADS = "heads"
FOLDS = 8  # and as many heads
_FINE_SHARE = 0.6
_LIKELY = -1.0  # a head's logit at a defect's border


def heads_without(fold: int) -> list[int]:
    """The heads that do not learn from a fold."""
    return [fold, (fold + 1) % FOLDS]


def as_if_unseen(model: Model, group: str) -> Model:
    """A model that knows nothing of one of the parts that it was trained on. Any other is returned as it is."""
    fold = model.manifest.training.get("folds", {}).get(group)
    if fold is None:
        return model
    novelty = model.fitted("novelty", Novelty).without(fold)
    return replace(model, tables=as_tables(novelty=novelty) | {"heads.chosen": np.array(heads_without(fold))})


@dataclass(frozen=True)
class SeenWindow:
    tile: Window  # of the photo
    inner: Window  # the same, within the window
    size: tuple[int, int]  # of the window: width and height
    logits: Array  # for each 2 x 2 pixels of the stretched window
    fine: Array  # their part that follows a defect's outline
    kinds: Array  # uint8, for each cell
    likenesses: Array  # for each patch
    look: Look

    def on_tile(self, plane: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
        return cv2.resize(plane, self.size, interpolation=interpolation)[self.inner]


def seen_windows(photo: Array, model: Model) -> Iterator[SeenWindow]:
    preprocessing = DinoManifest.of(model).preprocessing
    chosen = model.tables.get("heads.chosen", np.arange(FOLDS))
    mean = mean_brightness(photo)
    for tile, window, inner in windows(photo.shape, preprocessing.patch_px):
        picture = relative(photo[window] if preprocessing.colour else gray(photo[window]), mean)
        features = window_features(picture, model)
        output = model.run(HEADS, features.transpose(2, 0, 1)[None])[0]
        rows, columns = output.shape[1:]
        quarters = output[: 4 * FOLDS].reshape(FOLDS, 2, 2, rows, columns)[chosen].mean(axis=0)
        # The slight blur lets a patch of evidence count more than a single pixel of it.
        fine = cv2.blur(quarters.transpose(2, 0, 3, 1).reshape(2 * rows, 2 * columns), (3, 3))
        coarse = cv2.resize(output[4 * FOLDS + chosen].mean(axis=0), fine.shape[::-1])
        logits = coarse + (fine - coarse) * _FINE_SHARE
        kinds = output[5 * FOLDS :].argmax(axis=0).astype(np.uint8)
        hues = patch_hues(picture, features.shape)
        look = Look(gist(features, hues), *sharpness(picture), grain(picture))
        yield SeenWindow(tile, inner, picture.shape[1::-1], logits, fine, kinds, likenesses(features, hues), look)


def whole_look(looks: list[Look]) -> Look:
    return Look(
        gist=np.mean([look.gist for look in looks], axis=0),
        sharpness=float(np.mean([look.sharpness for look in looks])),
        least_sharpness=min(look.least_sharpness for look in looks),
        grain=float(np.mean([look.grain for look in looks])),
    )


def head_evidence(photo: Array, judged: Array, model: Model) -> Evidence:
    """All of the photo is looked at, but there is evidence only where the bool mask `judged` is."""
    novelty = model.fitted("novelty", Novelty)
    logits = np.full(judged.shape, NO_EVIDENCE, np.float32)
    fine = np.zeros(judged.shape, np.float32)
    kinds = np.zeros(judged.shape, np.uint8)
    looks = []
    for seen in seen_windows(photo, model):
        added = cv2.resize(novelty.logits(novelty.distances(seen.likenesses)), seen.logits.shape[::-1])
        np.copyto(logits[seen.tile], seen.on_tile(with_novelty(seen.logits, added)), where=judged[seen.tile])
        fine[seen.tile] = seen.on_tile(seen.fine)
        kinds[seen.tile] = seen.on_tile(seen.kinds, cv2.INTER_NEAREST)
        looks.append(seen.look)
    look = whole_look(looks)
    return Evidence(
        logits,
        kinds,
        likely=logits > _LIKELY,
        is_foreign=not novelty.knows(look),
        is_blurred=novelty.is_blurred(look),
        is_partly_blurred=novelty.is_partly_blurred(look),
        patch_px=DinoManifest.of(model).preprocessing.patch_px,
        fine=fine,
    )
