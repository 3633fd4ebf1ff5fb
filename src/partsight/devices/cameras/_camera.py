"""What every camera offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Self

from partsight.core.arrays import Array


class Camera(ABC):
    """Each method raises `DeviceError` if the camera fails."""

    is_live = True  # False for a recording, whose frames are used up by looking at them

    @abstractmethod
    def grab(self) -> Array:
        """A frame that was exposed after this call: gray or RGB, as uint8 or as uint16 with white at 65535."""

    def set_exposure(self, exposure_ms: float) -> float | None:
        """Fix the nearest exposure that it has, and return that. None if it cannot be set."""
        return None

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
