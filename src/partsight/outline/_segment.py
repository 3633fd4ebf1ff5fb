"""Photo to probability of metal: a rough look at everything, then a close look along the boundary."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from partsight._arrays import Array
from partsight.models import Model, refine_tiles
from partsight.outline._planes import Preprocessing, levelled, network_input, resized

_DOUBT = 0.1  # the rough network only hints at the smallest holes, so a hint earns a close look
_BAND_PX = 9


def _probability(model: Model, stage: str, planes: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(model.run(stage, planes) / 2))


def doubtful(rough: Array) -> Array:
    """Pixels near the rough boundary, or near where the rough network is unsure."""
    band = np.ones((_BAND_PX, _BAND_PX), np.uint8)
    return np.asarray((cv2.dilate(rough, band) > _DOUBT) & (cv2.erode(rough, band) < 1 - _DOUBT))


def segment(photo: Array, model: Model, *, refine: bool = True) -> tuple[Array, Array]:
    """Run the networks on a photo.

    Returns
    -------
    picture : (rows, columns, 3) float32
        The photo, `levelled` and at the refinement stage's size.
    probability : (rows, columns) float32
        That a pixel is part. Without `refine` it has the rough stage's size.
    """
    preprocessing = Preprocessing.model_validate(model.manifest.preprocessing)
    picture = levelled(resized(photo, preprocessing.refine_size(photo.shape)))
    planes = network_input(resized(picture, preprocessing.rough_size(photo.shape)), preprocessing)
    rough = _probability(model, "rough", planes.transpose(2, 0, 1)[None])[0, 0]
    if not refine:
        return picture, rough
    probability = cv2.resize(rough, picture.shape[1::-1])
    refine_tiles(
        partial(_probability, model, "refine"),
        network_input(picture, preprocessing, probability),
        doubtful(probability),
        probability,
        tile_px=preprocessing.tile_px,
        halo_px=preprocessing.halo_px,
    )
    return picture, probability
