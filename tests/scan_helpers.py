"""Scans whose artefacts are known, and scan files written without partsight."""

import struct

import numpy as np

FOCAL = 600.0


def bumpy_depth(size=(120, 160), noise_mm=0.08, seed=0):
    """A tilted table 300 mm away with a dome and a block on it. A footprint is about 0.5 mm."""
    rows, columns = np.indices(size)
    depth = 300 + 0.12 * rows - 0.04 * columns
    depth -= 0.5 * np.sqrt((30**2 - (rows - 60.0) ** 2 - (columns - 50.0) ** 2).clip(0))
    depth[30:80, 100:140] -= 12
    return depth + np.random.default_rng(seed).normal(0, noise_mm, size)


def from_depth(depth):
    rows, columns = np.indices(depth.shape)
    x, y = (columns - depth.shape[1] / 2) / FOCAL, (rows - depth.shape[0] / 2) / FOCAL
    return np.dstack([x * depth, y * depth, depth])


def spoiled_points():
    """Points in mm with a shadow of NaN, and a mask of the artefacts: lone points and a far island."""
    depth, false = bumpy_depth(), np.zeros((120, 160), bool)
    false[10::23, 8::29] = True
    depth[false] += np.resize([-25, 40, -60], false.sum())
    depth[88:108, 70:100], false[88:108, 70:100] = np.nan, False
    depth[96:99, 83:87], false[96:99, 83:87] = 380, True
    return from_depth(depth), false


def turned(points, seed=0):
    """In some other frame."""
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    return points @ (turn * np.linalg.det(turn)).T + (700, -90, 35)


PLY_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}
ENCODINGS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}


def table(points, kind="f4", **fields):
    columns = {axis: points[..., index].astype(kind) for index, axis in enumerate("xyz")} | fields
    return np.rec.fromarrays([np.ravel(column) for column in columns.values()], names=list(columns)).view(np.ndarray)


def ply(encoding, elements, remarks=(), newline="\n"):
    """Each element is a structured array, or a list of lists of vertex numbers."""
    order, header, body = ENCODINGS[encoding], ["ply", f"format {encoding} 1.0", *remarks], b""
    for name, rows in elements.items():
        header.append(f"element {name} {len(rows)}")
        if isinstance(rows, list):
            header.append("property list uchar int vertex_indices")
            for row in rows:
                text = " ".join(map(str, [len(row), *row])) + newline
                body += struct.pack(f"{order}B{len(row)}i", len(row), *row) if order else text.encode()
        else:
            header += [f"property {PLY_NAMES[rows.dtype[field].str[1:]]} {field}" for field in rows.dtype.names]
            if order:
                body += rows.astype(rows.dtype.newbyteorder(order)).tobytes()
            else:
                body += "".join(" ".join(map(str, row)) + newline for row in rows).encode()
    return newline.join([*header, "end_header", ""]).encode() + body


def photoneo_ply(points, encoding="binary_little_endian"):
    rows, columns = points.shape[:2]
    remark = f"obj_info Photoneo PLY PointCloud ( Width = {columns}; Height = {rows}; Ordered)"
    return ply(encoding, {"vertex": table(np.nan_to_num(points))}, [remark])
