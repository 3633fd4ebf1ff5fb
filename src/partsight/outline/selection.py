"""Tracing only a window of a photo, and choosing one part by a point or a box, or its false holes by points.

A box is its left, top, right and bottom, in the photo's pixels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import shapely

from partsight.core.arrays import Array
from partsight.core.errors import InputError, NoPartError
from partsight.core.images import within
from partsight.core.reasons import Reason
from partsight.outline._boundary import on_frame
from partsight.outline._edges import Edge
from partsight.outline._planes import levelled
from partsight.outline._trace import Silhouettes

Box = tuple[float, float, float, float]
Finder = Callable[..., Silhouettes]  # `find_silhouettes`, with its options given
Proposer = Callable[[Array, Box], Array]  # from a picture and a box in it to a bool mask of any size
_MARGIN = 0.2  # of a box's size: enough table around a part for the networks to tell the two apart
_SMALLEST_BOX_PX = 8
_WIDER_MARGIN = 0.6
_PICK_WINDOWS = (0.15, 0.05)  # half the side of each, as a share of the photo's
_WITHIN_BOX = 0.6  # of a part's area
_CONVINCING = 0.97  # of an edge is seen
_FILLS_BOX = 0.6
_CLEARLY_BETTER = 0.02
_RIM_CELLS = 2
_PREVIEW_PX = 1400
_SMALLEST_WINDOW_PX = 96
_WORTH_A_CLOSER_LOOK = 0.3  # of the area that was traced


def around(box: Box, size: tuple[int, ...], margin: float = _MARGIN) -> tuple[int, int, int, int]:
    """The box with a margin, in whole pixels and within a photo of this size."""
    low, high = np.reshape(box, (2, 2))
    sides = high - low
    reach = np.maximum(margin * (sides.max() + sides.min()) / 2, (_SMALLEST_WINDOW_PX - sides) / 2)
    left, top = np.maximum(np.floor(low - reach), 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(high + reach), size[1::-1]).astype(int).tolist()
    return left, top, right, bottom


def _shifted(found: Silhouettes, origin: tuple[int, int], size: tuple[int, ...]) -> Silhouettes:
    return replace(
        found,
        size=(size[0], size[1]),
        edges=[[replace(edge, points=edge.points + origin) for edge in part] for part in found.edges],
        boundaries=[[loop + origin for loop in part] for part in found.boundaries],
        edgeless=[loop + origin for loop in found.edgeless],
    )


def traced_within(photo: Array, window: tuple[int, int, int, int], find: Finder) -> Silhouettes:
    """The parts in a window, placed in the whole photo. The preview is still the window's."""
    left, top, right, bottom = window
    return _shifted(find(photo[top:bottom, left:right]), (left, top), photo.shape)


def bounds_of(loops: list[Array]) -> Box:
    points = np.vstack(loops)
    left, top = points.min(axis=0).tolist()
    right, bottom = points.max(axis=0).tolist()
    return left, top, right, bottom


def only(found: Silhouettes, indices: list[int]) -> Silhouettes:
    return replace(found, edges=[found.edges[i] for i in indices], boundaries=[found.boundaries[i] for i in indices])


def reaching_out(found: Silhouettes, region: shapely.Polygon) -> list[bool]:
    """For each part, whether it comes so near the region's rim that it may go on beyond."""
    clear = region.buffer(-_RIM_CELLS * max((outer.cell_px for outer, *_ in found.edges), default=0))
    shapely.prepare(clear)
    return [not shapely.contains_xy(clear, outer.points).all() for outer, *_ in found.edges]


def with_preview_of(photo: Array, found: Silhouettes) -> Silhouettes:
    return replace(found, preview=levelled(within(photo, _PREVIEW_PX)))


def traced_closely(photo: Array, box: Box, find: Finder) -> Silhouettes:
    """All that lies in the box. Parts that fill little of it are traced again, so that the networks see them large."""
    window = around(box, photo.shape, 0.02)
    found = traced_within(photo, window, find)
    if not found.edges:
        return found
    closer = around(bounds_of([part[0].points for part in found.edges] + found.edgeless), photo.shape)
    if shapely.box(*closer).area > _WORTH_A_CLOSER_LOOK * shapely.box(*window).area:
        return found
    again = traced_within(photo, closer, find)
    return again if again.edges and not any(reaching_out(again, shapely.box(*closer))) else found


@dataclass(frozen=True, eq=False)
class Choice:
    """One part, in the whole photo's pixels."""

    found: Silhouettes
    leaves_window: bool  # so it is cut off, though not by the photo's frame
    filling: float = 1.0  # how well its extent agrees with the box, from 0 to 1
    others: int = 0  # further shapes in the box, which are left out
    is_proposed: bool = False

    @property
    def seen(self) -> float:
        return float(np.mean(~np.concatenate([edge.uncertain for edge in self.found.edges[0]])))

    @property
    def is_convincing(self) -> bool:
        return self.seen >= _CONVINCING and self.filling >= _FILLS_BOX and not (self.others or self.leaves_window)

    @property
    def merit(self) -> float:
        return self.filling * self.seen / (1 + self.leaves_window)


def _region(part: list[Edge]) -> shapely.Polygon:
    return shapely.Polygon(part[0].points).buffer(0)


def _one_of(found: Silhouettes, index: int, window: tuple[int, int, int, int]) -> Choice:
    outer = found.edges[index][0]
    region = _region(found.edges[index])
    edgeless = [loop for loop in found.edgeless if shapely.contains_xy(region, *loop[0])]
    left, top, right, bottom = window
    margin_px = _RIM_CELLS * outer.cell_px
    on_window = on_frame(outer.points - (left, top), (bottom - top, right - left), margin_px)
    leaves_window = bool((on_window & ~on_frame(outer.points, found.size, margin_px)).any())
    return Choice(replace(only(found, [index]), edgeless=edgeless), leaves_window)


