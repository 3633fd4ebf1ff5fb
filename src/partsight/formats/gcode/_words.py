"""Moves as lines of text. A relief has millions, so all are spelled at once, as rows of bytes less the zeros."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import numpy as np

from partsight.core.arrays import Array
from partsight.formats.gcode._moves import Moves
from partsight.formats.gcode._toolpath import DECIMALS

_GROUP = 10_000  # four digits, which fill a uint32
_WHOLE, _LEADING, _UNITS, _TRAILING = range(4)
_FEED_DIGITS = 6
_ROWS_AT_ONCE = 30_000


def _packed(*texts: str) -> Array:
    return np.array(texts, "S4").view(np.uint32)


@cache
def _digits() -> Array:
    """Each group of digits whole, less its leading zeros, the same but for the last, and less its trailing zeros."""
    digits = np.arange(_GROUP)[:, None] // 10 ** np.arange(3, -1, -1) % 10
    has_begun = digits.cumsum(axis=1) > 0
    goes_on = digits[:, ::-1].cumsum(axis=1)[:, ::-1] > 0
    kept = np.array([np.ones_like(has_begun), has_begun, has_begun | (np.arange(4) == 3), goes_on])
    return np.asarray((digits + ord("0")) * kept, np.uint8).view(np.uint32).ravel()


def _word(letter: str, values: Array, decimals: int) -> list[Array]:
    """Columns of uint32 that spell a space, the letter and each number. `decimals` is 4 or 8."""
    rest = np.rint(np.abs(values) * 10**decimals).astype(np.int64)
    start = _packed(f" {letter}", f" {letter}-").take((values < 0) & (rest > 0))
    fraction = []
    has_fraction = np.zeros(len(values), bool)
    for _ in range(decimals // 4):
        rest, group = np.divmod(rest, _GROUP)
        fraction.append(_digits().take(group + np.where(has_fraction, _WHOLE, _TRAILING) * _GROUP))
        has_fraction |= group > 0
    whole: list[Array] = []
    while not whole or rest.any():
        rest, group = np.divmod(rest, _GROUP)
        whole.append(_digits().take(group + np.where(rest, _WHOLE, _LEADING if whole else _UNITS) * _GROUP))
    return [start, *whole[::-1], has_fraction * _packed("."), *fraction[::-1]]


def _rounded(feeds: Array) -> Array:
    scale = 10 ** (_FEED_DIGITS - 1 - np.floor(np.log10(feeds.clip(1e-3))))
    return np.asarray(np.rint(feeds * scale) / scale)


def _columns(moves: Moves, rows: slice, laser_code: str, *, is_inverse_time: bool) -> Iterator[Array]:
    """`rows` counts from 1, in moves that have one more at each end."""
    before = slice(rows.start - 1, rows.stop - 1)
    places = moves.places[rows]
    is_said = (places != moves.places[before]) & ~np.isnan(places)
    does_move = is_said.any(axis=1)
    is_fed = moves.minutes[rows] > 0
    powers = moves.powers[rows]
    if (lights := (powers > 0) & (powers != moves.powers[before])).any():
        yield lights * _packed(laser_code)
        yield from (column * lights for column in _word("S", powers, DECIMALS))
        yield lights * _packed("\n")
    yield _packed("G0", "G1").take(is_fed) * does_move
    for letter, values, said in zip(moves.letters, places.T, is_said.T, strict=True):
        if said.any():
            yield from (column * said for column in _word(letter, np.where(said, values, 0), DECIMALS))
    if (is_fed := is_fed & does_move).any():
        lengths = 1 if is_inverse_time else np.linalg.norm(places - moves.places[before], axis=1)
        feeds = np.divide(lengths, moves.minutes[rows], out=np.zeros(len(places)), where=is_fed)
        yield from (column * is_fed for column in _word("F", _rounded(feeds), 8))
    yield does_move * _packed("\n")
    yield ((powers > 0) & (moves.powers[rows.start + 1 : rows.stop + 1] == 0)) * _packed("M5\n")


def spelled(moves: Moves, laser_code: str, *, is_inverse_time: bool, at_once: int = _ROWS_AT_ONCE) -> Iterator[bytes]:
    """The lines of so many moves at a time. Each names only the axes that move."""
    places = np.pad(moves.places, ((1, 1), (0, 0)), constant_values=np.nan)
    padded = Moves(moves.letters, places, np.pad(moves.minutes, 1), np.pad(moves.powers, 1))
    for start in range(1, len(places) - 1, at_once):
        rows = slice(start, min(start + at_once, len(places) - 1))
        columns = list(_columns(padded, rows, laser_code, is_inverse_time=is_inverse_time))
        yield np.array(columns, np.uint32).T.tobytes().translate(None, b"\0")
