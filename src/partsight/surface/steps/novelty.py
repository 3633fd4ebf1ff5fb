"""How unlike the good photos a photo is: each of its patches, and the whole.

A detector misses damage that is like nothing that it was taught, however gross. This does not, though it misses small
marks. Models store these numbers, so any change to them raises a manifest's `features_version`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from partsight.core.arrays import Array
from partsight.surface.steps.memory import BLOCK_CHANNELS, log_distances
from partsight.surface.steps.planes import gray
from partsight.surface.steps.windows import PATCH_CHANNELS

_MOST_PATCHES = 4000
_LOGITS_PER_SPREAD = 1.25
_GROSS_LOGITS = 5.0  # of novelty, from which it is a likely defect by itself
_GROSS_GAIN = 2.5
_HUE_GAIN = 3.0  # so that rust is stranger than the noise on a smooth face
_LEAST_SPREAD = 0.04
_USUAL_PERCENTILE = 90  # of good photos
_FARTHEST_MARGIN = 1.8
_FARTHEST_MARGIN_FOR_ONE_PART = 3.0
_FARTHEST_EVER = 0.6  # photos of one surface are under 0.4 from the nearest, and those of another over 0.8
_BLOCK_PX = 128
_LOCAL_BLUR_SPREADS = 3.0
_LOCAL_BLUR_RANGE = (0.2, 0.45)
_GRAIN_SIGMAS_PX = (1, 2, 4)
_LEAST_GRAIN_MARGIN = 0.05
_BLUR = 0.3  # the loss of `sharpness` to a blur of about a pixel


def with_novelty(logits: Array, added: Array) -> Array:
    """A detector's logits and `Novelty.logits` together.

    The detector may be quite sure of a surface like none that it has seen, such as the middle of a rusted face. So
    what is strange enough counts whatever the detector says.
    """
    return np.asarray(np.maximum(logits + added, _GROSS_GAIN * (added - _GROSS_LOGITS)))


def likenesses(features: Array, hues: Array) -> Array:
    """A unit vector for each patch, from its `window_features` and its `patch_hues`."""
    joined = np.dstack([features[..., :BLOCK_CHANNELS], hues * _HUE_GAIN])
    return np.asarray(joined / np.linalg.norm(joined, axis=2, keepdims=True))


def gist(features: Array, hues: Array) -> Array:
    """The mean of a window's patches."""
    return np.concatenate([features[..., :PATCH_CHANNELS].mean(axis=(0, 1)), hues.mean(axis=(0, 1))])


