"""Turned, mirrored and rescaled crops of labelled scans."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from partsight._arrays import Array
from partsight.cloud import Scan
from partsight.errors import InputError
from partsight.formats.dataset import LabelledScan
from partsight.scan import Fields, Preprocessing, network_input, point_fields, required_camera

_POOL_BYTES = 3_000_000_000
_SPOTS_A_CLASS = 1000
_WITHOUT_INTENSITY, _WITHOUT_GROUND = 0.3, 0.05  # shares of the crops


@dataclass(frozen=True)
class Example:
    """A labelled scan as the network's fields, within the window that its points occupy."""

    fields: Fields
    labels: Array
    counts: Array  # of each class, from 1 up
    spots: list[Array]  # for each class, the rows and columns of some of its points

    @classmethod
    def of(cls, item: LabelledScan, scan: Scan, labels: Array, preprocessing: Preprocessing, classes: int) -> Example:
        try:
            window, fields = point_fields(scan, required_camera(scan), preprocessing)
        except InputError as error:
            raise InputError(f"{item.scan}: {error}") from None
        labels = labels[window].copy()
        places = [np.flatnonzero(labels == number) for number in range(1, classes + 1)]
        spots = [
            np.column_stack(np.divmod(flat[:: len(flat) // _SPOTS_A_CLASS + 1], labels.shape[1])) for flat in places
        ]
        return cls(fields, labels, np.array([len(flat) for flat in places]), spots)


class Batches:
    """Keeps as many scans as fit in memory. If that is not all, each batch swaps one for another."""

    def __init__(
        self,
        items: Sequence[LabelledScan],
        read: Callable[[LabelledScan], Example],
        preprocessing: Preprocessing,
        rng: np.random.Generator,
    ) -> None:
        self._read, self._preprocessing, self._rng = read, preprocessing, rng
        self._waiting = [items[index] for index in rng.permutation(len(items))]
        self._pool: list[tuple[LabelledScan, Example]] = []
        self._bytes = 0

    @property
    def examples(self) -> list[Example]:
        return [example for _, example in self._pool]

    def _take_one(self) -> None:
        def size(example: Example) -> int:
            return sum(field.nbytes for field in example.fields.values())

        item = self._waiting.pop(0)
        if (example := self._read(item)).counts.any():
            self._pool.append((item, example))
            self._bytes += size(example)
        while self._bytes > _POOL_BYTES and len(self._pool) > 1:
            item, example = self._pool.pop(0)
            self._waiting.append(item)
            self._bytes -= size(example)

    def preload(self, seconds: float) -> None:
        """Read scans for a while, so that a bad one is reported now and not deep into training."""
        end = time.monotonic() + seconds
        while self._waiting and (not self._pool or (time.monotonic() < end and self._bytes < 0.9 * _POOL_BYTES)):
            self._take_one()
        if not self._waiting and np.count_nonzero(sum(example.counts for example in self.examples)) < 2:
            raise InputError("the masks hold fewer than two classes; number the classes from 1 up, as in classes.txt")

    def _crop(self, example: Example, side: int) -> tuple[Array, Array]:
        rng = self._rng
        shares = example.counts**0.3  # rare classes get more than their share, but not an equal one
        middle = rng.choice(example.spots[rng.choice(len(shares), p=shares / shares.sum())])
        # Only whole pixels move: interpolation would invent the flying pixels that the network looks for.
        zoom = rng.choice([1, 2], p=[0.9, 0.1])
        turn = np.eye(2)[rng.permutation(2)] * rng.choice([-zoom, zoom], 2)
        move = np.column_stack([turn, middle[::-1] - turn @ rng.integers(side // 8, side - side // 8, 2)])

        def cut(picture: Array, gap: float = 0) -> Array:
            flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(picture, move, (side, side), flags=flags, borderValue=(gap,))

        fields = {name: cut(field, np.nan if name == "depth" else 0) for name, field in example.fields.items()}
        fields["depth"] *= np.exp(rng.normal(0, 0.2)) / zoom
        if "cluster" in fields:
            fields["cluster"] **= rng.uniform(0.9, 1.1) / zoom**0.25
        if "height" in fields:
            fields["height"] *= np.exp(rng.normal(0, 0.2)) * (rng.random() > _WITHOUT_GROUND) / zoom
        if "brightness" in fields:
            relit = (fields["brightness"] * rng.uniform(0.7, 1.3) + rng.normal(0, 0.4)) * ~np.isnan(fields["depth"])
            fields["brightness"] = relit * (rng.random() > _WITHOUT_INTENSITY)
        return network_input(fields, self._preprocessing), cut(example.labels)

    def draw(self, count: int, side: int) -> tuple[Array, Array]:
        """Planes (count, side, side, channels) and int64 targets, which count classes from 0 and are -1 for none."""
        if self._waiting:
            self._take_one()
        weights = np.sqrt([example.counts.sum() for example in self.examples])
        chosen = self._rng.choice(len(weights), count, p=weights / weights.sum())
        planes, labels = zip(*(self._crop(self._pool[index][1], side) for index in chosen), strict=True)
        return np.stack([cv2.merge(list(crop)) for crop in planes]), np.stack(labels).astype(np.int64) - 1
