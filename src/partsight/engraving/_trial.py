"""A grid of squares to burn on scrap, with the power rising to the right and the feed upwards."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from typing import Annotated

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field

from partsight.core.artwork import Artwork
from partsight.core.settings import Positive

_PITCH = 1.25  # times a square's side
_LABEL_GAP = 0.2
_LABEL_HEIGHT = 0.45


def _steps(ends: tuple[float, float], count: int) -> list[float]:
    """Evenly spaced, and round enough to be read off and typed."""
    return sorted({float(f"{value:.3g}") for value in np.linspace(*ends, count)[1:-1]} | set(ends))


class Trial(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    powers: Annotated[list[Positive], Field(min_length=1, max_length=20)]
    feeds: Annotated[list[Positive], Field(min_length=1, max_length=20)]

    @classmethod
    def between(cls, powers: tuple[float, float], feeds: tuple[float, float], count: int) -> Trial:
        return cls(powers=_steps(powers, count), feeds=_steps(feeds, count))

    def squares(self) -> Iterator[tuple[shapely.Polygon, float, float]]:
        """Each is 1 wide, and comes with its power and its feed."""
        for (row, feed), (column, power) in product(enumerate(self.feeds), enumerate(self.powers)):
            yield shapely.box(column * _PITCH, row * _PITCH, column * _PITCH + 1, row * _PITCH + 1), power, feed

    def artwork(self, write: Callable[[str], Artwork]) -> Artwork:
        """The squares as areas, and their labels as lines. `write` gives single lines whose capitals are 1 high."""
        labels = []
        for column, power in enumerate(self.powers):
            label = write(f"{power:g}").centred()
            scale = min(_LABEL_HEIGHT, 1 / label.size[0])
            middle = complex(column * _PITCH + 0.5, -_LABEL_GAP - _LABEL_HEIGHT / 2)
            labels.append(label.scaled(scale).shifted(middle))
        for row, feed in enumerate(self.feeds):
            label = write(f"{feed:g}").centred().scaled(_LABEL_HEIGHT)
            labels.append(label.shifted(complex(-_LABEL_GAP - label.size[0] / 2, row * _PITCH + 0.5)))
        lines = shapely.get_parts([label.lines for label in labels])
        return Artwork(shapely.MultiPolygon([square for square, *_ in self.squares()]), shapely.multilinestrings(lines))
