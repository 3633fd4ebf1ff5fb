"""A batch as one HTML page that needs no other file: counts, measurements over time, and the failures first."""

from __future__ import annotations

import time
from array import array
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Language
from partsight.formats.files import saved_at
from partsight.formats.pages import encode_page, page_words
from partsight.formats.photo import thumbnail
from partsight.running._ledger import COPIED_TOGETHER_SECONDS, WORST_FIRST, Ledger, Recipe, Row, Status
from partsight.running._statistics import CheckStatistics, control_charts, thinned

MOST_SHOWN = 200
_MOST_CHARTS = 8
_UNITS = {"mm": "mm", "mm2": "mm²", "px": "px", "px2": "px²", "um": "µm", "percent": "%"}


@dataclass(frozen=True)
class _Chart:
    name: str
    lowest: float
    highest: float
    span: tuple[float, float] | None  # the first and the last time, if the marks are placed by time
    passed: Array  # (n, 2), x and y from 0 to 1
    others: Array


@dataclass(frozen=True)
class _Section:
    """The outcomes by one recipe."""

    recipe: Recipe
    counts: dict[Status, int]
    charts: list[_Chart]
    rows: list[tuple[Row, bytes | None]]  # each with its thumbnail

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def shown_time(seconds: float) -> str:
    return f"{saved_at(seconds):%Y-%m-%d %H:%M:%S}"


def _label(language: Language, key: str) -> str:
    """A figure's name for people.

    >>> _label("en", "ra_low_um"), _label("it", "width_mm"), _label("en", "holes")
    ('Ra low, µm', 'Larghezza, mm', 'Holes')
    """
    name, _, unit = key.rpartition("_")
    if unit not in _UNITS:
        name = key
    words = str(page_words(language)["figure"].get(name) or name.replace("_", " ").capitalize())
    return words if name == key else f"{words}, {_UNITS[unit]}"


def _chart(name: str, points: Array) -> _Chart:
    """`points` (n, 3) are a time, a value and a status, in order of time."""
    times, values, ranks = points.T
    span = (times[0], times[-1]) if np.ptp(times) > COPIED_TOGETHER_SECONDS else None
    x = (times - times[0]) / np.ptp(times) if span else np.linspace(0, 1, len(times))
    y = (values - values.min()) / np.ptp(values) if np.ptp(values) else np.full(len(x), 0.5)
    marks = np.column_stack([x, y])
    has_passed = ranks >= WORST_FIRST.index("pass")
    return _Chart(name, values.min(), values.max(), span, thinned(marks[has_passed]), thinned(marks[~has_passed]))


def _charts(ledger: Ledger, recipe: Recipe) -> list[_Chart]:
    series = defaultdict[str, "array[float]"](lambda: array("d"))
    for row in ledger.rows(recipe, "saved, rowid"):
        for name, value in row.figures.items():
            if value is not None:
                series[name].extend((row.saved, value, WORST_FIRST.index(row.status)))
    points = {name: np.reshape(numbers, (-1, 3)) for name, numbers in series.items()}
    return [_chart(name, points[name]) for name in points if len(points[name]) > 1][:_MOST_CHARTS]


@lru_cache(2 * MOST_SHOWN)
def _cached_thumbnail(picture: Path, changed_ns: int) -> bytes:
    return thumbnail(picture, 240)


def _thumbnail(row: Row, output: Path) -> bytes | None:
    if row.picture:
        with suppress(OSError, InputError):  # the user may have moved the result away
            path = output / row.folder / row.picture
            return _cached_thumbnail(path, path.stat().st_mtime_ns)
    return None


def summary_page(
    command: str, ledger: Ledger, output: Path, checks: Sequence[CheckStatistics] = (), language: Language = "en"
) -> bytes:
    """Outcomes by different recipes are never counted or charted together. The `checks` are the latest one's."""
    sections = []
    room = MOST_SHOWN
    for recipe in ledger.recipes():
        rows = [(row, _thumbnail(row, output)) for row in ledger.rows(recipe, "rank, saved desc, rowid", room)]
        sections.append(_Section(recipe, ledger.counts(recipe), _charts(ledger, recipe), rows))
        room -= len(rows)
    return encode_page(
        "summary.html",
        language,
        command=command,
        sections=sections,
        checks=checks,
        control_charts=control_charts(checks),
        now=time.time(),
        shown_time=shown_time,
        label=partial(_label, language),
    )
