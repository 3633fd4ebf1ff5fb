"""How far each method's outline lies from the true one: the RMS in pixels, and in brackets its segments."""

from functools import partial

import contourpy
import numpy as np
import shapely
from _measure import header, row
from _parts import angle, bangle, cam, link, photograph

from partsight.core.drawing import Circle
from partsight.formats.dataset import read_dataset
from partsight.outline import trace

SIDE = 2000


def ours(photo, **options):
    loops = [loop for part in trace(photo, **options).drawing().parts for loop in part.loops]
    segments = sum(1 if isinstance(loop, Circle) else len(loop.bulges) for loop in loops)
    return [loop.flattened(0.002) * (1, -1) + (0, len(photo)) for loop in loops], segments


def methods(options):
    ways = {"partsight": ours, "partsight `--rough-only`": partial(ours, rough_only=True)}
    if options.no_peers:
        return ways
    import _outline_peers as peers

    return {
        **ways,
        **{name: partial(peers.enlarged, interpolation=flag) for name, flag in peers.INTERPOLATIONS.items()},
        "The thesis's edge interpolation": peers.edge_interpolated,
        "Canny with rays": peers.canny_rays,
        "vtracer": peers.vtraced,
    }


def error_and_segments(method, photo, truth):
    """From the method's points to the truth, so what a method leaves out does not count against it."""
    loops, segments = method(photo)
    if not loops:
        return np.inf, 0
    rings = [shapely.LinearRing(loop) for loop in loops]
    points = np.concatenate([shapely.line_interpolate_point(ring, np.arange(0, ring.length, 7.3)) for ring in rings])
    return np.sqrt(np.mean(truth.query_nearest(points, return_distance=True, all_matches=False)[1] ** 2)), segments


def pieces(lines):
    return shapely.STRtree(np.concatenate([shapely.linestrings(np.stack([line[:-1], line[1:]], 1)) for line in lines]))


def contours(mask):
    return [line - 0.5 for line in contourpy.contour_generator(z=np.pad(mask, 1)).lines(127.5)]


def cases(options):
    """Each column's photos, with their true outlines."""
    if options.outline:
        labelled = [item.read() for item in read_dataset(options.outline / "test")[:20]]
        return {"Median": [(photo, pieces(contours(mask))) for photo, mask in labelled]}
    rng = np.random.default_rng(0)
    columns = {}
    for shape in (bangle, link, angle, cam):
        made = [photograph(shape, SIDE, rng, backlit=backlit) for backlit in (False, True)]
        columns[shape.__name__.title()] = [
            (photo, pieces([np.array(ring.coords) for ring in shapely.get_rings(region)])) for photo, region in made
        ]
    return columns


def main(options):
    columns = cases(options)
    over_photos = np.median if options.outline else np.max
    header("Method", *columns)
    for name, method in methods(options).items():
        by_column = [[error_and_segments(method, *case) for case in column] for column in columns.values()]
        scores = [over_photos(column, axis=0) for column in by_column]
        row(name, *(f"{error:.3f} ({count:.0f})" if np.isfinite(error) else "No part" for error, count in scores))
