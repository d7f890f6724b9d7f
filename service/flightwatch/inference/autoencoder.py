"""Runs the wavelet autoencoder over the ring buffer, and keeps what it said of the last seconds."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from flightwatch.inference.patches import (
    AGES,
    NEWEST,
    PATCH_OF_COLUMN,
    PATCHES,
    STATISTICS,
    Floats,
    Patcher,
    Patches,
    Sums,
    expand,
    older_patches,
)
from flightwatch.inference.ring import Ring
from flightwatch.inference.rows import Row
from flightwatch.inference.wavelets import FILTERED, SPAN
from flightwatch.telemetry.tracks import WINDOW

INPUTS = ("features", "identity")
OUTPUTS = ("log_odds", "error")
MIN_FILLED = 30
SCORED_COLUMNS = 10
"""The second from one window to the next."""
EXPLAINED_COLUMNS = 200

_CAPACITY = WINDOW + 1
_HELD_PATCHES = 3
"""Those older than 12.8 s."""
_ARE_HELD = (np.arange(PATCHES)[None] < _HELD_PATCHES).astype(np.float32)
_HOLD_AFTER = 3
"""Windows. Those patches then still end about 10 s before the alarm."""
_LARGEST_ERROR = 20.0  # expanded and multiplied by a unit, it still fits a float32
_FINE_PATCHES = PATCH_OF_COLUMN[-FILTERED:]


@dataclass(frozen=True)
class Reading:
    """The network's answer for one window, for the rows that have samples in it."""

    end: int
    """How many columns the ring had taken."""
    rows: NDArray[np.intp]
    log_odds: Floats
    """(row, patch), that the row is faulty."""
    error: Floats
    """(row, patch, level): by how much each low-pass signal is off, compressed."""
    patches: Patches

    @property
    def newest(self) -> Floats:
        """(row,): the log-odds over the newest second."""
        return self.log_odds[:, -NEWEST:].sum(axis=1) / NEWEST  # type: ignore[no-any-return]


class WindowScorer:
    """One flight's windows. What it keeps depends on the ring's columns alone."""

    def __init__(
        self,
        session: onnxruntime.InferenceSession,
        rows: Sequence[Row],
        identities: Sequence[int],
        ring: Ring,
    ) -> None:
        self.rows, self._session, self._ring = rows, session, ring
        self._patcher, self._identities = Patcher(rows), np.array(identities, np.int64)
        self._sums: Sums = np.empty((_CAPACITY + 1, STATISTICS, len(self._patcher.series)))
        self._readings: deque[Reading] = deque(maxlen=EXPLAINED_COLUMNS // SCORED_COLUMNS)
        self.start()

    def start(self) -> None:
        self._known = -1
        """How many channels the ring had when the sums began."""
        self._summed = self._first = 0
        """The sums over `n` columns from `_first` on are in `_sums[n % _CAPACITY]`, less a constant."""
        self._readings.clear()
        self._held: Sums | None = None
        self._holding = 0

    def score(self, *, hold_past: bool = False) -> Reading:
        """With `hold_past` the oldest patches stay as they are, so that a long fault never becomes usual."""
        sums = self._patch_sums()
        self._holding = self._holding + 1 if hold_past else 0
        if not hold_past:
            self._held = None
        elif self._held is None and self._holding >= _HOLD_AFTER and self._summed >= SPAN:
            self._held = sums[:_HELD_PATCHES].copy()
        self._readings.append(reading := self._read(sums))
        return reading

    def explain(self) -> tuple[Floats, Floats]:
        """The log-odds of a fault and the healthy signal, each (row, column) and NaN where it is not known.

        A column takes the mean of the windows that had it in one of their fine patches.
        """
        columns = min(self._ring.columns, EXPLAINED_COLUMNS)
        totals = np.zeros((3, len(self.rows), FILTERED + columns), np.float32)
        for reading in (*self._readings, self._read(self._patch_sums())):
            stop = totals.shape[2] - (self._summed - reading.end)
            if stop > FILTERED:
                patches, rows = reading.patches, reading.rows
                # The smoothest head has the most weight in training.
                error = expand(reading.error[:, :, -1].clip(-_LARGEST_ERROR, _LARGEST_ERROR))
                healthy = (patches.bands[rows, :, -1] - error) * patches.unit[rows, None]
                healthy += patches.centre[rows, None]
                parts = np.stack((np.ones_like(healthy), reading.log_odds, healthy))
                totals[:, rows, stop - FILTERED : stop] += parts[:, :, _FINE_PATCHES]
        counts, log_odds, healthy = totals[:, :, FILTERED:]
        counts[counts == 0] = np.nan
        return log_odds / counts, healthy / counts

    def _read(self, sums: Sums) -> Reading:
        ring, filled = self._ring, self._ring.filled
        if self._held is not None:
            sums[:_HELD_PATCHES] = self._held
        recent = ring.values[self._signal_places, -SPAN:]
        if filled < SPAN:
            recent[:, :-filled] = recent[:, -filled, None]
        patches = self._patcher.cut(sums, recent, older_patches(filled) if self._held is None else _ARE_HELD)
        rows = np.flatnonzero(patches.is_present)
        if not len(rows):
            return Reading(self._summed, rows, patches.bands[:0, :, 0], patches.bands[:0], patches)
        inputs = {INPUTS[0]: patches.features[rows], INPUTS[1]: self._identities[rows]}
        log_odds, error = self._session.run(OUTPUTS, inputs)
        return Reading(self._summed, rows, log_odds, error, patches)

    def _patch_sums(self) -> Sums:
        ring = self._ring
        if len(ring.channels) != self._known:
            self._find_channels()
        while new := min(ring.columns - self._summed, _CAPACITY - (self._summed - self._first) % _CAPACITY):
            self._add(new)
        edges = self._sums[np.maximum(self._summed - self._first - AGES, 0) % _CAPACITY]
        return edges[1:] - edges[:-1]  # type: ignore[no-any-return]

    def _add(self, new: int) -> None:
        ring, last = self._ring, (self._summed - self._first) % _CAPACITY
        start = WINDOW - (ring.columns - self._summed)
        values = ring.values[self._places, start - 1 : start + new].T.copy()
        if not self._summed:
            values[0] = values[1]
        fresh = ring.fresh[self._places, start : start + new].T & self._is_in_ring
        self._patcher.extend(self._sums[last : last + 1 + new], values, fresh)
        self._summed += new
        if last + new == _CAPACITY:
            # Starting again from 0 also rids the sums of the rounding that a wild value leaves behind.
            self._sums -= self._sums[-1].copy()
            self._sums[0] = 0

    def _find_channels(self) -> None:
        """A channel that has just joined the ring has a past there, so the window is summed afresh."""
        ring = self._ring
        places = {name: place for place, name in enumerate(ring.channels)}
        self._known = len(ring.channels)
        self._is_in_ring = np.array([series.name in places for series in self._patcher.series])
        self._places = np.array([places.get(series.name, 0) for series in self._patcher.series])
        self._signal_places = self._places[self._patcher.signals]
        self._sums[0] = 0
        self._summed = self._first = max(0, ring.columns - (WINDOW - 1))
