"""Edge points to parts whose loops never cross."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from partsight._arrays import Array
from partsight.drawing import Contour, Loop
from partsight.outline import _cyclic
from partsight.outline._boundary import on_frame
from partsight.outline._edges import Edge
from partsight.outline._fitting import Fit, edge_noise, fit_loop, polygon_fit

SAGITTA_PX = 0.02  # arcs are flattened this finely, both to look for crossings and for solids
_NOISE_TO_TOLERANCE = 7.0
_FINEST_PX = 0.35
_SHORT_GAP_CELLS = 14
_BURR_SHARE = 0.004  # of the frame's side


@dataclass(frozen=True, eq=False)
class TracedLoop:
    """One loop of a part, with how it was measured. Lengths are in pixels."""

    loop: Loop  # y up
    edge: Edge  # y down
    tolerance_px: float
    residual_rms_px: float
    residual_max_px: float


@dataclass(frozen=True)
class Drafter:
    """Fits the loops of one photo."""

    size: tuple[int, int]
    cell_px: float

    def _upright(self, points: Array) -> Array:
        """With y up, and so in reverse order, to keep the metal on the left."""
        return np.asarray((points * (1, -1) + (0, self.size[0]))[::-1])

    def _tolerance(self, edge: Edge, extra_px: float) -> Array:
        # Fine teeth and knurls look like noise, so the tolerance has a ceiling.
        ceiling = max(1.5, 0.75 * self.cell_px)
        tolerance = np.clip(_NOISE_TO_TOLERANCE * edge_noise(edge.points), _FINEST_PX, ceiling)
        for run in _cyclic.runs(_cyclic.widened(~edge.measured, 2)):
            # Across a short gap, such as a corner that the networks cut, the measured sides know better than they do.
            gap_px = _cyclic.step_lengths(edge.points[run])[:-1].sum()
            is_short = gap_px < _SHORT_GAP_CELLS * self.cell_px and len(run) < len(tolerance) / 6
            tolerance[run] = np.maximum(tolerance[run], 0.4 * gap_px if is_short else max(0.75, 0.5 * self.cell_px))
        own_radius = np.sqrt(abs(_cyclic.signed_area(edge.points)) / np.pi)
        return np.asarray(np.maximum(tolerance, min(extra_px, 0.25 * own_radius)))

    def _traced(self, edge: Edge, fit: Fit, tolerance: float) -> TracedLoop:
        misses = np.abs(fit.distances)
        return TracedLoop(fit.loop, edge, tolerance, float(np.sqrt(np.mean(misses**2))), float(misses.max()))

    def _fitted(self, edge: Edge, extra_px: float, tightness: float) -> TracedLoop:
        tolerance = self._tolerance(edge, extra_px) * tightness
        rounding = max(2.2 * edge.blur_px + 2, 1.8 * self.cell_px) * tightness
        burr = 0 if on_frame(edge.points, self.size).any() else _BURR_SHARE * np.sqrt(np.prod(self.size)) * tightness
        fit = fit_loop(self._upright(edge.points), tolerance[::-1], rounding=rounding, burr=burr)
        return self._traced(edge, fit, float(np.median(tolerance)))

    def _attempt(self, number: int, edge: Edge, boundary: Array, extra_px: float) -> TracedLoop:
        """Ever more cautious. The last is the networks' own boundary, whose loops cannot cross."""
        if number < 2:
            return self._fitted(edge, extra_px if number == 0 else 0, (1, 0.6)[number])
        if number == 2:
            points = self._upright(edge.points)
            untangled = max(shapely.get_parts(shapely.Polygon(points).buffer(0)), key=lambda p: p.area, default=None)
            if untangled is not None and untangled.area > 0.9 * abs(_cyclic.signed_area(points)):
                ring = shapely.orient_polygons(untangled, exterior_cw=_cyclic.signed_area(points) < 0).exterior
                return self._traced(edge, polygon_fit(shapely.get_coordinates(ring)[:-1], _FINEST_PX), _FINEST_PX)
        guess = Edge(boundary, np.zeros(len(boundary), bool), np.ones(len(boundary), bool), edge.blur_px)
        return TracedLoop(Contour(self._upright(boundary), np.zeros(len(boundary))), guess, 0, 0, 0)

    def draft(self, edges: list[Edge], boundaries: list[Array], extras_px: list[float]) -> list[TracedLoop]:
        """Fit every loop, and fit again more closely those that cross themselves or another."""
        attempts = np.zeros(len(edges), int)
        traced: dict[int, TracedLoop] = {}
        again = list(range(len(edges)))
        while again:
            traced |= {i: self._attempt(attempts[i], edges[i], boundaries[i], extras_px[i]) for i in again}
            attempts[again] += 1
            again = [i for i in _crossing([loop.loop for loop in traced.values()]) if attempts[i] < 4]
        return list(traced.values())


def _crossing(loops: list[Loop]) -> list[int]:
    flat = [loop.flattened(SAGITTA_PX) for loop in loops]
    rings = np.array([shapely.LineString(np.vstack([points, points[:1]])) for points in flat])
    first, second = shapely.STRtree(rings).query(rings, "intersects")
    tangled = ~shapely.is_simple(rings) | np.array([len(points) < 3 for points in flat])
    return sorted({*np.flatnonzero(tangled).tolist(), *first[first != second].tolist()})
