"""Photos and loops whose geometry is known."""

import os

import cv2
import numpy as np
import pytest
import shapely

from partsight.core.drawing import Circle, Contour, Drawing, Part


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=256)


def cover(region, size):
    """Each pixel's share inside a region (y down), from exact point tests at 4 x 4 places in it."""
    shapely.prepare(region)
    y, x = np.mgrid[: size[0], : size[1]] + 0.5
    share = shapely.contains_xy(region, x, y).astype(np.float32)
    near = cv2.morphologyEx(share, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    steps = (np.arange(4) - 1.5) / 4
    share[near] = np.mean([shapely.contains_xy(region, x[near] + a, y[near] + b) for a in steps for b in steps], axis=0)
    return share


def photograph(region, size=(600, 800), part=40, ground=210, noise=1.5, blur=1.0, seed=0):
    picture = cv2.GaussianBlur(ground + (part - ground) * cover(region, size), (0, 0), blur)
    return (picture + np.random.default_rng(seed).normal(0, noise, size)).round().clip(0, 255).astype(np.uint8)


unix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such names, signals or permissions")


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
    return path


def ring_points(region, noise=0.0, seed=0, spacing=1.0):
    """Points along a region's outside, counter-clockwise."""
    ring = shapely.orient_polygons(region).exterior
    stations = np.arange(0, ring.length - spacing / 2, spacing) + 0.37
    points = shapely.get_coordinates(shapely.line_interpolate_point(ring, stations))
    return points + np.random.default_rng(seed).normal(0, noise, points.shape)


def distances(points, line):
    return shapely.distance(shapely.points(points), line)


def as_ring(loop):
    return shapely.LinearRing(loop.flattened(0.001))


def plate_drawing():
    """A 30 x 10 mm plate with one round end, a 4 mm hole and a 2 x 2 mm window, and a 6 mm disc."""
    outer = Contour(np.array([[5.0, 5], [35, 5], [35, 15], [5, 15]]), np.array([0, 1.0, 0, 0]))
    window = Contour(np.array([[10.0, 7], [10, 9], [12, 9], [12, 7]]), np.zeros(4))
    return Drawing((Part(outer, (Circle(33, 10, 2), window)), Part(Circle(10, 25, 3))), 50, 40, "mm")


PLATE_AREA = 300 + np.pi * 12.5 - np.pi * 4 - 4
