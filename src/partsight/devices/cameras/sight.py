"""What a frame says of the lamp and the lens, from a few dozen of its rows and columns."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from partsight.core.arrays import Array
from partsight.core.reasons import Reason

_LINES = 48
_FINE_PX, _COARSE_PX = 1.5, 5.0
_EDGES = 60
_LEAST_STEP = (0.04, 0.05)  # of full scale, and of the frame's white
_DARK = 0.03  # of full scale
_DIMMED = 0.25  # of the usual white
_LIKE = 0.3  # the share by which the background's tone may differ from the usual
_BLURRED_SHARE = 0.0025  # of the frame's longer side
_LEAST_BLURRED_PX = 3.5
_MOST_BLUR_PX = 50.0


def _slopes(lines: Array, sigma_px: float) -> Array:
    smooth = cv2.GaussianBlur(lines, (2 * round(3 * sigma_px) + 1, 1), sigma_px)
    return np.asarray(np.abs(smooth[:, 2:] - smooth[:, :-2]) / 2)


def _edges(lines: Array) -> Array:
    """(n, 2): at each peak of the coarse slope, that and the fine one."""
    coarse, fine = (_slopes(lines, sigma_px) for sigma_px in (_COARSE_PX, _FINE_PX))
    is_peak = (coarse[:, 1:-1] > coarse[:, :-2]) & (coarse[:, 1:-1] >= coarse[:, 2:])
    return np.column_stack([coarse[:, 1:-1][is_peak], fine[:, 1:-1][is_peak]])


def _blur_px(edges: Array) -> float:
    """A step's steepest slope falls as one over all its blur, so two smoothings give its own."""
    ratio = float(np.quantile(edges[:, 1] / edges[:, 0], 0.75)) ** 2
    square = (_COARSE_PX**2 - ratio * _FINE_PX**2) / max(ratio - 1, 1e-6)
    return float(np.clip(square, 0, _MOST_BLUR_PX**2) ** 0.5)


@dataclass(frozen=True)
class Sight:
    """Tones are shares of full scale."""

    white: float
    background: float  # at the frame's rim
    blur_px: float | None  # as a Gaussian's sigma; None with no edge in view
    is_filled: bool  # with edges, as by a textured surface
    side_px: int

    @classmethod
    def of(cls, frame: Array, full_scale: float) -> Sight:
        rows, columns = (np.linspace(0, side - 1, _LINES).astype(int) for side in frame.shape[:2])
        both = [
            np.atleast_3d(lines).mean(axis=2, dtype=np.float32) / full_scale
            for lines in (frame[rows], frame[:, columns].swapaxes(0, 1))
        ]
        both = [np.ascontiguousarray(lines) for lines in both]
        white = max(float(cv2.blur(lines, (5, 1)).max()) for lines in both)
        background = float(np.median(np.concatenate([lines[[1, -2]].ravel() for lines in both])))
        edges = np.vstack([_edges(lines) for lines in both])
        least_step = max(_LEAST_STEP[0], _LEAST_STEP[1] * white)
        edges = edges[edges[:, 0] * _COARSE_PX * (2 * np.pi) ** 0.5 > least_step]
        strongest = edges[edges[:, 0].argsort()[-_EDGES:]]
        blur_px = _blur_px(strongest) if len(edges) >= _LINES // 6 else None
        return cls(white, background, blur_px, len(edges) > 10 * _LINES, max(frame.shape[:2]))

    def _has_usual_background(self, usual: Sight) -> bool:
        return abs(self.background - usual.background) < _LIKE * usual.background + _DARK / 3

    def fault(self, usual: Sight | None, most_blur_px: float | None) -> Reason | None:
        """Why the frame must not be judged. `usual` is of the last one that was."""
        is_dimmed = usual and self.white < _DIMMED * usual.white and not self._has_usual_background(usual)
        if self.white < _DARK or is_dimmed:
            return Reason("frame-unlit", cause=Reason("too-dark"))
        limit_px = most_blur_px or max(_LEAST_BLURRED_PX, _BLURRED_SHARE * self.side_px)
        if self.blur_px and self.blur_px > limit_px:
            return Reason("lens-blurred", blur_px=self.blur_px, limit_px=limit_px)
        return None

    def why_bare(self, usual: Sight | None) -> Reason:
        """For a frame with light in it, but nothing to judge."""
        if usual and not self._has_usual_background(usual) and self.background < usual.background:
            return Reason("lens-covered")
        if usual and usual.is_filled and self.blur_px is None and self._has_usual_background(usual):
            return Reason("lens-misted")
        return Reason("station-empty")
