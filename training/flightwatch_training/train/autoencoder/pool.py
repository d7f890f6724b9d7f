"""Draws training windows. False alarms are rare, so it seeks out the healthy rows that look faulty."""

import numpy as np
from numpy.typing import NDArray

from flightwatch_training.train.autoencoder.examples import Examples
from flightwatch_training.train.autoencoder.segments import SUSPECT

_EASY = 0.03
"""How often a healthy window that the network is sure of is drawn, against one that it calls faulty."""
_WHOLE_SHARE = 0.1
"""Of windows, which keep every row, as they do in flight."""
_ALARMING = 0.15
"""A healthy row that last looked this faulty is always kept."""
_REWEIGHED_EVERY = 50


class Pool:
    """Windows of one origin, of which each batch has `count`. One with no weight is never drawn.

    A row that is plainly healthy teaches little, so only a share `least_kept` of those is kept. With `mines`,
    a window that has looked faulty is drawn more often.
    """

    def __init__(
        self,
        examples: Examples,
        weights: NDArray[np.float64],
        count: int,
        *,
        mines: bool = False,
        least_kept: float = 1.0,
    ) -> None:
        self._examples, self._weights, self._count = examples, weights, count
        self._mines, self._least_kept = mines, least_kept
        self._first_rows = np.cumsum(examples.rows) - examples.rows
        self._is_faulty = examples.truth.max(axis=1) >= SUSPECT
        self._row_alarms = np.zeros(len(examples.truth), np.float32)
        self._window_alarms = np.full(len(examples), _EASY)
        self._waiting: list[NDArray[np.intp]] = []

    def draw(self, rng: np.random.Generator) -> Examples:
        if not self._waiting:
            chances = self._weights * (_EASY + self._window_alarms)
            self._waiting = list(
                rng.choice(len(chances), (_REWEIGHED_EVERY, self._count), p=chances / chances.sum())
            )
        examples, windows = self._examples, self._waiting.pop()
        counts = examples.rows[windows]
        starts = np.cumsum(counts) - counts
        rows = np.repeat(self._first_rows[windows] - starts, counts) + np.arange(counts.sum())
        least = np.where(rng.random(len(windows)) < _WHOLE_SHARE, 1, self._least_kept).repeat(counts)
        is_kept = self._is_faulty[rows] | (rng.random(len(rows)) < least + self._row_alarms[rows] / _ALARMING)
        is_kept[starts + rng.integers(counts)] = True
        rows, counts = rows[is_kept], np.add.reduceat(is_kept.astype(np.intp), starts)
        self._drawn = windows, rows, counts
        return Examples(
            examples.features[rows],
            examples.identity[rows],
            examples.truth[rows],
            examples.error[rows],
            counts,
        )

    def note(self, alarms: NDArray[np.float32]) -> None:
        """Takes how faulty each healthy row of the last draw looked, from 0 to 1."""
        windows, rows, counts = self._drawn
        self._row_alarms[rows] = alarms
        if self._mines:
            self._window_alarms[windows] = np.maximum.reduceat(alarms, np.cumsum(counts) - counts)
