"""A scan file to a folder with the same file cleaned, its points labelled, or its gaps left out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from partsight._captions import ORANGE
from partsight._progress import Progress, silent
from partsight.cloud import ARTEFACT
from partsight.errors import InputError
from partsight.formats.files import read_bytes
from partsight.formats.photo import encode_mask, encode_png
from partsight.formats.scans import MAX_FILE_MB, ScanFile, decode_scan, encode_ply, intrinsics_for, scans_in
from partsight.jobs._batch import Failure, Inputs, run_batch
from partsight.jobs._results import RECORD_NAME, Record, Source, find_slot, output_folder, printable, sha256
from partsight.models import Model, load_model
from partsight.scan import (
    GRAY,
    LEAST_POINTS,
    Cleaning,
    Method,
    class_colours,
    clean,
    clean_model,
    fit_camera,
    preview,
    segment,
)
from partsight.settings import CleanSettings, ScanSettings, SegmentSettings

_MUCH_REMOVED, _TOO_MUCH_REMOVED = 0.15, 0.5


class ScanReport(Record, frozen=True):
    """The content of `result.json` for `compact`, and the start of the others'."""

    grid: tuple[int, int] | None  # width and height
    points: int
    warnings: list[str]


class CleanReport(ScanReport, frozen=True):
    method: Method
    threshold: float | None
    kept: int
    removed: int


class SegmentReport(ScanReport, frozen=True):
    classes: dict[str, int]  # points in each, in the order of their numbers from 1


Report = TypeVar("Report", bound=ScanReport)
Work = tuple[dict[str, Any], dict[str, bytes]]  # a report's own fields, and the files


@dataclass(frozen=True)
class ScanResult(Generic[Report]):
    source: Path
    folder: Path
    report: Report
    kept: bool  # the folder already held this result


@dataclass(frozen=True)
class _Job(Generic[Report]):
    command: str
    report: type[Report]
    settings: ScanSettings
    model: Model | None
    work: Callable[[ScanFile, str], Work]  # given the file and its suffix

    def run(self, source: Path, output: Path) -> ScanResult[Report]:
        content = read_bytes(source, limit_mb=MAX_FILE_MB)
        intrinsics = intrinsics_for(source, self.settings.intrinsics)
        record = Record(
            command=self.command,
            input=Source(name=printable(source.name), sha256=sha256(content)),
            models={"scan": self.model.sha256} if self.model else {},
            settings=self.settings.model_dump(mode="json", exclude={"model"})
            | {"intrinsics": intrinsics and asdict(intrinsics)},
        )
        names = [
            "mask.png",
            "preview.png",
            "labelled.ply",
            "compact.ply",
            f"compact{source.suffix}",
            f"cleaned{source.suffix}",
        ]
        slot = find_slot(output, source, record, names)
        if not (kept := slot.holds(record)):
            file = decode_scan(content, source.suffix, intrinsics)
            if not (points := np.count_nonzero(file.scan.valid)):
                raise InputError("it holds no points, only gaps")
            fields, files = self.work(file, source.suffix)
            grid = file.scan.valid.shape[::-1] if file.scan.organized else None
            slot.write(
                self.report.model_validate(dict(record) | {"warnings": []} | fields | {"grid": grid, "points": points}),
                files,
            )
        return ScanResult(
            source, slot.folder, self.report.model_validate_json((slot.folder / RECORD_NAME).read_bytes()), kept
        )

    def run_all(
        self, scans: Inputs, output: str | Path, activity: str, progress: Progress
    ) -> Iterator[ScanResult[Report] | Failure]:
        folder = output_folder(output)
        return run_batch(lambda source: self.run(source, folder), scans, scans_in, activity, progress)


def _clean_warnings(cleaning: Cleaning, share: float, settings: CleanSettings) -> list[str]:
    if cleaning.method == "none":
        return [f"under {LEAST_POINTS} points are too few to judge, so the scan is unchanged"]
    notes = [f"{share:.0%} of the points were removed; check preview.png"] * (share > _MUCH_REMOVED)
    if cleaning.method == "geometric":
        why = "its grid is not that of one camera" if cleaning.mask.ndim == 2 else "it has no grid"
        unused = ", and --model and --threshold do not apply" * bool(settings.model or settings.threshold)
        notes.append(f"{why}, so only stray points were looked for{unused}; the network needs an organized scan")
    return notes


