"""The commands as Python functions, from files to result folders.

Each raises `InputError` for a file that cannot be used, and `OutputError` if the result cannot be written. Those that
take many inputs work as their iterator advances, and give a `Failure` for an input that cannot be used.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from partsight.core.progress import Progress, silent
from partsight.running.batch import Batch, run_batch
from partsight.running.job import Job, run_combined

if TYPE_CHECKING:  # a command's module is loaded when it is first run
    from partsight.commands._order_list import OrderListReport
    from partsight.commands._scans import ScanReport, ScanSettings
    from partsight.commands.acquire import AcquireReport, AcquireSettings
    from partsight.commands.calibrate import CalibrateSettings
    from partsight.commands.cavity import CavityReport, CavitySettings
    from partsight.commands.check_station import CheckStationReport, CheckStationSettings
    from partsight.commands.clean import CleanReport, CleanSettings
    from partsight.commands.compare import CompareReport, CompareSettings
    from partsight.commands.convert import ConvertReport, ConvertSettings
    from partsight.commands.deviate import DeviateReport, DeviateSettings
    from partsight.commands.engrave import EngraveReport, EngraveSettings
    from partsight.commands.inputs import Inputs
    from partsight.commands.inspect import InspectReport, InspectSettings
    from partsight.commands.outline import OutlineReport, OutlineSettings
    from partsight.commands.profile import ProfileReport, ProfileSettings
    from partsight.commands.results import Result
    from partsight.commands.segment import SegmentReport, SegmentSettings
    from partsight.commands.study import StudyReport, StudySettings
    from partsight.commands.unwrap import UnwrapReport, UnwrapSettings
    from partsight.commands.verify import VerifyReport, VerifySettings
    from partsight.core.reasons import Language
    from partsight.core.settings import BatchSettings
    from partsight.measuring import Calibration


def outline_photo(
    photo: str | Path, output: str | Path, settings: OutlineSettings | None = None
) -> Result[OutlineReport]:
    """Trace one photo into `output/STEM/`. It raises `NoPartError` if the photo shows no part.

    Examples
    --------
    >>> import cv2, partsight
    >>> from partsight.synthetic.outline import sample_photo
    >>> folder = getfixture("tmp_path")
    >>> _ = cv2.imwrite(folder / "washer.png", sample_photo("washer"))
    >>> result = outline_photo(folder / "washer.png", folder, partsight.OutlineSettings(px_per_mm=40))
    >>> result.folder.name, round(result.report.parts[0].outer.diameter, 1)
    ('washer', 20.0)
    """
    return Job.of("outline", settings).run(photo, output)


def outline_photos(
    photos: Inputs,
    output: str | Path,
    settings: OutlineSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[OutlineReport]:
    """`outline_photo` for many photos, or folders of them."""
    return run_batch(Job.of("outline", settings), photos, output, batch, progress)


def compare_photo(
    photo: str | Path, output: str | Path, settings: CompareSettings, *, language: Language = "en"
) -> Result[CompareReport]:
    """Compare each part in one photo with the drawing, into `output/STEM/`."""
    return Job.of("compare", settings, language).run(photo, output)


def compare_photos(
    photos: Inputs,
    output: str | Path,
    settings: CompareSettings,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
    language: Language = "en",
) -> Batch[CompareReport]:
    """`compare_photo` for many photos, or folders of them."""
    return run_batch(Job.of("compare", settings, language), photos, output, batch, progress)


def clean_scan(scan: str | Path, output: str | Path, settings: CleanSettings | None = None) -> Result[CleanReport]:
    """Remove one scan's artefacts, into `output/STEM/`. A scan of which most would go is refused."""
    return Job.of("clean", settings).run(scan, output)


