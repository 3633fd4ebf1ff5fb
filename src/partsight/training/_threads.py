"""How many threads torch trains with, on a computer that may be doing other work.

Its threads wait for each other after every small operation. If another program takes the core of one, all of them
stall, and two threads then train four times as slowly as one would.
"""

from __future__ import annotations

from itertools import cycle

_SPELL_SECONDS = 1.5
_SPELL_STEPS = 6
_SPELLS_A_TRIAL = 12


class ThreadCount:
    """Now and then tries half or twice the threads for a spell, and keeps them if the steps were faster."""

    def __init__(self, most: int) -> None:
        self.current = most
        self._most = most
        self._best = most
        self._best_step_seconds = 0.0
        self._factors = cycle((0.5, 2))
        self._spells_left = 1
        self._seconds = 0.0
        self._steps = 0

    def _neighbour(self) -> int:
        counts = (min(self._most, max(1, int(self._best * next(self._factors)))) for _ in range(2))
        return next((count for count in counts if count != self._best), self._best)

    def after_step(self, seconds: float) -> int:
        """The count for the next step."""
        self._seconds += seconds
        self._steps += 1
        if self._seconds >= _SPELL_SECONDS and self._steps >= _SPELL_STEPS:
            self._end_spell(self._seconds / self._steps)
            self._seconds = 0.0
            self._steps = 0
        return self.current

    def _end_spell(self, step_seconds: float) -> None:
        if self.current == self._best:
            self._best_step_seconds = step_seconds
            self._spells_left -= 1
            if self._spells_left <= 0:
                self.current = self._neighbour()
            return
        if step_seconds < self._best_step_seconds:
            self._best = self.current
        self._spells_left = 1 if self._best == self.current else _SPELLS_A_TRIAL
        self.current = self._best
