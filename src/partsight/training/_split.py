"""Held-out data that shares no physical part with the training data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from partsight.errors import InputError

_HELD_OUT_SHARE = 0.15
_HELD_OUT_MOST = 200


def split_by_group(groups: Sequence[str], seed: int) -> tuple[list[int], list[int]]:
    """Indices to train on and indices to hold out, with each group on one side."""
    sizes = Counter(groups)
    if len(sizes) < 2:
        raise InputError(
            "training needs photos of at least two different parts (groups), as one is held out to check it"
        )
    wanted = min(_HELD_OUT_SHARE * len(groups), _HELD_OUT_MOST)
    names = sorted(sizes)
    order = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    held, count = set(), 0
    for name in order:
        if count + sizes[name] <= wanted:
            held.add(name)
            count += sizes[name]
    held = held or {min(order, key=sizes.__getitem__)}
    return [i for i, g in enumerate(groups) if g not in held], [i for i, g in enumerate(groups) if g in held]
