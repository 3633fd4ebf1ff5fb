"""Artefact labels with no labelling: a point is false if the other views of the same object contradict it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from partsight._arrays import Array
from partsight._progress import Progress, silent
from partsight.cloud import ARTEFACT, GEOMETRY, Scan
from partsight.errors import InputError
from partsight.scan._camera import Camera, sample
from partsight.scan._classify import required_camera

LEAST_VIEWS = 3
_PARTNERS = 12  # each view is compared with those that overlap it most
_SAME_SURFACE = 15  # footprints, while the views' match is still being measured
_LEAST_TOLERANCE, _TOLERANCE_MISFITS = 3.0, 5
_POSE_SCALES = (1.0, 1000.0, 0.001)  # poses are often in metres when points are in mm


@dataclass(frozen=True)
class ViewLabels:
    labels: list[Array]  # for each view, uint8: 0 no point or no other view tells, 1 geometry, 2 artefact
    tolerance: float  # in footprints
    pose_scale: float  # the scans' units in one of the poses'
    poses_inverted: bool


@dataclass(frozen=True)
class _View:
    scan: Scan
    camera: Camera

    @cached_property
    def depth(self) -> Array:
        return self.camera.depth(self.scan.points)

    @cached_property
    def some_points(self) -> Array:
        return sample(self.scan, 1500)[1]

    def look(self, points: Array, move: Array) -> tuple[Array, Array, Array]:
        """Which of another view's points fall on this grid after a (4, 4) move, their flat cells, and their depths."""
        rows, columns = self.depth.shape
        with np.errstate(over="ignore", invalid="ignore"):
            points = points @ move[:3, :3].T.astype(points.dtype) + move[:3, 3].astype(points.dtype)
            x, y = np.rint(self.camera.project(points)).T
        inside = np.flatnonzero((x >= 0) & (x < columns) & (y >= 0) & (y < rows))
        return (
            inside,
            y[inside].astype(np.intp) * columns + x[inside].astype(np.intp),
            self.camera.depth(points[inside]),
        )

    def misfits(self, other: _View, move: Array) -> Array:
        _, cells, depths = self.look(other.some_points, move)
        apart = np.abs(depths - self.depth.ravel()[cells])
        return np.asarray(apart[apart < _SAME_SURFACE])


def _square(radius: int) -> Array:
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def _nearest(depth: Array, radius: int) -> Array:
    return cv2.erode(np.nan_to_num(depth, nan=np.inf), _square(radius))


def _moves(poses: Array) -> Array:
    """[to, from]: from one view's frame to another's."""
    return np.asarray(np.linalg.inv(poses)[:, None] @ poses)


