"""Losses for masks. Logits and targets are (n, 1, rows, columns); targets may be fractions."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional


def jaccard_loss(logits: Tensor, target: Tensor, *, smoothing: float = 1.0, each_picture: bool = False) -> Tensor:
    """One minus the soft intersection over union, of the whole batch or averaged over its pictures."""
    axes = (1, 2, 3) if each_picture else (0, 1, 2, 3)
    found = logits.sigmoid()
    shared = (found * target).sum(axes)
    return 1 - ((shared + smoothing) / ((found + target).sum(axes) - shared + smoothing)).mean()


def boundary_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """Cross entropy that counts a pixel more the less it is like its surroundings: edges, wires, small holes."""
    surroundings = functional.avg_pool2d(functional.avg_pool2d(target, 4), 5, 1, 2, count_include_pad=False)
    weight = 1 + 12 * (functional.interpolate(surroundings, target.shape[2:], mode="bilinear") - target) ** 2
    return functional.binary_cross_entropy_with_logits(logits, target, weight)
