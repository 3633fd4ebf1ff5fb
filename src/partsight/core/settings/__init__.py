"""The base of every command's settings, and those settings that lower layers read."""

from partsight.core.settings._base import (
    RA_LIMITS_UM,
    FileOf,
    Large,
    Length,
    Number,
    Positive,
    Ra,
    Scale,
    Settings,
    Unit,
    file_kind,
    file_options,
    problems,
    validated,
)
from partsight.core.settings._layout import Layout, Offset, Surface, Tilt
from partsight.core.settings._running import (
    BatchSettings,
    ServeSettings,
    StationSettings,
    TriggerSettings,
    WatchSettings,
)
from partsight.core.settings._training import (
    TrainDefectsSettings,
    TrainOutlineSettings,
    TrainRoughnessSettings,
    TrainScanSettings,
    TrainSettings,
)

__all__ = [
    "RA_LIMITS_UM",
    "BatchSettings",
    "FileOf",
    "Large",
    "Layout",
    "Length",
    "Number",
    "Offset",
    "Positive",
    "Ra",
    "Scale",
    "ServeSettings",
    "Settings",
    "StationSettings",
    "Surface",
    "Tilt",
    "TrainDefectsSettings",
    "TrainOutlineSettings",
    "TrainRoughnessSettings",
    "TrainScanSettings",
    "TrainSettings",
    "TriggerSettings",
    "Unit",
    "WatchSettings",
    "file_kind",
    "file_options",
    "problems",
    "validated",
]
