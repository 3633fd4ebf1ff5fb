"""A dense 2064 x 1544 scan beside Open3D's statistical filter, on the same points and cores. Needs `open3d`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import open3d
from _measure import PARTSIGHT, median_seconds, peak_megabytes, run

from partsight.scan import Intrinsics, Scan, clean

WIDTH, HEIGHT = 2064, 1544


def dense_points(rng):
    """Steps and waves 450 mm away, with a point in every cell and 2 % of them off the surface."""
    rows, columns = np.indices((HEIGHT, WIDTH))
    depth = 450 + 0.04 * rows + 8 * np.sin(columns / 70) - 15 * ((rows // 300 + columns // 400) % 2)
    depth += rng.normal(0, 0.06, depth.shape) + (rng.random(depth.shape) < 0.02) * rng.normal(0, 10, depth.shape)
    return Intrinsics(2250, 2250, WIDTH / 2, HEIGHT / 2).points(depth)


def photoneo_ply(points):
    fields = ["x", "y", "z", "nx", "ny", "nz", "Texture32"]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"obj_info Photoneo PLY PointCloud ( Width = {WIDTH}; Height = {HEIGHT})",
        f"element vertex {WIDTH * HEIGHT}",
        *(f"property float {name}" for name in fields),
        "end_header\n",
    ]
    return "\n".join(header).encode() + np.dstack([points, -points / 450, points[..., 2]]).astype("<f4").tobytes()


def main():
    points = dense_points(np.random.default_rng(0))
    ours = median_seconds([lambda: clean(Scan.of(points))] * 5)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.reshape(-1, 3).astype(float)))
    theirs = median_seconds([partial(cloud.remove_statistical_outlier, 20, 2.0)] * 3)
    print("| Case | Result |\n|---|---|")
    print(f"| Array to mask, warm | {ours:.2f} s |")
    print(f"| Open3D {open3d.__version__} | {theirs:.1f} s, {theirs / ours:.1f} times as long |")
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / "dense.ply").write_bytes(photoneo_ply(points))
        command = [*PARTSIGHT, "clean", path, "-o"]
        whole = median_seconds([partial(run, *command, Path(scratch) / str(index)) for index in range(3)])
        megabytes = peak_megabytes(*command, Path(scratch) / "peak")
        print(f"| 89 MB PLY to all files, whole process | {whole:.1f} s, {megabytes:.0f} MB |")
    listed = median_seconds([lambda: clean(Scan.of(points.reshape(-1, 3)))])
    print(f"| The same points with no grid | {listed:.0f} s |")


if __name__ == "__main__":
    main()
