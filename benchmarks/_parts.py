"""Generated photos of parts whose outline is known exactly."""

import cv2
import numpy as np
import shapely
from shapely import affinity


def _disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=2048)


def bangle():
    return _disc(0, 0, 1).difference(_disc(0, 0, 0.88))


def link():
    bar = shapely.LineString([(-0.65, 0), (0.65, 0)]).buffer(0.35, quad_segs=512)
    return bar.difference(shapely.union_all([_disc(-0.65, 0, 0.2), _disc(0.65, 0, 0.1), _disc(0, 0, 0.04)]))


def angle():
    return shapely.Polygon([(-0.7, -0.7), (0.7, -0.7), (0.7, -0.3), (-0.1, -0.3), (-0.4, 0.7), (-0.7, 0.7)])


def cam():
    angles = np.linspace(0, 2 * np.pi, 8000, endpoint=False)
    radii = 0.75 + 0.15 * np.cos(angles) + 0.1 * np.sin(3 * angles)
    return shapely.Polygon(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))


def photograph(shape, side, rng, *, backlit):
    """An 8-bit photo, `side` pixels square, and the part's region in it (y down)."""
    turned = affinity.rotate(shape(), rng.uniform(0, 360), (0, 0))
    region = affinity.affine_transform(turned, [0.4 * side, 0, 0, 0.4 * side, *(side / 2 + rng.uniform(-20, 20, 2))])
    rings = [np.rint(np.array(ring.coords) - 0.5).astype(np.int32) for ring in shapely.get_rings(region)]
    cover = cv2.fillPoly(np.zeros((side, side), np.uint8), rings, 1).astype(np.float32)
    rows, columns = np.nonzero(cv2.polylines(np.zeros((side, side), np.uint8), rings, True, 1, 5))
    shapely.prepare(region)
    steps = (np.arange(6) + 0.5) / 6
    cover[rows, columns] = np.mean(
        [shapely.contains_xy(region, columns + a, rows + b) for a in steps for b in steps], 0
    )
    part, ground = (25, 200) if backlit else (150, 55)
    shading = cv2.resize(
        rng.uniform(0.75, 1.25, (4, 4)).astype(np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )
    picture = cv2.GaussianBlur(ground + (part * shading - ground) * cover, (0, 0), 1.2)
    picture += 3 * rng.standard_normal(picture.shape, np.float32)
    return cv2.convertScaleAbs(picture), region
