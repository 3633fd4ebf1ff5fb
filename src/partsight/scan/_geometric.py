"""Artefacts in a list of points, which has no grid for a network to look at."""

from __future__ import annotations

import cv2
import numpy as np

from partsight._arrays import Array

_NEIGHBOURS = 16
_CHUNK = 100_000
_SPARSER = 3.0  # times the spacing of its neighbours
_OFF_NOISES, _OFF_REACH = 8.0, 0.6
_ISLAND_POINTS, _ISLAND_SHARE, _ISLAND_REACHES = 50, 0.002, 5.0


def _off_plane(points: Array, around: Array) -> tuple[Array, Array]:
    """Each point's distance from the plane through its neighbours, and their own spread about it."""
    middle = around.mean(axis=1)
    around = around - middle[:, None]
    variances, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around / around.shape[1])
    return np.abs(((points - middle) * axes[..., 0]).sum(axis=1)), np.sqrt(variances[:, 0].clip(0))


def _islands(points: Array, neighbours: Array, linked: Array, reach: Array) -> Array:
    """Small clusters that lie far from every large one."""
    from scipy import sparse, spatial

    starts = np.append(0, np.cumsum(linked.sum(axis=1)))
    graph = sparse.csr_array((np.ones(starts[-1], bool), neighbours[linked], starts), shape=(len(points),) * 2)
    clusters = sparse.csgraph.connected_components(graph, directed=False)[1]
    small = np.bincount(clusters)[clusters] <= min(_ISLAND_POINTS, _ISLAND_SHARE * len(points))
    if not small.any() or small.mean() > 0.5:
        return np.zeros(len(points), bool)
    distances, nearest = spatial.KDTree(points[~small], balanced_tree=False).query(points[small])
    is_close = np.zeros(clusters.max() + 1, bool)
    is_close[clusters[small][distances < _ISLAND_REACHES * reach[~small][nearest]]] = True
    return np.asarray(small & ~is_close[clusters])


def strays(points: Array) -> Array:
    """True for each of (n, 3) points that is much sparser than its neighbours, off their surface, or in a far island.

    Every test compares a point with its own neighbours, so a cloud may be dense in one place and thin in another.
    """
    from scipy import spatial

    # Merged clouds hold some points many times, which would leave those no spacing to compare with.
    points, copies = np.unique(points.clip(-1e30, 1e30), axis=0, return_inverse=True)
    if len(points) <= _NEIGHBOURS:
        return np.zeros(len(copies), bool)
    points = points.astype(float) - np.median(points, axis=0)
    tree, chunks = spatial.KDTree(points, balanced_tree=False), range(0, len(points), _CHUNK)
    neighbours, distances = (
        np.empty((len(points), _NEIGHBOURS), np.int32),
        np.empty((len(points), _NEIGHBOURS), np.float32),
    )
    off, noise = np.empty((2, len(points)), np.float32)
    for part in (np.s_[start : start + _CHUNK] for start in chunks):
        distances[part], neighbours[part] = tree.query(
            points[part], range(2, _NEIGHBOURS + 2), workers=max(1, cv2.getNumThreads())
        )
        off[part], noise[part] = _off_plane(points[part], points[neighbours[part]])
    reach = distances[:, -1]
    usual_reach, usual_noise = (np.median(values[neighbours], axis=1) for values in (reach, noise))
    sparse = reach > _SPARSER * usual_reach
    raised = (off > _OFF_NOISES * np.maximum(noise, usual_noise)) & (off > _OFF_REACH * usual_reach)
    linked = distances <= np.minimum(reach[:, None], 2 * reach[neighbours])
    return np.asarray((sparse | raised | _islands(points, neighbours, linked, reach))[copies.ravel()])