def _cleaner(settings: CleanSettings) -> _Job[CleanReport]:
    model = clean_model(load_model(settings.model, "scan") if settings.model else None)

    def work(file: ScanFile, suffix: str) -> Work:
        cleaning = clean(file.scan, model=model, threshold=settings.threshold, repeat=settings.repeat)
        removed, points = int(cleaning.removed.sum()), int(file.scan.valid.sum())
        if removed > _TOO_MUCH_REMOVED * points and not settings.threshold:
            raise InputError(
                f"{removed / points:.0%} of its points look like artefacts, so the scan is bad or unlike those that "
                "the model knows; scan again, train a model for this scanner, or give --threshold to clean it anyway"
            )
        legend = [(f"kept {points - removed:,}", GRAY), (f"removed {removed:,}", ORANGE)]
        files = {
            f"cleaned{suffix}": file.without(cleaning.removed),
            "preview.png": encode_png(preview(file.scan, cleaning.camera, cleaning.mask, legend, marked_from=ARTEFACT)),
        }
        counts = {
            "kept": points - removed,
            "removed": removed,
            "warnings": _clean_warnings(cleaning, removed / points, settings),
        }
        mask = {"mask.png": encode_mask(cleaning.mask)} if file.scan.organized else {}
        return counts | {"method": cleaning.method, "threshold": cleaning.threshold}, files | mask

    return _Job("clean", CleanReport, settings, model, work)


def _segmenter(settings: SegmentSettings) -> _Job[SegmentReport]:
    model = load_model(settings.model, "scan")
    names, colours = model.manifest.classes, class_colours(len(model.manifest.classes))

    def work(file: ScanFile, suffix: str) -> Work:
        classes = segment(file.scan, model)
        counts = np.bincount(classes.ravel(), minlength=len(names) + 1)[1:].tolist()
        channels = np.array([(0, 0, 0), *colours], np.uint8).T
        fields = {name: channel[classes] for name, channel in zip(("red", "green", "blue"), channels, strict=True)}
        key = tuple(f"label {number} is {name}" for number, name in enumerate(names, 1))
        picture = preview(file.scan, fit_camera(file.scan), classes, list(zip(names, colours, strict=True)))
        return {"classes": dict(zip(names, counts, strict=True))}, {
            "mask.png": encode_mask(classes),
            "labelled.ply": encode_ply(file.scan, fields | {"label": classes}, key),
            "preview.png": encode_png(picture),
        }

    return _Job("segment", SegmentReport, settings, model, work)


def _compactor(settings: ScanSettings) -> _Job[ScanReport]:
    return _Job(
        "compact", ScanReport, settings, None, lambda file, _: ({}, {f"compact{file.compact_suffix}": file.compacted()})
    )


def clean_scan(scan: str | Path, output: str | Path, settings: CleanSettings | None = None) -> ScanResult[CleanReport]:
    """Remove one scan's artefacts, into `output/STEM/`.

    Raises
    ------
    InputError
        If the scan or the model cannot be read, or if most of the scan would go.
    OutputError
        If the result cannot be written.
    """
    return _cleaner(settings or CleanSettings()).run(Path(scan), output_folder(output))


def clean_scans(
    scans: Inputs, output: str | Path, settings: CleanSettings | None = None, *, progress: Progress = silent
) -> Iterator[ScanResult[CleanReport] | Failure]:
    """Clean scans, or folders of them, one for each step of the iterator. A bad scan gives a `Failure`."""
    return _cleaner(settings or CleanSettings()).run_all(scans, output, "Cleaning", progress)


def segment_scan(scan: str | Path, output: str | Path, settings: SegmentSettings) -> ScanResult[SegmentReport]:
    """Give each point of one organized scan its class, into `output/STEM/`. It raises as `clean_scan` does."""
    return _segmenter(settings).run(Path(scan), output_folder(output))


def segment_scans(
    scans: Inputs, output: str | Path, settings: SegmentSettings, *, progress: Progress = silent
) -> Iterator[ScanResult[SegmentReport] | Failure]:
    """Segment scans, or folders of them, one for each step of the iterator. A bad scan gives a `Failure`."""
    return _segmenter(settings).run_all(scans, output, "Segmenting", progress)


def compact_scans(
    scans: Inputs, output: str | Path, settings: ScanSettings | None = None, *, progress: Progress = silent
) -> Iterator[ScanResult[ScanReport] | Failure]:
    """Write scans without their gaps and grid, one for each step of the iterator. A bad scan gives a `Failure`."""
    return _compactor(settings or ScanSettings()).run_all(scans, output, "Compacting", progress)
