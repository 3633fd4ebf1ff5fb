"""A network run only on the tiles that need it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from partsight._arrays import Array

_BATCH_PIXELS = 150_000


def refine_tiles(
    network: Callable[[Array], Array], planes: Array, wanted: Array, into: Array, *, tile_px: int, halo_px: int
) -> None:
    """Write a network's output into `into` for each tile that holds a `wanted` pixel.

    Parameters
    ----------
    network
        From (n, channels, side, side) to (n, 1, side, side).
    planes : (rows, columns, channels)
        Its input. Past the border, the last pixel is repeated.
    wanted : (rows, columns) bool
    into : (rows, columns)
    tile_px, halo_px
        The network sees `halo_px` beyond each tile, so that neighbours agree along their seam.
    """
    rows, columns = wanted.shape
    tops, lefts = np.arange(0, rows, tile_px), np.arange(0, columns, tile_px)
    corners = np.argwhere(np.logical_or.reduceat(np.logical_or.reduceat(wanted, lefts, 1), tops, 0)) * tile_px
    padded = np.pad(
        planes, ((halo_px, halo_px - rows % -tile_px), (halo_px, halo_px - columns % -tile_px), (0, 0)), "edge"
    )
    side = tile_px + 2 * halo_px
    step = max(1, _BATCH_PIXELS // side**2)
    for start in range(0, len(corners), step):
        batch = corners[start : start + step]
        tiles = np.stack([padded[top : top + side, left : left + side] for top, left in batch])
        for (top, left), output in zip(batch, network(tiles.transpose(0, 3, 1, 2)), strict=True):
            target = into[top : top + tile_px, left : left + tile_px]
            target[:] = output[0, halo_px : halo_px + target.shape[0], halo_px : halo_px + target.shape[1]]