def sharpness(picture: Array) -> tuple[float, float]:
    """The log of the finest detail's strength over that of detail four times as coarse: in all, and at its lowest."""
    plane = gray(picture)
    quarter = cv2.resize(plane, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    blocks = [max(1, round(side / _BLOCK_PX)) for side in plane.shape[::-1]]
    details = (cv2.absdiff(level, cv2.blur(level, (3, 3))) for level in (plane, quarter))
    fine, coarse = (cv2.resize(detail, blocks, interpolation=cv2.INTER_AREA) + 1e-6 for detail in details)
    return float(np.log(fine.mean() / coarse.mean())), float(np.log(fine / coarse).min())


def grain(picture: Array) -> float:
    """Like `sharpness`, an octave coarser. Noise fills the finest detail of a defocused photo, but not this."""
    fine, middle, coarse = (cv2.GaussianBlur(gray(picture), (0, 0), sigma_px) for sigma_px in _GRAIN_SIGMAS_PX)
    return float(np.log((cv2.absdiff(fine, middle).mean() + 1e-6) / (cv2.absdiff(middle, coarse).mean() + 1e-6)))


@dataclass(frozen=True)
class Look:
    """Of a whole photo."""

    gist: Array
    sharpness: float
    least_sharpness: float
    grain: float


@dataclass(frozen=True)
class Novelty:
    patches: Array  # (n, channels) float32: `likenesses` in good photos
    patch_folds: Array
    gists: Array  # (photos, channels) float32
    sharpnesses: Array
    least_sharpnesses: Array
    photo_folds: Array
    usual: Array  # the log distance of the strangest patch, which few good photos exceed
    spread: Array  # and how much that varies between good photos
    farthest: Array  # that a photo's gist may be from the nearest good one
    grains: Array = field(default_factory=lambda: np.zeros(0))  # models from before 0.5.0 have none

    def without(self, fold: int) -> Novelty:
        """As if the parts in this fold had never been seen."""
        patches = self.patch_folds != fold
        photos = self.photo_folds != fold
        return replace(
            self,
            patches=self.patches[patches],
            patch_folds=self.patch_folds[patches],
            gists=self.gists[photos],
            sharpnesses=self.sharpnesses[photos],
            least_sharpnesses=self.least_sharpnesses[photos],
            photo_folds=self.photo_folds[photos],
            grains=self.grains[photos[: len(self.grains)]],
        )

    def distances(self, patches: Array) -> Array:
        """In logarithms, from each of the `likenesses` to the nearest good one. All are usual if none was kept."""
        if not len(self.patches):
            return np.full(patches.shape[:-1], self.usual, np.float32)
        return log_distances(patches.astype(np.float32), self.patches)

    def logits(self, distances: Array) -> Array:
        """What to add to a detector's. A patch that is no stranger than a good photo's worst adds none."""
        return np.asarray(np.maximum((distances - self.usual) / self.spread, 0) * _LOGITS_PER_SPREAD, np.float32)

    def distance(self, look: Look) -> float:
        return float(np.linalg.norm(self.gists - look.gist, axis=1).min())

    def is_blurred(self, look: Look) -> bool:
        return bool(look.sharpness < self.sharpnesses.min() - _BLUR)

    def _has_lost_grain(self, look: Look) -> bool:
        if not len(self.grains):
            return False
        return bool(look.grain < self.grains.min() - max(_LEAST_GRAIN_MARGIN, self.grains.std() / 2))

    def is_partly_blurred(self, look: Look) -> bool:
        margin = np.clip(_LOCAL_BLUR_SPREADS * self.least_sharpnesses.std(), *_LOCAL_BLUR_RANGE)
        return bool(look.least_sharpness < self.least_sharpnesses.min() - margin) or self._has_lost_grain(look)

    def knows(self, look: Look) -> bool:
        return self.distance(look) <= float(self.farthest) and not self.is_blurred(look)


def learn_novelty(
    patches: Sequence[Array], looks: Sequence[Look], folds: Array, groups: Sequence[str], rng: np.random.Generator
) -> Novelty:
    """From good photos, each with its (n, channels) `likenesses`, and each measured against the other folds."""
    patch_folds = np.repeat(folds, [len(some) for some in patches])
    kept = rng.permutation(len(patch_folds))[:_MOST_PATCHES]
    novelty = Novelty(
        patches=np.vstack(patches)[kept].astype(np.float32),
        patch_folds=patch_folds[kept],
        gists=np.array([look.gist for look in looks], np.float32),
        sharpnesses=np.array([look.sharpness for look in looks]),
        least_sharpnesses=np.array([look.least_sharpness for look in looks]),
        photo_folds=folds,
        usual=np.zeros(()),
        spread=np.ones(()),
        farthest=np.zeros(()),
        grains=np.array([look.grain for look in looks]),
    )
    others = {fold: novelty.without(fold) for fold in set(folds)}
    worst = [others[fold].distances(some).max(initial=-9) for some, fold in zip(patches, folds, strict=True)]
    apart = [others[fold].distance(look) for look, fold in zip(looks, folds, strict=True)]
    margin = _FARTHEST_MARGIN + _FARTHEST_MARGIN_FOR_ONE_PART / len(set(groups))
    return replace(
        novelty,
        usual=np.asarray(np.percentile(worst, _USUAL_PERCENTILE)),
        spread=np.asarray(np.maximum(np.std(worst, ddof=1), _LEAST_SPREAD)),
        farthest=np.asarray(min(margin * np.percentile(apart, _USUAL_PERCENTILE), _FARTHEST_EVER)),
    )
