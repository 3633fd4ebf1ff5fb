"""Machine vision for metal workpieces.

The names here are the jobs behind the commands, from files to result folders. They load on first use.
`partsight.outline` and `partsight.scan` have the same steps over arrays.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from partsight._version import __version__
from partsight.errors import InputError, NoPartError, OutputError, PartsightError

if TYPE_CHECKING:
    from partsight.formats.scans import read_scan
    from partsight.jobs._batch import Failure
    from partsight.jobs._scan_job import ScanReport, ScanResult
    from partsight.jobs.demo import Demo, demo
    from partsight.jobs.evaluate import Evaluation, OutlineMetrics, ScanMetrics, evaluate
    from partsight.jobs.multiview import MultiviewResult, multiview
    from partsight.jobs.outline import OutlineReport, OutlineResult, outline_photo, outline_photos, read_outline_report
    from partsight.jobs.scan import (
        CleanReport,
        SegmentReport,
        clean_scan,
        clean_scans,
        compact_scans,
        segment_scan,
        segment_scans,
    )
    from partsight.jobs.synth_outline import synth_outline
    from partsight.jobs.synth_scan import synth_scan
    from partsight.jobs.train import train_outline, train_scan
    from partsight.settings import (
        CleanSettings,
        MultiviewSettings,
        OutlineSettings,
        ScanSettings,
        SegmentSettings,
        SynthOutlineSettings,
        SynthScanSettings,
        TrainOutlineSettings,
        TrainScanSettings,
    )
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"partsight.{module}"), name)
        raise AttributeError(f"module 'partsight' has no attribute '{name}'")


_HOMES = {
    "formats.scans": ["read_scan"],
    "jobs._batch": ["Failure"],
    "jobs._scan_job": ["ScanReport", "ScanResult"],
    "jobs.demo": ["Demo", "demo"],
    "jobs.evaluate": ["Evaluation", "OutlineMetrics", "ScanMetrics", "evaluate"],
    "jobs.multiview": ["MultiviewResult", "multiview"],
    "jobs.outline": ["OutlineReport", "OutlineResult", "outline_photo", "outline_photos", "read_outline_report"],
    "jobs.scan": [
        "CleanReport",
        "SegmentReport",
        "clean_scan",
        "clean_scans",
        "compact_scans",
        "segment_scan",
        "segment_scans",
    ],
    "jobs.synth_outline": ["synth_outline"],
    "jobs.synth_scan": ["synth_scan"],
    "jobs.train": ["train_outline", "train_scan"],
    "settings": [
        "CleanSettings",
        "MultiviewSettings",
        "OutlineSettings",
        "ScanSettings",
        "SegmentSettings",
        "SynthOutlineSettings",
        "SynthScanSettings",
        "TrainOutlineSettings",
        "TrainScanSettings",
    ],
}

__all__ = [
    "CleanReport",
    "CleanSettings",
    "Demo",
    "Evaluation",
    "Failure",
    "InputError",
    "MultiviewResult",
    "MultiviewSettings",
    "NoPartError",
    "OutlineMetrics",
    "OutlineReport",
    "OutlineResult",
    "OutlineSettings",
    "OutputError",
    "PartsightError",
    "ScanMetrics",
    "ScanReport",
    "ScanResult",
    "ScanSettings",
    "SegmentReport",
    "SegmentSettings",
    "SynthOutlineSettings",
    "SynthScanSettings",
    "TrainOutlineSettings",
    "TrainScanSettings",
    "__version__",
    "clean_scan",
    "clean_scans",
    "compact_scans",
    "demo",
    "evaluate",
    "multiview",
    "outline_photo",
    "outline_photos",
    "read_outline_report",
    "read_scan",
    "segment_scan",
    "segment_scans",
    "synth_outline",
    "synth_scan",
    "train_outline",
    "train_scan",
]
