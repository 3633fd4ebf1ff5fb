"""Machine vision for metal workpieces.

The names here are the jobs behind the commands, from files to result folders. They load on first use.
`partsight.outline` has the same steps over arrays.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from partsight._version import __version__
from partsight.errors import InputError, NoPartError, OutputError, PartsightError

if TYPE_CHECKING:
    from partsight.jobs._batch import Failure
    from partsight.jobs.demo import demo
    from partsight.jobs.evaluate import Evaluation, evaluate
    from partsight.jobs.outline import OutlineReport, OutlineResult, outline_photo, outline_photos, read_outline_report
    from partsight.jobs.synth import synth_outline
    from partsight.jobs.train import train_outline
    from partsight.settings import OutlineSettings, SynthOutlineSettings, TrainOutlineSettings
else:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"partsight.{module}"), name)
        raise AttributeError(f"module 'partsight' has no attribute '{name}'")


_HOMES = {
    "jobs._batch": ["Failure"],
    "jobs.demo": ["demo"],
    "jobs.evaluate": ["Evaluation", "evaluate"],
    "jobs.outline": ["OutlineReport", "OutlineResult", "outline_photo", "outline_photos", "read_outline_report"],
    "jobs.synth": ["synth_outline"],
    "jobs.train": ["train_outline"],
    "settings": ["OutlineSettings", "SynthOutlineSettings", "TrainOutlineSettings"],
}

__all__ = [
    "Evaluation",
    "Failure",
    "InputError",
    "NoPartError",
    "OutlineReport",
    "OutlineResult",
    "OutlineSettings",
    "OutputError",
    "PartsightError",
    "SynthOutlineSettings",
    "TrainOutlineSettings",
    "__version__",
    "demo",
    "evaluate",
    "outline_photo",
    "outline_photos",
    "read_outline_report",
    "synth_outline",
    "train_outline",
]