def clean_scans(
    scans: Inputs,
    output: str | Path,
    settings: CleanSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[CleanReport]:
    """`clean_scan` for many scans, or folders of them."""
    return run_batch(Job.of("clean", settings), scans, output, batch, progress)


def segment_scan(
    scan: str | Path, output: str | Path, settings: SegmentSettings | None = None
) -> Result[SegmentReport]:
    """Give each point of one organized scan its class, into `output/STEM/`."""
    return Job.of("segment", settings).run(scan, output)


def segment_scans(
    scans: Inputs,
    output: str | Path,
    settings: SegmentSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[SegmentReport]:
    """`segment_scan` for many scans, or folders of them."""
    return run_batch(Job.of("segment", settings), scans, output, batch, progress)


def compact_scans(
    scans: Inputs,
    output: str | Path,
    settings: ScanSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[ScanReport]:
    """Write scans, or folders of them, without their gaps and grid."""
    return run_batch(Job.of("compact", settings), scans, output, batch, progress)


def convert_scans(
    scans: Inputs,
    output: str | Path,
    settings: ConvertSettings,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[ConvertReport]:
    """Write scans, or folders of them, in another format or unit."""
    return run_batch(Job.of("convert", settings), scans, output, batch, progress)


def deviate_scan(scan: str | Path, output: str | Path, settings: DeviateSettings) -> Result[DeviateReport]:
    """Compare one scan with its CAD model, into `output/STEM/`."""
    return Job.of("deviate", settings).run(scan, output)


def deviate_scans(
    scans: Inputs,
    output: str | Path,
    settings: DeviateSettings,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[DeviateReport]:
    """`deviate_scan` for many scans, or folders of them."""
    return run_batch(Job.of("deviate", settings), scans, output, batch, progress)


def inspect_photo(
    photo: str | Path, output: str | Path, settings: InspectSettings | None = None
) -> Result[InspectReport]:
    """Inspect one photo into `output/STEM/`. A photo that cannot be judged gets the verdict `unknown`."""
    return Job.of("inspect", settings).run(photo, output)


def inspect_photos(
    photos: Inputs,
    output: str | Path,
    settings: InspectSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[InspectReport]:
    """`inspect_photo` for many photos, or folders of them."""
    return run_batch(Job.of("inspect", settings), photos, output, batch, progress)


def inspect_cavities(
    photos: Inputs, output: str | Path, settings: CavitySettings, *, progress: Progress = silent
) -> Result[CavityReport]:
    """Give each folder of photos one Ra and one verdict, in the folder `output`."""
    return run_combined("cavity", [photos], output, settings, progress)


def check_station(photo: str | Path, output: str | Path, settings: CheckStationSettings) -> Result[CheckStationReport]:
    """Tell from a photo of its reference specimen whether a roughness model still holds, into `output/STEM/`."""
    return Job.of("check-station", settings).run(photo, output)


def profile_trace(
    trace: str | Path, output: str | Path, settings: ProfileSettings | None = None
) -> Result[ProfileReport]:
    """Measure one stylus trace into `output/STEM/`."""
    return Job.of("profile", settings).run(trace, output)


def profile_traces(
    traces: Inputs,
    output: str | Path,
    settings: ProfileSettings | None = None,
    *,
    batch: BatchSettings | None = None,
    progress: Progress = silent,
) -> Batch[ProfileReport]:
    """`profile_trace` for many traces, or folders of them."""
    return run_batch(Job.of("profile", settings), traces, output, batch, progress)


def calibrate(
    photos: Inputs, output: str | Path, settings: CalibrateSettings, *, progress: Progress = silent
) -> Calibration:
    """Calibrate a fixed camera on a board or a master, into the file `output`. An earlier calibration is replaced."""
    calibration: Calibration = run_combined("calibrate", [photos], output, settings, progress).report
    return calibration


def verify(photo: str | Path, output: str | Path, settings: VerifySettings) -> Result[VerifyReport]:
    """Tell from a photo of its master whether a calibration still holds, into `output/STEM/`."""
    return Job.of("verify", settings).run(photo, output)


def study(
    photos: Inputs,
    output: str | Path,
    settings: StudySettings,
    *,
    progress: Progress = silent,
    language: Language = "en",
) -> Result[StudyReport]:
    """Make a gauge R&R study in the folder `output`, from a folder that holds `OPERATOR/PART/` or just `PART/`."""
    return run_combined("study", [photos], output, settings, progress, language)


def engrave(source: str | Path | None, output: str | Path, settings: EngraveSettings) -> Result[EngraveReport]:
    """Write `toolpath.nc`, `frame.nc`, previews and `project.json` for one surface into the folder `output`.

    `source` is a result folder of `outline`, a DXF of the part, or a project, to which new text or artwork is added.
    It is None for a ring of a given size. Nothing is written if the artwork does not fit, the beam cannot reach it, or
    the machine cannot follow it.
    """
    if settings.list:
        raise ValueError("a list of orders is for `engrave_list`")
    return run_combined("engrave", [source], output, settings)


def engrave_list(
    source: str | Path | None,
    output: str | Path,
    settings: EngraveSettings,
    *,
    progress: Progress = silent,
    language: Language = "en",
) -> Result[OrderListReport]:
    """`engrave` for each row of `settings.list`, into `output/1/` and so on, with `proofs.html` beside those.

    A row that cannot be made has its `reason` among the report's `rows`, and no folder.
    """
    if not settings.list:
        raise ValueError("the settings name no list of orders")
    return run_combined("engrave", [source], output, settings, progress, language)


def acquire(
    source: str | Path | None, output: str | Path, settings: AcquireSettings, *, progress: Progress = silent
) -> Result[AcquireReport]:
    """Turn the part in front of the machine's camera, and write the frames, `wall.png` and `project.json` to `output`.

    With no `source` and no ring's size, the profile is photographed and traced first. With no port, it only writes
    the moves as `scan.nc`. It raises `DeviceError` if the controller or the camera fails, and keeps the frames so far.
    """
    return run_combined("acquire", [source], output, settings, progress)


def unwrap(
    source: str | Path, frames: Inputs, output: str | Path, settings: UnwrapSettings, *, progress: Progress = silent
) -> Result[UnwrapReport]:
    """Stitch frames, in the order of their names, into `wall.png`, `uv.png` and `solid.glb` in the folder `output`.

    `source` is a result folder of `outline`, a DXF of the part, or a project.
    """
    return run_combined("unwrap", [source, frames], output, settings, progress)
