"""Features whose packages the base install leaves out."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Literal

from partsight.core.errors import PartsightError
from partsight.core.reasons import Reason

Feature = Literal["train", "proposals", "scanner", "step", "e57", "web", "cluster", "genicam", "opcua"]
_TRAINING = ["torch", "timm", "onnx", "safetensors"]
NEEDS: dict[Feature, tuple[str, list[str]]] = {  # the extra that has it, and the modules
    "train": ("train", _TRAINING),
    "proposals": ("train", [*_TRAINING, "transformers"]),
    "scanner": ("scanner", ["embreex", "trimesh"]),
    "step": ("step", ["OCP"]),
    "e57": ("e57", ["pye57"]),
    "web": ("web", ["fastapi", "uvicorn", "python_multipart", "babel"]),
    "genicam": ("genicam", ["harvesters"]),
    "opcua": ("opcua", ["asyncua"]),
    "cluster": ("cluster", ["distributed"]),
}


def missing(feature: Feature) -> list[str]:
    return [name for name in NEEDS[feature][1] if not find_spec(name)]


def require(feature: Feature) -> None:
    if modules := missing(feature):
        raise PartsightError(Reason("extra-missing", modules=modules, extra=NEEDS[feature][0]))
