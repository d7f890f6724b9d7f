"""A window as the network reads it: cut into 16 patches that widen with age, each a few statistics.

Every statistic is a difference of two running sums, so only new columns cost anything. Training and scoring
both come through here: leading axes, written `...`, are none in flight and one of windows in training.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.rows import ABSENT, CONTEXT, Row
from flightwatch.inference.wavelets import FILTERED, LEVELS, SPAN, filter_bank
from flightwatch.telemetry.tracks import WINDOW

Floats = NDArray[np.float32]
Sums = NDArray[np.float64]
"""(..., statistic, series). The statistics are COLUMNS to REPEATS, below."""

WIDTHS = np.array([512, 256, 128, 64, 16, 16, 8, 4, 4, 4, 2, 2, 2, 2, 2, 2])
"""Columns in each patch, oldest first."""
PATCHES = len(WIDTHS)
AGES = WINDOW - np.cumsum([0, *WIDTHS])
"""Of each patch's older edge, and last of the window's end."""
PATCH_OF_COLUMN = np.repeat(np.arange(PATCHES), WIDTHS)
NEWEST = 5
"""The patches of the newest second."""
STATISTICS = 6
COLUMNS, SAMPLES, VALUES, SQUARES, MOVES, REPEATS = range(STATISTICS)

_LEVEL, _EDGE, _OFFSET, _SPREAD, _ROUGHNESS, _ENERGY, _FRESHNESS, _REPETITION, _NOISE = range(9)
_SIGNED, _LOGARITHMS = 3, 6
_PLANES = {
    "signal": (_LEVEL, _EDGE, _OFFSET, _SPREAD, _ROUGHNESS, _FRESHNESS, _REPETITION, _NOISE),
    "residual": (_LEVEL, _EDGE, _OFFSET, _SPREAD, _ROUGHNESS, _FRESHNESS),
    "companion": (_LEVEL, _EDGE, _SPREAD),
    "steps": (_ENERGY,),
    "samples": (_OFFSET,),
}
_CONTEXT_PLANES = (_OFFSET, _OFFSET, _OFFSET, _OFFSET, _SPREAD)
"""One for each of `CONTEXT`."""
PLANES = LEVELS + sum(map(len, _PLANES.values())) + len(_CONTEXT_PLANES)
WAVELET_THRESHOLD = 1.0
"""In the signal's usual steps."""

_FINEST_STEP = 0.003
"""Of a series' scale: the usual step of one that never moves."""
_PRIOR_SAMPLES = np.float32(0.03)
"""Pulls a patch with no samples to the usual roughness, and keeps that of a stuck one finite."""
FILTERED_PATCHES = int(np.count_nonzero(AGES[:-1] <= FILTERED))
_OF_NEWEST = np.float32((AGES[None, :-1] <= AGES[-1 - NEWEST]) / NEWEST)
_OF_ALL = np.ones((1, PATCHES), np.float32)
_COARSE_REPEATS, _RESTING_REPEATS = 0.05, 0.6
"""Shares of samples that equal the one before: earlier in the window, and in the newest second."""
_LARGEST = 1e12


@dataclass(frozen=True)
class Patches:
    features: Floats
    """(..., row, patch, plane). The first planes are the low-pass signals Y1 to Y3, compressed."""
    bands: Floats
    """(..., row, patch, level): those signals in usual steps, from `centre`."""
    centre: NDArray[np.float64]
    """(..., row): the signal's mean over the newest second."""
    unit: Floats
    """(..., row): its usual step from one sample to the next, in the older part of the window."""
    is_present: NDArray[np.bool_]
    """(..., row): it has samples in the window."""
    is_current: NDArray[np.bool_]
    """(..., row): and in the newest second."""
    is_judged: NDArray[np.bool_]
    """(..., row): and it is not a sensor that has too little noise to tell resting from stuck."""


def compress(values: Floats) -> Floats:
    """Linear near 0, and a logarithm of either sign beyond 1."""
    compressed: Floats = np.copysign(np.log(np.abs(values) + 1), values)
    return compressed


def expand(values: Floats) -> Floats:
    expanded: Floats = np.copysign(np.expm1(np.abs(values)), values)
    return expanded


