"""One part of a photo, chosen by a point on it or a box around it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.extras import missing, require
from partsight.core.images import scaled
from partsight.core.reasons import Reason
from partsight.core.settings import Number, ServeSettings
from partsight.formats.photo import as_shown


def _listed(count: int) -> BeforeValidator:
    """A form or a recipe may give all the numbers as one text."""

    def split(value: Any) -> Any:
        items = [value] if isinstance(value, str) else value
        if isinstance(items, list | tuple) and len(items) == 1 and isinstance(items[0], str):
            items = re.findall(r"[^\s;]+", items[0].replace(", ", " "))
            items = items[0].split(",") if len(items) == 1 else items
        if isinstance(items, list | tuple) and len(items) not in (0, count):
            raise ValueError(Reason("numbers-needed", count=count))
        return items or None

    return BeforeValidator(split)


def _paired(value: Any) -> Any:
    """A form gives all the points as one text."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    numbers = re.findall(r"[^\s;]+", " ".join(items).replace(", ", " "))
    if len(numbers) % 2:
        raise ValueError(Reason("pairs-needed"))
    return list(zip(numbers[::2], numbers[1::2], strict=True))


Points = Annotated[list[tuple[Number, Number]], BeforeValidator(_paired), Field(max_length=1000)]
Pick = Annotated[tuple[Number, Number] | None, _listed(2)]
Corners = Annotated[tuple[Number, Number, Number, Number] | None, _listed(4)]


@dataclass(frozen=True)
class Sam:
    """A copy of SAM 2 on this computer. Tracing never fetches one."""

    folder: Path

    @classmethod
    def fetched(cls) -> Sam | None:
        if named := os.environ.get("PARTSIGHT_SAM"):
            if not Path(named, "model.safetensors").is_file():
                raise InputError(Reason("sam-folder-wrong", folder=named))
            require("proposals")
            return cls(Path(named))
        if missing("proposals"):
            return None
        from huggingface_hub import try_to_load_from_cache

        usual = ServeSettings()
        for cache in (None, usual.workspace.expanduser() / "downloads"):
            if isinstance(weights := try_to_load_from_cache(usual.sam, "model.safetensors", cache), str):
                return cls(Path(weights).parent)
        return None

    @property
    def sha256(self) -> str:
        with (self.folder / "model.safetensors").open("rb") as weights:
            return file_digest(weights, "sha256").hexdigest()

    def __call__(self, window: Array, box: tuple[float, float, float, float]) -> Array:
        """A bool mask, of any size, of what the box encloses."""
        from partsight.commands.train import propose_mask

        scale = min(1, 1024 / max(window.shape[:2]))
        picture = as_shown(scaled(window, scale))
        picture = picture if picture.ndim == 3 else np.dstack([picture] * 3)
        corners = [(x * scale, y * scale) for x, y in (box[:2], box[2:])]
        return propose_mask(picture, corners, str(self.folder), self.folder)
