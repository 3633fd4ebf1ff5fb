"""A check on the rough network in photos of just two tones, as backlight gives.

There the network has only shape to go by, and may take the gap between a ring and a part inside it for a washer.
"""

from __future__ import annotations

import cv2
import numpy as np

from partsight._arrays import Array

_SAME_TONE = 0.06  # of the contrast
_TWO_TONED = 0.97  # of the area away from edges
_CONTRADICTED = 0.1  # of the parts' area


def by_tone_if_contradicted(picture: Array, rough: Array) -> Array:
    """The rough probability, or the photo's own silhouettes if much of a "part" is exactly the ground's tone."""
    gray, is_part = (
        cv2.cvtColor(cv2.resize(picture, rough.shape[::-1], interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY),
        rough > 0.5,
    )
    if is_part.all() or not is_part.any():
        return rough
    apart = gray - np.median(gray[~is_part])
    is_other = np.abs(apart) > 0.4  # the picture is levelled to a contrast of about 1
    if not (is_other & is_part).any():
        return rough
    tone = apart / np.median(apart[is_other & is_part])  # 0 for the ground and 1 for the parts
    off_edges = cv2.morphologyEx((tone > 0.5).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) == 0
    inside = tone[is_part & off_edges]
    as_ground, as_part = (np.sum(np.abs(inside - level) < _SAME_TONE) for level in (0, 1))
    if as_ground + as_part < _TWO_TONED * len(inside) or as_ground <= _CONTRADICTED * len(inside):
        return rough
    # What reaches in from the frame may be a gripper, so there the network still decides.
    shapes: Array = cv2.connectedComponents((tone > 0.5).view(np.uint8))[1]
    at_frame = np.isin(shapes, np.concatenate([shapes[0], shapes[-1], shapes[:, 0], shapes[:, -1]]))
    return np.asarray(tone.clip(0, 1) * np.where(at_frame, rough, 1), np.float32)