class Patcher:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        wanted = [
            [(getattr(row, part), plane) for part, planes in _PLANES.items() for plane in planes]
            + [
                (ABSENT if row.subsystem == "custom" else series, plane)
                for series, plane in zip(CONTEXT, _CONTEXT_PLANES, strict=True)
            ]
            for row in rows
        ]
        self.series = list(dict.fromkeys(series for row in wanted for series, _ in row))
        place = {series: place for place, series in enumerate(self.series)}
        self.signals = np.array([place[row.signal] for row in rows])
        self._may_rest = np.array(
            [row.signal.name == row.channel and row.subsystem != "custom" for row in rows]
        )
        self._resting_step = np.array([each.resting_step / each.scale for each in self.series], np.float32)
        self._scale = np.array([series.scale for series in self.series])
        self._centre = np.array([series.centre or 0.0 for series in self.series])
        self._has_centre = np.array([series.centre is not None for series in self.series], np.float32)
        self._least_step = np.array(
            [_FINEST_STEP + each.least_step / each.scale for each in self.series], np.float32
        )
        cells = np.array(
            [[plane * PATCHES * len(place) + place[each] for each, plane in row] for row in wanted]
        )
        # The first planes are overwritten by the low-pass signals, which start out as the level.
        cells = np.hstack((cells[:, :1].repeat(LEVELS, axis=1), cells))
        self._cells = cells[:, None, :] + len(place) * np.arange(PATCHES)[:, None]
        analysis, synthesis = filter_bank(LEVELS)
        means = np.diag(1 / WIDTHS)[PATCH_OF_COLUMN[-FILTERED:], -FILTERED_PATCHES:]
        self._analysis = analysis
        self._synthesis = np.float32((synthesis @ means).transpose(1, 2, 0).reshape(analysis.shape[1], -1))

    def extend(self, sums: Sums, values: Floats, fresh: NDArray[np.bool_]) -> None:
        """Carries the running sums on from `sums[0]`, over the columns of `fresh` (column, series).

        `sums` and `values` are one longer: they start with the column before.
        """
        terms = sums[1:]
        scaled = (values - self._centre) / self._scale
        np.minimum(np.maximum(scaled, -_LARGEST, out=scaled), _LARGEST, out=scaled)
        terms[:, COLUMNS], terms[:, SAMPLES], terms[:, VALUES] = 1, fresh, scaled[1:]
        np.square(scaled[1:], out=terms[:, SQUARES])
        np.abs(scaled[1:] - scaled[:-1], out=terms[:, MOVES])
        terms[:, REPEATS] = fresh & (terms[:, MOVES] == 0)
        for before, column in pairwise(sums):  # cumsum is several times slower along this axis
            column += before

    def cut(self, sums: Sums, recent: Floats, older: Floats) -> Patches:
        """`sums` is (..., patch, statistic, series) and `recent` (..., row, SPAN), the signals themselves.

        `older` (..., 1, patch) is from `older_patches`.
        """
        by_statistic = sums.swapaxes(-3, -2).swapaxes(0, -3)  # as moveaxis, which takes far longer
        columns, samples, _, _, moves, repeats = by_statistic.astype(np.float32, order="C")
        per_column = 1 / np.maximum(columns[..., :1], 1, dtype=np.float64)
        mean = by_statistic[VALUES] * per_column
        newest = _OF_NEWEST @ mean
        is_real = columns[..., :1] > 0
        older_samples = older @ samples
        unit = older @ moves / np.maximum(older_samples, 1) + self._least_step

        planes = np.empty((*mean.shape[:-2], _NOISE + 1, *mean.shape[-2:]), np.float32)
        level, edge, offset, spread, roughness, energy, freshness, repetition, noise = planes.swapaxes(0, -3)
        level[:] = mean - newest
        edge[..., 0, :] = 0
        edge[..., 1:, :] = (level[..., 1:, :] - level[..., :-1, :]) * is_real[..., :-1, :] / unit
        offset[:] = mean
        energy[:] = (np.abs(offset) + 1) / (np.abs(older @ (offset * columns) / (older @ columns)) + 1)
        offset *= self._has_centre
        spread[:] = np.abs(by_statistic[SQUARES] * per_column - mean * mean)
        np.sqrt(spread, out=spread)
        spread += 1
        np.divide(moves / unit + _PRIOR_SAMPLES, samples + _PRIOR_SAMPLES, out=roughness)
        np.multiply(samples, per_column, out=freshness, casting="same_kind")
        np.divide(repeats, samples + _PRIOR_SAMPLES, out=repetition)
        noise[:] = np.log(unit) / 2

        signals = self.signals
        own_unit, centre = unit[..., 0, signals], newest[..., 0, signals]
        bands = level.take(signals, axis=-1).swapaxes(-1, -2) / own_unit[..., None]
        own_unit = (own_unit * self._scale[signals]).astype(np.float32)
        bands = self._low_pass(bands * is_real.swapaxes(-1, -2), recent, own_unit)

        planes[..., :_SIGNED, :, :] = compress(planes[..., :_SIGNED, :, :])
        np.log(planes[..., _SIGNED:_LOGARITHMS, :, :], out=planes[..., _SIGNED:_LOGARITHMS, :, :])
        has_samples = _OF_ALL @ samples > 0
        planes *= (is_real & has_samples).astype(np.float32)[..., None, :, :]
        features = planes.reshape(*planes.shape[:-3], -1).take(self._cells, axis=-1)
        features[..., :LEVELS] = compress(bands)
        newest_samples = _OF_NEWEST @ samples
        is_coarse = older @ repeats > _COARSE_REPEATS * older_samples
        is_resting = is_coarse & (_OF_NEWEST @ repeats > _RESTING_REPEATS * newest_samples)
        is_resting |= _OF_NEWEST @ moves < self._resting_step * newest_samples
        is_current = newest_samples[..., 0, signals] > 0
        return Patches(
            features,
            bands,
            centre * self._scale[signals] + self._centre[signals],
            own_unit,
            has_samples[..., 0, signals],
            is_current,
            is_current & ~(is_resting[..., 0, signals] & self._may_rest),
        )

    def _low_pass(self, level: Floats, recent: Floats, unit: Floats) -> Floats:
        """Over a patch of eight columns or more, the detail bands average out by themselves."""
        details = (recent - recent[..., -1:]).reshape(-1, SPAN) @ self._analysis / unit.reshape(-1, 1)
        np.minimum(np.maximum(details, -WAVELET_THRESHOLD, out=details), WAVELET_THRESHOLD, out=details)
        bands = level[..., None].repeat(LEVELS, axis=-1)
        bands[..., -FILTERED_PATCHES:, :] -= (details @ self._synthesis).reshape(*unit.shape, -1, LEVELS)
        return bands


def older_patches(filled: int | NDArray[np.intp]) -> Floats:
    """(..., 1, patch): 1 for those that say what is usual, which leaves out the newest quarter or more."""
    return np.float32(4 * AGES[1:] >= np.asarray(filled)[..., None, None])  # type: ignore[return-value]
