"""A scan's result as points for the page to draw."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from partsight.core.arrays import Array
from partsight.core.cloud import Intrinsics, Scan
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.photo import read_labels
from partsight.formats.scans import decode_scan, on_ray_grid, read_scan
from partsight.scan import class_colours, fit_camera, view_frame
from partsight.scan.cad import deviation_colours
from partsight.workspace.files import Files
from partsight.workspace.history import History

_MOST_POINTS = 1_000_000
_POINT = np.dtype([("place", "<f4", 3), ("colour", "u1", 3), ("score", "u1")])
_LIGHT = np.array([-0.35, -0.5, -0.8], np.float32)
_KEPT = (215, 220, 228)


def _missing(scan: Scan, cleaned: Scan) -> Array:
    """Of a list of points, those that the cleaned list lacks."""
    before, after = (
        np.ascontiguousarray(points, np.float32).view("V12")[:, 0] for points in (scan.points, cleaned.points)
    )
    return np.asarray(~np.isin(before, after))


def _shades(seen: Array) -> Array:
    """From 0 to 1: by slope on a grid, and else by depth."""
    if seen.ndim == 2:
        return np.asarray(0.75 - 0.25 * np.tanh(seen[:, 2] / (np.nanstd(seen[:, 2]) or 1)))
    down, across = (np.nan_to_num(np.roll(seen, -1, axis) - np.roll(seen, 1, axis)) for axis in (0, 1))
    normals = np.cross(down, across)
    lengths = np.linalg.norm(normals, axis=2)
    lit = np.divide(np.abs(normals @ _LIGHT), lengths, np.full_like(lengths, 0.5), where=lengths > 0)
    return np.asarray(0.3 + 0.7 * lit)


def _drawn(is_point: Array) -> Array:
    """Those of the points that the page gets. A regular step would show as stripes."""
    share = _MOST_POINTS / max(1, int(is_point.sum()))
    if share >= 1:
        return is_point
    return np.asarray(is_point & (np.random.default_rng(0).random(is_point.shape, np.float32) < share))


def _packed(places: Array, colours: Array, scores: Array, all_scores: Array) -> bytes:
    counts = np.bincount(all_scores, minlength=101).astype("<u4")
    low, high = np.quantile(places, [0.01, 0.99], axis=0)
    points = np.empty(len(places), _POINT)
    points["place"] = (places - (low + high) / 2) / (np.linalg.norm(high - low) / 2 or 1)
    points["colour"] = colours
    points["score"] = scores
    return counts.tobytes() + points.tobytes()


def _deviations(path: Path, tolerance_mm: float) -> bytes:
    """The part's points alone, in the model's frame."""
    file = read_scan(path)
    deviations_mm = file.fields()["scalar_deviation"]
    is_part = _drawn(file.scan.valid & ~np.isnan(deviations_mm))
    places = file.scan.points[is_part]
    shades = _shades(places.mean(axis=0) - places)
    colours = deviation_colours(deviations_mm[is_part], tolerance_mm) * shades[:, None]
    scores = np.zeros(len(places), np.uint8)
    return _packed(places, colours, scores, scores)


def packed(files: Files, key: str) -> bytes:
    """101 uint32, which count all points by score; then up to a million of them, each a `_POINT`.

    The points are about the origin and within 1 of it, with x to the scanner's right, y away from it and z up.
    """
    history = History(files.root)
    entry = history.entry(key)
    report = history.report(key)
    if entry.command == "deviate":
        return _deviations(history.file(key, "deviations.ply"), report["settings"]["tolerance_mm"])
    if entry.command not in ("clean", "segment") or not entry.input:
        raise InputError(Reason("result-without-points"))
    source = files.path(files.find("input", entry.input))
    camera = report["settings"]["intrinsics"]
    file = decode_scan(source.read_bytes(), source.suffix, camera and Intrinsics(**camera))
    scan = (on_ray_grid(file) if report["grid"] else file).scan
    scores = np.zeros(scan.valid.shape, np.uint8)
    colours = np.broadcast_to(np.array(_KEPT, np.uint8), scan.points.shape)
    if entry.command == "segment":
        palette = np.array([_KEPT, *class_colours(len(report["classes"]))], np.uint8)
        colours = palette[read_labels(history.file(key, "mask.png"))]
    elif "scores.png" in report["files"]:
        scores = read_labels(history.file(key, "scores.png"))
    elif scan.organized:
        scores[read_labels(history.file(key, "mask.png")) == 2] = 100
    else:
        scores[_missing(scan, read_scan(history.file(key, f"cleaned{source.suffix}")).scan)] = 100
    origin, axes = view_frame(scan, fit_camera(scan))
    seen = ((scan.points.clip(-1e30, 1e30) - origin) @ axes.T).astype(np.float32)
    drawn = _drawn(scan.valid)
    shaded = colours[drawn] * _shades(seen)[drawn].clip(0, 1).astype(np.float32)[:, None]
    places = seen[drawn][:, [0, 2, 1]] * np.array([1, 1, -1], np.float32)
    return _packed(places, shaded, scores[drawn], scores[scan.valid])
