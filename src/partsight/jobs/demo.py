"""Each job on generated samples."""

from __future__ import annotations

from pathlib import Path

from partsight._progress import Progress, silent
from partsight.formats.files import write_new
from partsight.formats.photo import encode_png
from partsight.jobs._results import output_folder
from partsight.jobs.outline import OutlineResult, outline_photo
from partsight.settings import OutlineSettings
from partsight.synthetic.outline import SAMPLE_NAMES, SAMPLE_PX_PER_MM, sample_photo


def demo(output: str | Path, *, progress: Progress = silent) -> list[OutlineResult]:
    """Write sample photos to `output/photos` and trace them into `output/outline`."""
    photos, results = output_folder(Path(output) / "photos"), []
    for index, name in enumerate(SAMPLE_NAMES, 1):
        write_new(photos / f"{name}.png", encode_png(sample_photo(name)))
        settings = OutlineSettings(px_per_mm=SAMPLE_PX_PER_MM, height=2)
        results.append(outline_photo(photos / f"{name}.png", Path(output) / "outline", settings))
        progress("Tracing the samples", index / len(SAMPLE_NAMES), name)
    return results