def _read_as_fits(views: Sequence[_View], poses: Array) -> tuple[Array, float, bool]:
    """The poses in the unit and the direction in which the views match best."""
    readings, step = [], -(-len(views) // 8)
    for inverted in (False, True):
        for scale in _POSE_SCALES:
            scaled = np.linalg.inv(poses) if inverted else poses.copy()
            scaled[:, :3, 3] *= scale
            moves = _moves(scaled)
            pairs = [(to, (to + ahead) % len(views)) for to in range(0, len(views), step) for ahead in (1, 2)]
            match = sum((1 / (1 + views[to].misfits(views[of], moves[to, of]))).sum() for to, of in pairs)
            readings.append((match, -len(readings), scaled, scale, inverted))
    return max(readings, key=lambda reading: reading[:2])[2:]


def _agreement(points: Array, other: _View, move: Array, tolerance: float) -> Array:
    """Whether the other view has a point at each of these."""
    inside, cells, depths = other.look(points, move)
    choices = (other.depth, _nearest(other.depth, 1), -_nearest(-other.depth, 1))
    agrees = np.zeros(len(points), bool)
    agrees[inside] = np.any([np.abs(depths - choice.ravel()[cells]) < tolerance for choice in choices], axis=0)
    return agrees


def _seen_through(points: Array, other: _View, sure: Array, move: Array, tolerance: float, slack_px: int) -> Array:
    """Whether the other view sees a true surface behind each point, and nothing at the point."""
    inside, cells, depths = other.look(points, move)
    is_clear = sure & (cv2.blur(other.scan.valid.astype(np.float32), _square(slack_px).shape) > 0.7)
    through = np.zeros(len(points), bool)
    through[inside] = is_clear.ravel()[cells] & (depths + tolerance < _nearest(other.depth, slack_px).ravel()[cells])
    return through


def _behind_surface(view: _View, surface: Array, move: Array, tolerance: float, slack_px: int) -> Array:
    """Whether each point could only be seen through a true surface of another view, as a mirror's ghost is."""
    _, cells, depths = view.look(surface, move)
    front = np.full(view.depth.shape, np.inf, np.float32)
    np.minimum.at(front.ravel(), cells, depths)
    front = np.where(np.isinf(front), cv2.erode(front, _square(1)), front)
    return np.asarray((view.depth > cv2.dilate(front, _square(slack_px + 1)) + tolerance)[view.scan.valid])


def label_views(
    scans: Sequence[Scan],
    poses: Sequence[Array] | None = None,
    *,
    tolerance: float | None = None,
    progress: Progress = silent,
) -> ViewLabels:
    """Label organized scans of one object that did not move.

    Views that have a point in the same place vote for it. A view votes against it if it sees through that place, or
    sees a surface that would hide it; only points that some view confirms can do that. A tie gets no label.

    Parameters
    ----------
    poses
        A (4, 4) matrix for each scan, into a common frame. Without them, the scans are already in one.
    tolerance
        In footprints. By default five times the views' median misfit, and at least three.
    """
    if len(scans) < LEAST_VIEWS:
        raise InputError(f"it takes {LEAST_VIEWS} or more views to outvote a point, and there are {len(scans)}")
    views, count = [_View(scan, required_camera(scan)) for scan in scans], len(scans)
    fitted, scale, inverted = _read_as_fits(views, np.array([np.eye(4)] * count if poses is None else poses, float))
    moves, partners, misfits = _moves(fitted), [], []
    for index, view in enumerate(views):
        apart = {other: views[other].misfits(view, moves[other, index]) for other in range(count) if other != index}
        partners.append(sorted(apart, key=lambda other: -len(apart[other]))[:_PARTNERS])
        misfits += [apart[other] for other in partners[-1]]
    pooled = np.concatenate(misfits)
    # Surfaces that merely cross are apart by any distance alike, so the median is half the range.
    if len(pooled) < 50 * count or np.median(pooled) > _SAME_SURFACE / 3:
        raise InputError("the views do not match each other; check their poses, and that they show the same object")
    tolerance = tolerance or max(_LEAST_TOLERANCE, _TOLERANCE_MISFITS * float(np.median(pooled)))
    slack_px = max(1, min(20, round(tolerance / 3)))

    votes = [np.zeros(view.depth.shape, np.int8) for view in views]
    for index, view in enumerate(views):
        points = view.scan.points[view.scan.valid]
        votes[index][view.scan.valid] = sum(
            _agreement(points, views[j], moves[j, index], tolerance) for j in partners[index]
        )
        progress("Comparing the views", (index + 1) / count / 3, "")
    confirmed, labels = [vote > 0 for vote in votes], []
    for index, view in enumerate(views):
        points, against = view.scan.points[view.scan.valid], np.zeros(np.count_nonzero(view.scan.valid), np.int8)
        for j in partners[index]:
            through = _seen_through(points, views[j], confirmed[j], moves[j, index], tolerance, slack_px)
            surface = views[j].scan.points[confirmed[j]]
            against += through | _behind_surface(view, surface, moves[index, j], tolerance, slack_px)
        votes[index][view.scan.valid] -= against
        labels.append(np.select([votes[index] > 0, votes[index] < 0], [GEOMETRY, ARTEFACT]).astype(np.uint8))
        progress("Comparing the views", (count + 2 * (index + 1)) / count / 3, "")
    return ViewLabels(labels, tolerance, scale, inverted)
