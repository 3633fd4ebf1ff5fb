"""Each job on generated samples."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from partsight._progress import Progress, silent
from partsight.formats.files import write_new
from partsight.formats.photo import encode_png
from partsight.formats.scans import encode_pcd
from partsight.jobs._results import output_folder
from partsight.jobs._scan_job import ScanResult
from partsight.jobs.outline import OutlineResult, outline_photo
from partsight.jobs.scan import CleanReport, clean_scan
from partsight.settings import OutlineSettings
from partsight.synthetic.outline import SAMPLE_NAMES, SAMPLE_PX_PER_MM, sample_photo
from partsight.synthetic.sample_scan import sample_scan


@dataclass(frozen=True)
class Demo:
    outlines: list[OutlineResult]
    scan: ScanResult[CleanReport]


def demo(output: str | Path, *, progress: Progress = silent) -> Demo:
    """Write samples to `output/photos` and `output/scans`, and their results to `output/outline` and `output/clean`."""
    photos, outlines = output_folder(Path(output) / "photos"), []
    for index, name in enumerate(SAMPLE_NAMES, 1):
        write_new(photos / f"{name}.png", encode_png(sample_photo(name)))
        settings = OutlineSettings(px_per_mm=SAMPLE_PX_PER_MM, height=2)
        outlines.append(outline_photo(photos / f"{name}.png", Path(output) / "outline", settings))
        progress("Tracing the samples", index / len(SAMPLE_NAMES), name)
    scan = output_folder(Path(output) / "scans") / "parts.pcd"
    write_new(scan, encode_pcd(sample_scan()))
    return Demo(outlines, clean_scan(scan, Path(output) / "clean"))
