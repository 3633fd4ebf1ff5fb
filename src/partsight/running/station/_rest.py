"""A trigger that needs no wire: a part that has moved into view, and come to rest."""

from __future__ import annotations

import time
from collections.abc import Iterator
from threading import Event

import cv2
import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import PartsightError
from partsight.core.images import within
from partsight.running.station._answer import Answer
from partsight.running.station._station import Station

_GLANCE_PX = 160
_CHANGE = 0.06  # of white
_LEAST_CHANGED = 3  # pixels of a glance
_STILL_FRAMES = 3
_GRAB_SECONDS = 5.0
_RETRY_SECONDS = 1.0


def _glance(frame: Array) -> Array:
    return np.asarray(np.atleast_3d(within(frame, _GLANCE_PX)).mean(axis=2, dtype=np.float32))


def _differs(glance: Array, earlier: Array) -> bool:
    """Flicker of the whole frame is no movement."""
    if glance.shape != earlier.shape:
        return True
    gain = float(np.clip((earlier.mean() + 1e-6) / (glance.mean() + 1e-6), 0.8, 1.25))
    white = max(float(earlier.max()), 25)
    is_changed = cv2.absdiff(glance * np.float32(gain), earlier) > _CHANGE * white
    return bool(is_changed.sum() >= _LEAST_CHANGED)


def answers_at_rest(station: Station, rest_seconds: float, stop: Event) -> Iterator[Answer]:
    """One for each time that the view has changed and then kept still, until `stop` is set or a recording ends.

    Each frame is compared with the first of its spell, so that a slow drift is no rest.
    """
    first = None
    began = 0.0
    count = 0
    is_judged = False
    while not stop.is_set():
        try:
            frame = station.eye.grab(_GRAB_SECONDS, may_repeat=not station.eye.is_live)  # as a video does at rest
        except PartsightError as error:
            if error.reason.code == "recording-ended":
                return
            stop.wait(_RETRY_SECONDS if station.eye.is_live else 0)
            continue
        glance = _glance(frame)
        if first is None or _differs(glance, first):
            first = glance
            began = time.monotonic()
            count = 0
            is_judged = False
        count += 1
        has_rested = count >= _STILL_FRAMES and (time.monotonic() - began >= rest_seconds or not station.eye.is_live)
        if has_rested and not is_judged:
            is_judged = True
            if answer := station.inspect_resting(frame):
                yield answer
