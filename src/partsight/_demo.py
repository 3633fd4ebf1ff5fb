"""Each job on generated samples."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from partsight.api import acquire, clean_scan, compare_photo, compare_photos, engrave, inspect_photo, outline_photo
from partsight.commands import samples
from partsight.commands.acquire import AcquireReport, AcquireSettings
from partsight.commands.clean import CleanReport
from partsight.commands.compare import CompareReport, CompareSettings
from partsight.commands.engrave import EngraveReport, EngraveSettings
from partsight.commands.inspect import InspectReport, InspectSettings
from partsight.commands.outline import OutlineReport, OutlineSettings
from partsight.commands.plan import write_plan
from partsight.commands.results import RECORD_NAME, Result
from partsight.core.progress import Progress, silent
from partsight.core.settings import BatchSettings
from partsight.formats.files import output_folder, write_new
from partsight.formats.names import numbered
from partsight.formats.photo import encode_png
from partsight.formats.scans import encode_pcd
from partsight.synthetic.outline import SAMPLE_NAMES, SAMPLE_PX_PER_MM, sample_photo
from partsight.synthetic.outline.sample_batch import latch_photos
from partsight.synthetic.sample_scan import sample_scan


@dataclass(frozen=True)
class Demo:
    outlines: list[Result[OutlineReport]]
    scan: Result[CleanReport]
    comparison: Result[CompareReport]
    engraving: Result[EngraveReport]
    surfaces: list[Result[InspectReport]]
    batch: list[Result[CompareReport]]  # inspected to a plan
    batch_summary: Path | None
    acquired: Result[AcquireReport]  # the bore of a ring on the simulated machine
    inscription: Result[EngraveReport]  # a name beside its hallmark


def _comparison(output: Path) -> Result[CompareReport]:
    if not (drawing := output / "photos/washer.dxf").exists():
        write_new(drawing, samples.washer_drawing())
    settings = CompareSettings(drawing=drawing, tolerance_mm=samples.TOLERANCE_MM, px_per_mm=SAMPLE_PX_PER_MM)
    return compare_photo(output / "photos/washer.png", output / "compare", settings)


def _planned_batch(output: Path, progress: Progress) -> tuple[list[Result[CompareReport]], Path | None]:
    """A drawing or a plan that is already there is kept, as the user may have edited it."""
    folder = output_folder(output / "latches")
    if not (drawing := folder / "latch.dxf").exists():
        write_new(drawing, samples.latch_drawing())
    if not (plan := folder / "latch.toml").exists():
        write_plan(drawing, plan)
    photos = output_folder(folder / "photos")
    for number, photo in enumerate(latch_photos(), 1):
        write_new(photos / f"latch-{number}.png", encode_png(photo))
    settings = CompareSettings(plan=plan, px_per_mm=SAMPLE_PX_PER_MM, scale_accuracy_percent=0.05)
    batch = compare_photos(photos, output / "plan", settings, batch=BatchSettings(workers=1), progress=progress)
    return [outcome for outcome in batch if isinstance(outcome, Result)], batch.summary


def _engraving(ring: Path, output: Path) -> Result[EngraveReport]:
    settings = EngraveSettings(
        surface="outer", text="Per sempre \N{BLACK HEART SUIT}", size_mm=2.2, hatch_mm=0.05, power=1, feed=600
    )
    return engrave(ring, output / "engrave", settings)


def _acquired(output: Path, progress: Progress) -> Result[AcquireReport]:
    """Frames are never replaced, so an earlier run's are used again, and a run that was cut short is left alone."""
    folders = (output / name for name in numbered("acquire"))
    folder = next(folder for folder in folders if (folder / RECORD_NAME).is_file() or not folder.exists())
    if folder.exists():
        return Result(folder, folder, AcquireReport.model_validate_json((folder / RECORD_NAME).read_bytes()), kept=True)
    settings = AcquireSettings(port="virtual", surface="inner", height=5, step_deg=15, settle_seconds=0)
    return acquire(None, folder, settings, progress=progress)


def _cycle(output: Path, progress: Progress) -> tuple[Result[AcquireReport], Result[EngraveReport]]:
    acquired = _acquired(output, progress)
    settings = EngraveSettings(
        surface="inner", text="Anna", font=Path("line-script"), size_mm=2, y_mm=0.7, mark=1, power=1, feed=600
    )
    return acquired, engrave(acquired.folder, output / "inscription", settings)


def _surfaces(output: Path, progress: Progress) -> list[Result[InspectReport]]:
    model = output / samples.ROUGHNESS_MODEL
    results = []
    if not model.exists():
        samples.train_roughness_model(output / "specimens", model, progress)
    settings = InspectSettings.model_validate(samples.SURFACE_OPTIONS | {"roughness_model": model})
    for name in samples.SURFACES:
        write_new(photo := output_folder(output / "surfaces") / f"{name}.png", samples.surface_photo(name))
        results.append(inspect_photo(photo, output / "inspect", settings))
    return results


def demo(output: str | Path, *, progress: Progress = silent) -> Demo:
    """Write samples to folders in `output`, and beside them a folder of results for each command."""
    photos = output_folder(Path(output) / "photos")
    outlines = []
    for index, name in enumerate(SAMPLE_NAMES, 1):
        write_new(photos / f"{name}.png", encode_png(sample_photo(name)))
        settings = OutlineSettings(px_per_mm=SAMPLE_PX_PER_MM, height=samples.height_mm(name))
        outlines.append(outline_photo(photos / f"{name}.png", Path(output) / "outline", settings))
        progress("Tracing the samples", index / len(SAMPLE_NAMES), name)
    scan = output_folder(Path(output) / "scans") / "parts.pcd"
    write_new(scan, encode_pcd(sample_scan()))
    return Demo(
        outlines,
        clean_scan(scan, Path(output) / "clean"),
        _comparison(Path(output)),
        _engraving(outlines[SAMPLE_NAMES.index("ring")].folder, Path(output)),
        _surfaces(Path(output), progress),
        *_planned_batch(Path(output), progress),
        *_cycle(Path(output), progress),
    )