def _best_in(photo: Array, box: Box, margin: float, find: Finder) -> Choice | None:
    window = around(box, photo.shape, margin)
    found = traced_within(photo, window, find)
    frame = shapely.box(*box)
    regions = [_region(part) for part in found.edges]
    fillings = {
        index: (region.envelope & frame).area / (region.envelope | frame).area
        for index, region in enumerate(regions)
        if (region & frame).area > _WITHIN_BOX * region.area
    }
    if not fillings:
        return None
    best = max(fillings, key=lambda index: fillings[index])
    return replace(_one_of(found, best, window), filling=fillings[best], others=len(fillings) - 1)


def _as_proposed(photo: Array, box: Box, find: Finder, propose: Proposer, known: Choice | None) -> Choice | None:
    left, top, right, bottom = around(box, photo.shape)
    mask = propose(photo[top:bottom, left:right], (box[0] - left, box[1] - top, box[2] - left, box[3] - top))
    rough = mask.astype(np.float32)
    # A proposal tends to fill holes, so those that were plainly seen are opened again.
    scale = np.array(rough.shape[::-1]) / (right - left, bottom - top)
    for hole in known.found.edges[0][1:] if known else []:
        if (~hole.uncertain).mean() >= _CONVINCING:
            cv2.fillPoly(rough, [((hole.points - (left, top)) * scale).astype(np.int32)], [0])
    choice = _best_in(photo, box, _MARGIN, partial(find, rough=rough))
    return choice and replace(choice, is_proposed=True)


def _check_within(points: Array, size: tuple[int, ...]) -> None:
    if on_frame(points, size, -1e-9).any():
        raise InputError(Reason("choice-outside-photo", width=size[1], height=size[0]))


def in_box(photo: Array, corners: Box, find: Finder, propose: Proposer | None = None) -> Choice:
    """The part that fills a box, given by any two opposite corners.

    Only the box's surroundings are traced. Unless that convinces, a wider view and then a proposal are tried, and the
    one wins that best fills the box with an edge that the photo shows.
    """
    points = np.reshape(corners, (2, 2))
    _check_within(points.mean(axis=0, keepdims=True), photo.shape)
    box = bounds_of([points.clip(0, photo.shape[1::-1])])
    if min(box[2] - box[0], box[3] - box[1]) < _SMALLEST_BOX_PX:
        raise InputError(Reason("box-too-small", least=_SMALLEST_BOX_PX))
    best = _best_in(photo, box, _MARGIN, find)
    attempts: list[Callable[[], Choice | None]] = [lambda: _best_in(photo, box, _WIDER_MARGIN, find)]
    if propose:
        attempts.append(lambda: _as_proposed(photo, box, find, propose, best))
    for attempt in attempts:
        if best and best.is_convincing:
            break
        if (other := attempt()) and (not best or other.merit > best.merit + _CLEARLY_BETTER):
            best = other
    if not best:
        raise NoPartError(Reason("no-part-in-box"))
    return best


def _at(photo: Array, point: tuple[float, float], window: tuple[int, int, int, int], find: Finder) -> Choice | None:
    """The smallest part around the point, as one may lie in another's hole."""
    found = traced_within(photo, window, find)
    around_point = [index for index, part in enumerate(found.edges) if shapely.contains_xy(_region(part), *point)]
    return _one_of(found, around_point[-1], window) if around_point else None


def at_point(photo: Array, point: tuple[float, float], within_box: Box, find: Finder) -> Choice:
    """The part that a point lies on, or in a hole of. A small part is looked for, and traced, in a closer view."""
    _check_within(np.array([point]), photo.shape)
    x, y = point
    reaches = np.multiply(_PICK_WINDOWS, max(photo.shape))
    for box in [within_box, *((x - reach, y - reach, x + reach, y + reach) for reach in reaches)]:
        window = around(box, photo.shape, 0.02)
        if (choice := _at(photo, point, window, find)) and not choice.leaves_window:
            break
    else:
        raise NoPartError(Reason("no-part-at-point", x=x, y=y))
    closer = around(bounds_of([choice.found.edges[0][0].points]), photo.shape)
    if shapely.box(*closer).area > _WORTH_A_CLOSER_LOOK * shapely.box(*window).area:
        return choice
    again = _at(photo, point, closer, find)
    return again if again and again.merit > choice.merit - _CLEARLY_BETTER else choice


def with_holes_filled(found: Silhouettes, points: Sequence[tuple[float, float]]) -> tuple[Silhouettes, int]:
    """Without the hole at each point and whatever lies in it, and how many holes that is."""
    holes = {hole: shapely.Polygon(hole.points) for _, *part_holes in found.edges for hole in part_holes}
    filled = set()
    for x, y in points:
        if not (around_it := [hole for hole, shape in holes.items() if shapely.contains_xy(shape, x, y)]):
            raise InputError(Reason("no-hole-at", x=x, y=y))
        filled.add(min(around_it, key=lambda hole: holes[hole].area))
    shapes = [holes[hole] for hole in filled]
    parts = [
        [pair for pair in zip(edges, loops, strict=True) if pair[0] not in filled]
        for edges, loops in zip(found.edges, found.boundaries, strict=True)
        if not shapely.contains_xy(shapes, *edges[0].points[0]).any()
    ]
    edges = [[edge for edge, _ in part] for part in parts]
    return replace(found, edges=edges, boundaries=[[loop for _, loop in part] for part in parts]), len(filled)
