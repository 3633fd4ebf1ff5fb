"""What every command on scan files does: find the file's camera, and read its points."""

from __future__ import annotations

from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from partsight.commands.records import Argument, InputFile, InputKind, Setup
from partsight.commands.results import Files, Record, Result
from partsight.core.arrays import Array
from partsight.core.cloud import Intrinsics
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.core.settings import FileOf, Settings
from partsight.formats.early_limits import check_scan_file
from partsight.formats.scans import MAX_FILE_MB, ScanFile, decode_scan, intrinsics_for, on_ray_grid, scans_in
from partsight.models import Model

ScanResult = Result


class ScanSettings(Settings):
    """Options for reading scans."""

    intrinsics: Annotated[Path | None, FileOf("intrinsics")] = Field(
        None,
        description="A text file with the depth images' camera matrix. By default camera-intrinsics.txt beside them.",
    )


class ScanReport(Record, frozen=True):
    """The content of `result.json` for `compact`, and the start of the others'."""

    grid: tuple[int, int] | None  # width and height
    points: int
    warnings: list[Reason]

    def figures(self) -> dict[str, float | None]:
        return {"points": self.points}


@dataclass(frozen=True, kw_only=True)
class ModelSetup(Setup[Any]):
    model: Model

    @classmethod
    def of(cls, settings: Settings, model: Model) -> ModelSetup:
        return cls(settings=settings, hashes={"scan": model.sha256}, model=model)


@dataclass(frozen=True)
class DecodedScan:
    file: ScanFile
    suffix: str
    intrinsics: Intrinsics | None
    points: int

    def report(self, **fields: Any) -> dict[str, Any]:
        """The fields of a `ScanReport`, and these."""
        scan = self.file.scan
        grid = scan.valid.shape[::-1] if scan.organized else None
        return {"grid": grid, "points": self.points, "warnings": []} | fields

    def written_without(self, removed: Array, stem: str) -> Files:
        """The scan's file in its own format, less these points."""
        files = {f"{stem}{self.suffix}": self.file.without(removed)}
        if self.intrinsics:  # so that the depth image can be read in turn
            files["camera-intrinsics.txt"] = " ".join(map(str, astuple(self.intrinsics))).encode()
        return files


def decode_as_stored(file: InputFile, setup: Setup[Any]) -> DecodedScan:
    camera = file.companions["intrinsics"]
    intrinsics = Intrinsics(**camera) if camera else None
    scan_file = decode_scan(file.content, file.suffix, intrinsics)
    points = int(np.count_nonzero(scan_file.scan.valid)) + scan_file.copies
    if not points:
        raise InputError(Reason("scan-only-gaps"))
    return DecodedScan(scan_file, file.suffix, intrinsics, points)


def decode(file: InputFile, setup: Setup[Any]) -> DecodedScan:
    """One view that was saved as a list gets its grid back."""
    decoded = decode_as_stored(file, setup)
    return replace(decoded, file=on_ray_grid(decoded.file))


def _camera_of(source: Path, settings: ScanSettings) -> dict[str, Any]:
    intrinsics = intrinsics_for(source, settings.intrinsics)
    return {"intrinsics": intrinsics and asdict(intrinsics)}


SCANS = InputKind(
    Argument("scans", "PLY, PCD, E57, XYZ, ASC, PTS, CSV or NumPy files, depth images, or folders of them.", many=True),
    scans_in,
    MAX_FILE_MB,
    check_scan_file,
    _camera_of,
)
