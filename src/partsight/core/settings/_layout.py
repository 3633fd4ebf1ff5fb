"""Where and how artwork is engraved."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from partsight.core.settings._base import Length, Number, Settings

Surface = Literal["outer", "face", "inner"]
Offset = Annotated[Number, Field(ge=-1e5, le=1e5)]
Tilt = Annotated[Number, Field(ge=0, le=80)]


class Layout(Settings):
    """Where and how one piece of artwork is engraved."""

    surface: Surface | None = Field(None, description="The outer wall, the traced face, or a hole's wall.")
    hole: int = Field(1, ge=1, description="For inner: the hole's number on the UV map. The largest is 1.")
    size_mm: Length | None = Field(None, description="The artwork's height, or that of the text's capitals.")
    width_mm: Length | None = Field(None, description="The artwork's width, in place of its height.")
    fit: bool = Field(False, description="Make it as large as fits.")
    x_mm: Offset | None = Field(
        None, description="Its middle, to the right of the place that is up at A0, or of the axis."
    )
    y_mm: Offset | None = Field(None, description="Its middle, above the wall's middle, or on the face above the axis.")
    angle_deg: Offset = Field(0, description="Turn it counter-clockwise. 180 puts its top towards the chuck.")
    repeat: Annotated[int, Field(ge=1, le=2000)] | Literal["around"] = Field(
        1, description="So many copies, evenly spaced; or `around`, for as many as close with no seam."
    )
    gap_mm: Annotated[Number, Field(ge=0, le=1e5)] | None = Field(
        None, description="Between copies that go around. By default none, or for text its height."
    )
    curved: bool = Field(False, description="Bend it along a round face.")
    overlap: bool = Field(False, description="Let it lie on other artwork, a stone or a hallmark.")
    margin_mm: Annotated[Number, Field(ge=0, le=1e3)] = Field(0.2, description="Keep this clear of edges and holes.")
    hatch_mm: Annotated[Number, Field(ge=0.005, le=100)] | None = Field(
        None, description="Fill areas with lines this far apart. By default only their edges are burned."
    )
    hatch_angle_deg: Offset = Field(0, description="The lines' direction. 0 runs around a wall.")
    cross_hatch: bool = Field(False, description="Hatch a second time, across the first.")
    passes: int = Field(1, ge=1, le=100, description="Burn it so many times.")
    depth_mm: Annotated[Number, Field(ge=0.001, le=100)] | None = Field(
        None, description="For a relief: how far black lies under the surface. By default an STL's own depth."
    )
    layer_mm: Annotated[Number, Field(ge=0.001, le=10)] | None = Field(
        None, description="The depth that one layer of a relief, or one pass, takes off. The focus follows it down."
    )
    layer_turn_deg: Offset = Field(67, description="How far a relief's hatching turns from one layer to the next.")
    mark: int | None = Field(
        None, ge=1, description="Put it beside this stone or hallmark of the wall's picture. The largest is 1."
    )
    mark_deg: Annotated[Number, Field(ge=-360, le=360)] | None = Field(
        None, description="Put its middle this far round to the right of that mark. 180 is opposite."
    )

    @property
    def wall(self) -> int:
        return self.hole if self.surface == "inner" else 0
