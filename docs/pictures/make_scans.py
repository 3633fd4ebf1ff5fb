"""Makes the demo's scan and the picture of it cleaned. With an `objects` and a `materials` model, also theirs."""

import sys
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import partsight
from partsight.formats.photo import encode_jpeg, read_photo
from partsight.formats.scans import encode_pcd
from partsight.synthetic.sample_scan import SAMPLE_FILE, STEP_MM, sample_scan
from partsight.synthetic.scan import virtual_scans

SAMPLE_SEED, SEGMENTED_SEED = 5, 9


def scanned(seed, side_px, labels):
    return next(virtual_scans(np.random.default_rng([2000, seed]), side_px, labels))


def save(name, picture):
    small = cv2.resize(picture, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    Path(__file__).with_name(name).write_bytes(encode_jpeg(small))


def main(scratch):
    made, path = scanned(SAMPLE_SEED, 520, "objects"), scratch / "scan.pcd"
    depth = np.nan_to_num(made.scan.points[..., 2] / STEP_MM).round()
    np.savez_compressed(
        SAMPLE_FILE, depth=np.where(depth < 2**16, depth, 0).astype("u2"), intrinsics=astuple(made.rig.intrinsics)
    )
    path.write_bytes(encode_pcd(sample_scan()))
    save("clean.jpg", read_photo(partsight.clean_scan(path, scratch).folder / "preview.png"))
    if models := sys.argv[1:]:
        path.write_bytes(encode_pcd(scanned(SEGMENTED_SEED, 352, "objects").scan))
        folders = (partsight.segment_scan(path, scratch, partsight.SegmentSettings(model=m)).folder for m in models)
        save("segment.jpg", np.hstack([np.hsplit(read_photo(folder / "preview.png"), 2)[0] for folder in folders]))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
