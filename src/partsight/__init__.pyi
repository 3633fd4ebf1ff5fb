from ._demo import Demo, demo
from .api import (
    acquire,
    calibrate,
    check_station,
    clean_scan,
    clean_scans,
    compact_scans,
    compare_photo,
    compare_photos,
    convert_scans,
    deviate_scan,
    deviate_scans,
    engrave,
    engrave_list,
    inspect_cavities,
    inspect_photo,
    inspect_photos,
    outline_photo,
    outline_photos,
    profile_trace,
    profile_traces,
    segment_scan,
    segment_scans,
    study,
    unwrap,
    verify,
)
from .commands._camera import read_calibration
from .commands._order_list import OrderListReport
from .commands._scans import ScanReport, ScanResult, ScanSettings
from .commands._workpiece import read_project
from .commands.acquire import AcquireReport, AcquireSettings
from .commands.calibrate import CalibrateSettings
from .commands.cavity import CavityReport, CavitySettings
from .commands.check_station import CheckStationReport, CheckStationSettings
from .commands.clean import CleanReport, CleanSettings
from .commands.compare import CompareReport, CompareSettings
from .commands.convert import ConvertReport, ConvertSettings
from .commands.deviate import DeviateReport, DeviateSettings
from .commands.engrave import EngraveReport, EngraveSettings
from .commands.evaluate import Evaluation, evaluate
from .commands.inputs import Failure
from .commands.inspect import InspectReport, InspectSettings
from .commands.multiview import MultiviewResult, MultiviewSettings, multiview
from .commands.outline import OutlineReport, OutlineResult, OutlineSettings, read_outline_report
from .commands.plan import PlanSettings, WrittenPlan, write_plan
from .commands.profile import ProfileReport, ProfileSettings
from .commands.results import Result
from .commands.segment import SegmentReport, SegmentSettings
from .commands.study import StudyReport, StudySettings
from .commands.synth_outline import SynthOutlineSettings, synth_outline
from .commands.synth_scan import SynthScanSettings, synth_scan
from .commands.synth_surface import SynthDefectsSettings, SynthRoughnessSettings, synth_defects, synth_roughness
from .commands.train import train_defects, train_outline, train_roughness, train_scan
from .commands.unwrap import UnwrapReport, UnwrapSettings
from .commands.verify import VerifyReport, VerifySettings
from .core.errors import DeviceError, InputError, NoPartError, OutputError, PartsightError
from .core.settings import (
    BatchSettings,
    ServeSettings,
    StationSettings,
    TrainDefectsSettings,
    TrainOutlineSettings,
    TrainRoughnessSettings,
    TrainScanSettings,
    WatchSettings,
)
from .core.version import __version__
from .evaluation import DefectMetrics, OutlineMetrics, RoughnessMetrics, ScanMetrics
from .formats.scans import read_scan
from .measuring import Calibration
from .running.batch import Batch
from .running.station import Answer, Station
from .running.watch import watch
from .web import serve

__all__ = [
    "AcquireReport",
    "AcquireSettings",
    "Answer",
    "Batch",
    "BatchSettings",
    "CalibrateSettings",
    "Calibration",
    "CavityReport",
    "CavitySettings",
    "CheckStationReport",
    "CheckStationSettings",
    "CleanReport",
    "CleanSettings",
    "CompareReport",
    "CompareSettings",
    "ConvertReport",
    "ConvertSettings",
    "DefectMetrics",
    "Demo",
    "DeviateReport",
    "DeviateSettings",
    "DeviceError",
    "EngraveReport",
    "EngraveSettings",
    "Evaluation",
    "Failure",
    "InputError",
    "InspectReport",
    "InspectSettings",
    "MultiviewResult",
    "MultiviewSettings",
    "NoPartError",
    "OrderListReport",
    "OutlineMetrics",
    "OutlineReport",
    "OutlineResult",
    "OutlineSettings",
    "OutputError",
    "PartsightError",
    "PlanSettings",
    "ProfileReport",
    "ProfileSettings",
    "Result",
    "RoughnessMetrics",
    "ScanMetrics",
    "ScanReport",
    "ScanResult",
    "ScanSettings",
    "SegmentReport",
    "SegmentSettings",
    "ServeSettings",
    "Station",
    "StationSettings",
    "StudyReport",
    "StudySettings",
    "SynthDefectsSettings",
    "SynthOutlineSettings",
    "SynthRoughnessSettings",
    "SynthScanSettings",
    "TrainDefectsSettings",
    "TrainOutlineSettings",
    "TrainRoughnessSettings",
    "TrainScanSettings",
    "UnwrapReport",
    "UnwrapSettings",
    "VerifyReport",
    "VerifySettings",
    "WatchSettings",
    "WrittenPlan",
    "__version__",
    "acquire",
    "calibrate",
    "check_station",
    "clean_scan",
    "clean_scans",
    "compact_scans",
    "compare_photo",
    "compare_photos",
    "convert_scans",
    "demo",
    "deviate_scan",
    "deviate_scans",
    "engrave",
    "engrave_list",
    "evaluate",
    "inspect_cavities",
    "inspect_photo",
    "inspect_photos",
    "multiview",
    "outline_photo",
    "outline_photos",
    "profile_trace",
    "profile_traces",
    "read_calibration",
    "read_outline_report",
    "read_project",
    "read_scan",
    "segment_scan",
    "segment_scans",
    "serve",
    "study",
    "synth_defects",
    "synth_outline",
    "synth_roughness",
    "synth_scan",
    "train_defects",
    "train_outline",
    "train_roughness",
    "train_scan",
    "unwrap",
    "verify",
    "watch",
    "write_plan",
]
