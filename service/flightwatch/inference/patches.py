"""What the autoencoder reads: a window, scaled and cut into patches that widen with age.

Training, scoring and explaining all come through here. Each channel is scaled by its own window, so the
network never sees a unit of measure, and nothing is kept from one call to the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.layout import Layout
from flightwatch.inference.wavelets import FILTERED, LEVELS, SPAN, noise_bands
from flightwatch.telemetry.tracks import WINDOW

WIDTHS = np.repeat([64, 32, 16, 8, 4, 2, 1], [8, 8, 8, 8, 8, 8, 16])
"""Columns in each patch, oldest first. A patch is never wider than an eighth of its age."""
PATCHES = len(WIDTHS)
PATCH_OF_COLUMN = np.repeat(np.arange(PATCHES), WIDTHS)
AGES = WINDOW - np.cumsum(WIDTHS) + WIDTHS
"""How many columns must be real for each patch to be."""
EXTRA_PLANES = 12
"""Beside the low-pass signals. `Patcher.cut` names them."""
UNSIGNED_PLANES = 7
"""The last ones. The others change sign with the signal."""

_MEANS = np.diag(1 / WIDTHS).astype(np.float32)
_BLOCK = 16
_FINE = 128
"""Older columns are summed in blocks first, which takes a tenth of the work of one product over them all."""
_FINE_PATCHES = int(np.count_nonzero(AGES <= _FINE))
_FILTERED_PATCHES = int(np.count_nonzero(AGES <= FILTERED))
_POOL_FINE = _MEANS[PATCH_OF_COLUMN[-_FINE:], -_FINE_PATCHES:]
_POOL_BLOCKS = _MEANS[PATCH_OF_COLUMN[:-_FINE:_BLOCK], :-_FINE_PATCHES]
_POOL_FILTERED = _MEANS[PATCH_OF_COLUMN[-FILTERED:], -_FILTERED_PATCHES:]
_BLOCK_SUM = np.ones(_BLOCK, np.float32)
_SHARES = WIDTHS.astype(np.float32)
_ONES = np.ones(WINDOW, np.float32)
_RUNNING_SUM = np.triu(np.ones((PATCHES, PATCHES), np.float32))
_AROUND = np.isin(np.subtract.outer(range(PATCHES), range(PATCHES)), (-3, -2, 2, 3)).astype(np.float32)
_AROUND /= _AROUND.sum(axis=0)
_LEAP = 6.0
_OUT_OF_NORM = 3.0
_RESOLUTION = 1e-7
"""Of a float32, against its size: the unit of a channel that never moves."""
_TINY = 1e-15


@dataclass(frozen=True)
class Patches:
    features: NDArray[np.float32]
    """(row, patch, plane). The first planes are the low-pass signals, compressed by arcsinh."""
    bands: NDArray[np.float32]
    """(level, row, patch): the low-pass signals in units, from `centre`."""
    centre: NDArray[np.float32]
    """(row,): the mean of the older two thirds of the window."""
    unit: NDArray[np.float32]
    """(row,): the mean distance from one sample to the next."""
    at_rest: NDArray[np.bool_]
    """(row,): it has neither moved nor been outside its norm."""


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
        self, values: NDArray[np.float32], fresh: NDArray[np.bool_], filled: int, layout: Layout
    ) -> Patches:
        """Only the last `filled` columns are read. The ones before them take the oldest real value."""
        values, fresh = values[:, -filled:], fresh[:, -filled:]
        rows, start = len(layout.signal), WINDOW - filled
        columns = np.empty((6, rows, WINDOW), np.float32)
        signal, arrivals, witness, moves, cubes, repeats = columns
        columns[:3, :, :start] = 0
        first = values[layout.signal, :1]
        np.subtract(values[layout.signal], first, out=signal[:, start:])
        arrivals[:, start:] = fresh[layout.signal]
        witness[:, start:] = values[layout.witness]
        np.subtract(signal.ravel()[1:], signal.ravel()[:-1], out=cubes.ravel()[1:])
        cubes[:, 0] = 0  # one flat subtraction is the quickest, but it runs from row to row
        np.abs(cubes, out=moves)
        np.multiply(arrivals, moves == 0, out=repeats)

        travel = moves @ _ONES
        unit = travel / np.maximum(arrivals @ _ONES, 1)
        unit = np.maximum(unit + _RESOLUTION * np.abs(first[:, 0]), layout.least_unit + _TINY)
        per_unit = (1 / unit)[:, None]
        cubes *= per_unit
        cubes *= np.square(cubes)
        mean, arrived, witnessed, moved, cubed, repeated = _pool(columns)

        older = signal[:, start : start + 2 * filled // 3 : 1 + filled // 128].copy()
        evenly = np.full(older.shape[1], 1 / older.shape[1], np.float32)
        centre = older @ evenly
        older -= centre[:, None]
        spread = np.abs(older, out=older) @ evenly + unit

        level = (mean - centre[:, None]) * per_unit
        bands = self._low_pass(level, signal[:, -SPAN:] * per_unit)
        planes = np.zeros((self.bands + EXTRA_PLANES, rows, PATCHES), np.float32)
        planes[: self.bands] = bands
        step, jump, offset, excursion, z_score = planes[self.bands : -UNSIGNED_PLANES]
        worst_z_score, roughness, jolt, lone_jolt, lone_jump, freshness, repetition = planes[
            -UNSIGNED_PLANES:
        ]
        per_sample = 1 / np.maximum(arrived, 1 / WINDOW)
        np.multiply(moved * per_unit, per_sample, out=roughness)
        freshness[:] = arrived
        np.multiply(repeated, per_sample, out=repetition)
        jolt[layout.stepped_rows] = _jolts(values[layout.steps])
        np.subtract(level[:, 1:], level[:, :-1], out=step[:, 1:])
        np.cbrt(cubed * _SHARES, out=jump)  # close to the patch's largest move, with its sign
        # A manoeuvre stirs the patches around it too, and a fault's edge stands alone.
        np.divide(jolt, jolt @ _AROUND + 0.02, out=lone_jolt)
        np.abs(jump, out=lone_jump)
        lone_jump /= lone_jump @ _AROUND + 0.5
        np.matmul(jump * (2 * lone_jump + lone_jolt > _LEAP), _RUNNING_SUM, out=offset)
        np.multiply(level, (unit / spread)[:, None], out=excursion)
        np.multiply(witnessed - layout.centre[:, None], layout.gain[:, None], out=z_score)
        planes[:, :, : np.count_nonzero(filled < AGES)] = 0
        np.maximum.accumulate(np.abs(z_score), axis=1, out=worst_z_score)
        at_rest = (travel == 0) & (worst_z_score[:, -1] < _OUT_OF_NORM)
        np.arcsinh(planes, out=planes)
        return Patches(planes.transpose(1, 2, 0).copy(), bands, centre + first[:, 0], unit, at_rest)

    def low_pass(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        """(level, row, patch) for a whole window that is already in units."""
        return self._low_pass(_pool(window), window)

    def _low_pass(self, level: NDArray[np.float32], window: NDArray[np.float32]) -> NDArray[np.float32]:
        # Over a patch of eight columns or more, the detail bands average out by themselves.
        bands = np.repeat(level[None], self.bands, axis=0)
        if self.wavelet_levels:
            noise = noise_bands(window, self.bands, self.wavelet_threshold)
            bands[:, :, -_FILTERED_PATCHES:] -= noise @ _POOL_FILTERED
        return bands


def _jolts(steps: NDArray[np.float32]) -> NDArray[np.float32]:
    """(row, patch): the root mean square of the steps' energy, against its mean over the window."""
    filled = steps.shape[1]
    energy = np.zeros((len(steps), WINDOW), np.float32)
    np.multiply(steps, (filled / (steps @ _ONES[:filled] + _TINY**2))[:, None], out=energy[:, -filled:])
    return np.sqrt(_pool(np.square(energy, out=energy)))


def _pool(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of each patch: (..., WINDOW) to (..., PATCHES)."""
    rows = columns.reshape(-1, WINDOW)
    blocks = (rows.reshape(-1, _BLOCK) @ _BLOCK_SUM).reshape(len(rows), WINDOW // _BLOCK)[
        :, : len(_POOL_BLOCKS)
    ]
    means = np.hstack((blocks @ _POOL_BLOCKS, rows[:, -_FINE:] @ _POOL_FINE))
    return means.reshape(*columns.shape[:-1], PATCHES)
