"""Scan files: PLY, PCD, depth images and NumPy arrays. Each can write itself again with some points removed."""

from partsight.formats.scans._camera_files import read_intrinsics, read_pose
from partsight.formats.scans._pcd import encode_pcd
from partsight.formats.scans._ply import encode_ply
from partsight.formats.scans._read import MAX_FILE_MB, decode_scan, intrinsics_for, read_scan, scans_in
from partsight.formats.scans._scan_file import ScanFile

__all__ = [
    "MAX_FILE_MB",
    "ScanFile",
    "decode_scan",
    "encode_pcd",
    "encode_ply",
    "intrinsics_for",
    "read_intrinsics",
    "read_pose",
    "read_scan",
    "scans_in",
]
