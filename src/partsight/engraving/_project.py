"""A part with its placements and settings. It holds all that it needs, so no font or artwork file has to be there."""

from __future__ import annotations

from base64 import b64decode, b64encode
from typing import Annotated, Literal

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, field_serializer

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork, Shades
from partsight.core.drawing import Circle, Contour, Loop, Part, centroid
from partsight.core.errors import InputError
from partsight.core.images import within
from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.core.settings import Layout, Length, Positive, Surface, Tilt
from partsight.engraving._blank import Blank
from partsight.engraving._marks import MOST_MARKS, Box, WallView, view_of
from partsight.engraving._placement import Placement
from partsight.engraving._trial import Trial
from partsight.formats.photo import decode_photo, decode_shades, encode_jpeg, encode_png

FORMAT_VERSION = 3  # each version only adds keys to the one before
_MOST_MEGAPIXELS = 50
_WALL_PICTURE_PX = 8000
_UNSEEN = (206, 208, 214)
_USUAL_TILT_DEG = {"outer": 0.0, "inner": 15.0, "face": 90.0}


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Circle(_Stored):
    centre: tuple[float, float]
    radius: Positive


class _Contour(_Stored):
    vertices: Annotated[list[tuple[float, float, float]], Field(min_length=2)]  # x, y, and the bulge to the next


Base64 = Annotated[str, Field(pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")]
WallNumber = Annotated[int, Field(ge=0)]  # 0 for the outer wall, or a hole's


class WallPicture(_Stored):
    """Over a wall's whole map, with what was found on it."""

    jpeg: Base64
    marks: Annotated[list[Box], Field(max_length=MOST_MARKS)]
    unseen: str  # as well-known text

    @classmethod
    def of(cls, picture: Array, blank: Blank, number: int) -> WallPicture:
        """From RGBA uint8 that is clear where the wall was not seen."""
        view = view_of(picture, blank.wall(number).length, blank.section(number).width_mm)
        shown = np.where(picture[..., 3:] > 0, picture[..., :3], np.array(_UNSEEN, np.uint8))
        jpeg = b64encode(encode_jpeg(within(shown, _WALL_PICTURE_PX), 90)).decode()
        return cls(jpeg=jpeg, marks=view.marks, unseen=shapely.to_wkt(view.unseen, 3))

    def pixels(self) -> Array:
        """RGB uint8."""
        picture = decode_photo(b64decode(self.jpeg), max_megapixels=_MOST_MEGAPIXELS)
        return np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3)).astype(np.uint8)

    def view(self) -> WallView:
        if (unseen := shapely.from_wkt(self.unseen, on_invalid="ignore")) is None:
            raise InputError(Reason("wall-picture-damaged"))
        return WallView(self.marks, unseen.buffer(0))


class _Shades(_Stored):
    kind: Literal["relief", "dots"]
    png: Base64  # of 16 bits, with white for the bare surface

    @classmethod
    def of(cls, shades: Shades) -> _Shades:
        png = encode_png(np.rint((1 - shades.darkness) * 65535).astype(np.uint16))
        return cls(kind=shades.kind, png=b64encode(png).decode())

    def shades(self) -> Shades:
        return Shades(self.kind, np.nan_to_num(1 - decode_shades(b64decode(self.png), max_megapixels=_MOST_MEGAPIXELS)))


class StoredPart(_Stored):
    """In mm."""

    name: str
    loops: Annotated[list[_Circle | _Contour], Field(min_length=1)]  # the outer one first
    height_mm: Length
    centre_on: Literal["outer", "bore"] = "outer"
    crowns_mm: dict[WallNumber, Length] = {}
    pictures: dict[WallNumber, WallPicture] = {}

    @classmethod
    def of(cls, name: str, part: Part, height_mm: float) -> StoredPart:
        loops = [
            _Circle(centre=(loop.x, loop.y), radius=loop.radius)
            if isinstance(loop, Circle)
            else _Contour(vertices=np.column_stack([loop.vertices, loop.bulges]).tolist())
            for loop in part.loops
        ]
        return cls(name=name, loops=loops, height_mm=height_mm)

    def blank(self) -> Blank:
        loops: list[Loop] = [
            Circle(*loop.centre, loop.radius)
            if isinstance(loop, _Circle)
            else Contour(np.array(loop.vertices)[:, :2], np.array(loop.vertices)[:, 2])
            for loop in self.loops
        ]
        outer, *holes = loops
        if self.centre_on == "bore" and not holes:
            raise InputError(Reason("no-hole-to-centre-on"))
        centred = holes[0] if self.centre_on == "bore" else outer
        views = {number: picture.view() for number, picture in self.pictures.items()}
        blank = Blank(Part(outer, tuple(holes)), self.height_mm, complex(*centroid(centred)), self.crowns_mm, views)
        blank.check_crowns()
        return blank


class StoredPlacement(_Stored):
    name: str
    layout: Layout
    has_size: bool
    is_text: bool
    areas: str  # as well-known text
    lines: str
    picture: _Shades | None = None
    trial: Trial | None = None

    @classmethod
    def of(cls, placement: Placement) -> StoredPlacement:
        areas, lines = (shapely.to_wkt(shape, 7) for shape in (placement.artwork.areas, placement.artwork.lines))
        fields = {name: getattr(placement, name) for name in ("name", "layout", "has_size", "is_text", "trial")}
        return cls(**fields, areas=areas, lines=lines, picture=placement.picture and _Shades.of(placement.picture))

    def placement(self) -> Placement:
        areas, lines = shapely.from_wkt([self.areas, self.lines], on_invalid="ignore")
        if areas is None or lines is None or not self.layout.surface:
            raise InputError(Reason("placement-damaged", name=self.name))
        artwork = Artwork(areas.buffer(0), lines).checked()
        picture = self.picture.shades() if self.picture else None
        return Placement(self.name, artwork, self.has_size, self.is_text, self.layout, picture, self.trial)


class Project(_Stored):
    """The content of `project.json`."""

    format: Literal["partsight project"] = "partsight project"
    format_version: int = FORMAT_VERSION
    power: Positive | None = None
    feed: Positive | None = None
    tilt_deg: dict[Surface, Tilt] = {}
    machine: Machine = Machine()
    part: StoredPart
    placements: Annotated[list[StoredPlacement], Field(max_length=200)] = []

    @field_serializer("format_version")
    def _written_version(self, _: int) -> int:
        """An older project is written in today's form."""
        return FORMAT_VERSION

    @property
    def surfaces(self) -> list[Surface]:
        """Those that have artwork."""
        return sorted({stored.layout.surface for stored in self.placements if stored.layout.surface})

    def with_picture(self, number: int, picture: Array) -> Project:
        """Of one wall, as `WallPicture.of` takes it."""
        pictures = self.part.pictures | {number: WallPicture.of(picture, self.part.blank(), number)}
        return self.model_copy(update={"part": self.part.model_copy(update={"pictures": pictures})})

    def tilt_for(self, surface: Surface) -> float:
        return self.tilt_deg.get(surface, _USUAL_TILT_DEG[surface])
