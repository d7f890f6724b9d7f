"""What the autoencoder reads: a window, scaled and cut into patches that widen with age.

Training, scoring and explaining all come through here. Each channel is scaled by its own window, so the
network never sees a unit of measure, and nothing is kept from one call to the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.detection.ring import WINDOW
from flightwatch.detection.wavelets import FILTERED, LEVELS, SPAN, noise_bands

RESIDUAL_PREFIX = "residual."
CENTRE, GAIN, LEAST_UNIT = ":centre", ":gain", ":least_unit"
"""After a channel's name, the keys of its norm in the manifest's `scaling`."""

WIDTHS = np.repeat([64, 32, 16, 8, 4, 2, 1], [8, 8, 8, 8, 8, 8, 16])
"""Columns in each patch, oldest first. A patch is never wider than an eighth of its age."""
PATCHES = len(WIDTHS)
PATCH_OF_COLUMN = np.repeat(np.arange(PATCHES), WIDTHS)
AGES = WINDOW - np.cumsum(WIDTHS) + WIDTHS
"""How many columns must be real for each patch to be."""
EXTRA_PLANES = 6
"""Step, excursion, level against the norm, roughness, freshness and repetition."""

_POOL = (np.eye(PATCHES)[PATCH_OF_COLUMN] / WIDTHS).astype(np.float32)
_BLOCK = 16
_FINE = 128
"""Older columns are summed in blocks first, which takes a tenth of the work of one product with _POOL."""
_FINE_PATCHES = int(np.count_nonzero(AGES <= _FINE))
_FILTERED_PATCHES = int(np.count_nonzero(AGES <= FILTERED))
_POOL_FINE = _POOL[-_FINE:, -_FINE_PATCHES:].copy()
_POOL_BLOCKS = _POOL[:-_FINE:_BLOCK, :-_FINE_PATCHES].copy()
_POOL_FILTERED = _POOL[-FILTERED:, -_FILTERED_PATCHES:].copy()
_BLOCK_SUM = np.ones(_BLOCK, np.float32)
_SHARES = WIDTHS.astype(np.float32)
_RESOLUTION = 1e-7
"""Of a float32, against its size: the unit of a channel that never moves."""
_TINY = 1e-15


@dataclass(frozen=True)
class Patches:
    features: NDArray[np.float32]
    """(channel, patch, plane). The first planes are the low-pass signals, compressed by arcsinh."""
    bands: NDArray[np.float32]
    """(level, channel, patch): the low-pass signals in units, from `centre`."""
    centre: NDArray[np.float32]
    """(channel,): the mean of the older two thirds of the window."""
    unit: NDArray[np.float32]
    """(channel,): the mean distance from one sample to the next."""


@dataclass(frozen=True)
class Patcher:
    wavelet_threshold: float
    """In units."""
    wavelet_levels: int = LEVELS
    """0 leaves the one signal unfiltered."""

    @classmethod
    def of(cls, scaling: Mapping[str, float]) -> "Patcher":
        return cls(scaling["wavelet_threshold"], int(scaling["wavelet_levels"]))

    @property
    def bands(self) -> int:
        return max(1, self.wavelet_levels)

    def cut(
        self, values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int, norms: NDArray[np.float32]
    ) -> Patches:
        """Only the last `filled` columns are read. The ones before them take the oldest real value."""
        rows, start = len(values), WINDOW - filled
        values, fresh = values[:, -filled:], fresh[:, -filled:]
        columns = np.empty((4, rows, WINDOW), np.float32)
        columns[:, :, : start + 1] = 0
        signal, moves, arrivals, repeats = columns[:, :, start:]
        np.subtract(values, values[:, :1], out=signal)
        np.subtract(columns[0].ravel()[1:], columns[0].ravel()[:-1], out=columns[1].ravel()[1:])
        columns[1, :, 0] = 0  # one flat subtraction is the quickest, but it runs from row to row
        np.abs(columns[1], out=columns[1])
        arrivals[:] = fresh
        repeats[:] = fresh & (moves == 0)
        mean, moved, arrived, repeated = pool(columns)

        unit = (moved @ _SHARES) / np.maximum(arrived @ _SHARES, 1)
        unit += _RESOLUTION * np.abs(values[:, 0]) + _TINY
        np.maximum(unit, norms[:, 2], out=unit)
        per_unit = (1 / unit)[:, None]
        older = signal[:, : 2 * filled // 3 : 1 + filled // 128].copy()
        evenly = np.full(older.shape[1], 1 / older.shape[1], np.float32)
        centre = older @ evenly
        older -= centre[:, None]
        spread = np.abs(older, out=older) @ evenly + unit

        level = (mean - centre[:, None]) * per_unit
        bands = self._low_pass(level, columns[0, :, -SPAN:] * per_unit)
        planes = np.empty((self.bands + EXTRA_PLANES, rows, PATCHES), np.float32)
        planes[: self.bands] = bands
        step, excursion, against_norm, roughness, freshness, repetition = planes[self.bands :]
        np.subtract(level[:, 1:], level[:, :-1], out=step[:, 1:])
        step[:, 0] = 0
        np.multiply(level, (unit / spread)[:, None], out=excursion)
        np.multiply(mean + (values[:, :1] - norms[:, :1]), norms[:, 1:2], out=against_norm)
        per_sample = 1 / np.maximum(arrived, 1 / WINDOW)
        np.multiply(moved * per_unit, per_sample, out=roughness)
        freshness[:] = arrived
        np.multiply(repeated, per_sample, out=repetition)
        planes[:, :, : np.count_nonzero(filled < AGES)] = 0
        np.arcsinh(planes, out=planes)
        return Patches(planes.transpose(1, 2, 0).copy(), bands, centre + values[:, 0], unit)

    def low_pass(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        """(level, channel, patch) for a whole window that is already in units."""
        return self._low_pass(pool(window), window)

    def _low_pass(self, level: NDArray[np.float32], window: NDArray[np.float32]) -> NDArray[np.float32]:
        # Over a patch of eight columns or more, the detail bands average out by themselves.
        bands = np.repeat(level[None], self.bands, axis=0)
        if self.wavelet_levels:
            noise = noise_bands(window, self.bands, self.wavelet_threshold)
            bands[:, :, -_FILTERED_PATCHES:] -= noise @ _POOL_FILTERED
        return bands


def norms_of(channels: Sequence[str], scaling: Mapping[str, float]) -> NDArray[np.float32]:
    """(channel, 3): the normal level, the gain that turns a distance from it into a z-score, the least unit.

    A residual is a z-score already, and training may learn a custom channel's norm. The rest have no gain.
    """
    norms = [
        (
            scaling.get(name + CENTRE, 0),
            scaling.get(name + GAIN, name.startswith(RESIDUAL_PREFIX)),
            scaling.get(name + LEAST_UNIT, 0),
        )
        for name in channels
    ]
    return np.array(norms, np.float32).reshape(-1, 3)


def pool(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of each patch: (..., WINDOW) to (..., PATCHES)."""
    rows = columns.reshape(-1, WINDOW)
    blocks = (rows.reshape(-1, _BLOCK) @ _BLOCK_SUM).reshape(len(rows), -1)[:, : len(_POOL_BLOCKS)]
    means = np.hstack((blocks @ _POOL_BLOCKS, rows[:, -_FINE:] @ _POOL_FINE))
    return means.reshape(*columns.shape[:-1], PATCHES)
