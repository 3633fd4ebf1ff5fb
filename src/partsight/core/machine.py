"""A laser, as its profile describes it."""

from __future__ import annotations

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.core.settings import Number, Positive

AXES = ("x", "y", "z", "rotary", "tilt")
WorkOffset = Literal["G54", "G55", "G56", "G57", "G58", "G59", "G59.1", "G59.2", "G59.3"]
_USUAL_LETTERS = dict(zip(AXES, "XYZAB", strict=True))


def _upper(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Axis(_Table):
    """Lengths are in mm and angles in degrees. The limits are of the numbers in the program."""

    letter: Annotated[Literal["X", "Y", "Z", "A", "B", "C", "U", "V", "W"], BeforeValidator(_upper)] | None = None
    reversed: bool = False
    offset: Number = 0  # what the axis reads at partsight's datum
    min: Number | None = None
    max: Number | None = None
    max_rate: Positive | None = None  # a minute


class RotaryAxis(Axis):
    """Its offset, limits and rate are in what it reads, which is degrees unless it is said otherwise."""

    drive: Annotated[Literal["chuck", "roller"], BeforeValidator(_lower)] = "chuck"
    per_turn: Annotated[Number, Field(ge=4, le=1e5)] = 360  # what it reads for one turn of a chuck
    per_mm: Annotated[Number, Field(ge=0.1, le=1e3)] = 1  # and for 1 mm of a roller's surface

    def per_degree(self, circumference_mm: float) -> float:
        """Of the part."""
        return (self.per_turn if self.drive == "chuck" else self.per_mm * circumference_mm) / 360


class CameraMount(_Table):
    """A camera on the head, looking down Z."""

    # What to add to x, y and z, so that the middle of its frame is in focus where the beam would have been.
    offset: tuple[Number, Number, Number] = (0, 0, 0)
    trigger: Annotated[Literal["M0", "M7", "M8", "M64"], BeforeValidator(_upper)] = "M0"  # in a written scan


class TiltAxis(Axis):
    pivot_x: Number  # where the axis lies, from the datum, with the spindle level
    pivot_z: Number


class Machine(_Table):
    format_version: Literal[1] = 1
    controller: Annotated[Literal["grblhal", "linuxcnc", "grbl", "galvo"], BeforeValidator(_lower)] = "grblhal"
    laser_on: Annotated[Literal["M3", "M4"], BeforeValidator(_upper)] | None = None
    work_offset: Annotated[WorkOffset, BeforeValidator(_upper)] = "G54"
    start_machine_z: Number | None = None  # a height that clears everything, in machine coordinates
    max_power: Positive | None = None
    max_feed: Positive | None = None  # of the spot on the metal, and of x, y and z together
    clearance_mm: Annotated[Number, Field(ge=0, le=500)] = 2  # of the focus above the turning part, on long moves
    beam_clearance_mm: Annotated[Number, Field(ge=0, le=50)] = 0.1  # of the beam above a rim that it passes
    steepest_deg: Annotated[Number, Field(gt=0, le=80)] = 45  # between the beam and a domed wall's normal
    depth_of_focus_mm: Annotated[Number, Field(ge=0, le=50)] = 0.5  # the range of heights that one focus serves
    x: Axis = Axis()
    y: Axis | Literal[False] = Axis()  # false if the beam cannot leave the rotary axis's plane
    z: Axis | Literal[False] = Axis()  # false if the focus is set by hand
    rotary: RotaryAxis | Literal[False] = RotaryAxis()
    tilt: TiltAxis | None = None  # without one, the spindle is tilted by hand
    camera: CameraMount = CameraMount()

    @property
    def axes(self) -> dict[str, Axis]:
        return {name: getattr(self, name) for name in AXES if getattr(self, name)}

    @property
    def laser_code(self) -> str:
        """Under M4, GRBL and grblHAL dim the beam as it slows. Under M3 the power stays."""
        return self.laser_on or ("M3" if self.controller == "linuxcnc" else "M4")

    @property
    def is_roller(self) -> bool:
        return bool(self.rotary and self.rotary.drive == "roller")

    @property
    def has_rates(self) -> bool:
        return bool(self.max_feed) or any(axis.max_rate for axis in self.axes.values())

    def is_linear(self, name: str) -> bool:
        """Whether the controller takes this axis's numbers for mm."""
        return self.letter(name) not in "ABC"

    def letter(self, name: str) -> str:
        return self.axes[name].letter or _USUAL_LETTERS[name]

    def check(self, power: float, feed: float) -> None:
        if self.max_power and power > self.max_power:
            raise InputError(Reason("power-above-limit", power=power, limit=self.max_power))
        if self.max_feed and feed > self.max_feed:
            raise InputError(Reason("feed-above-limit", feed=feed, limit=self.max_feed))

    def least_minutes(self, steps: Array) -> Array:
        """How long moves take at the limits: (n, 6), for each of `AXES` and then for x, y and z together.

        `steps` is (n, 5), in the order of `AXES`.
        """
        axes = self.axes
        limits = [axes[name].max_rate if name in axes else None for name in AXES] + [self.max_feed]
        distances = np.column_stack([np.abs(steps), np.linalg.norm(steps[:, :3], axis=1)])
        return np.asarray(distances / [limit or np.inf for limit in limits])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({self.letter(name) for name in self.axes}) < len(self.axes):
            raise ValueError(Reason("axes-share-letter"))
        if any(axis.min is not None and axis.max is not None and axis.min > axis.max for axis in self.axes.values()):
            raise ValueError(Reason("axis-min-above-max"))
        if not self.z and (self.tilt or self.start_machine_z is not None):
            raise ValueError(Reason("profile-needs-z"))
        if self.tilt and (not self.rotary or self.is_roller):
            raise ValueError(Reason("tilt-needs-chuck"))
        is_past_grbl = "." in self.work_offset or any(self.letter(name) not in "XYZ" for name in self.axes)
        if self.controller == "grbl" and is_past_grbl:
            raise ValueError(Reason("past-plain-grbl"))
        return self
