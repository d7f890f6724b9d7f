"""Whether a sensor's disagreement with the others came at once or built up: a bias or a drift.

The sensor's own samples cannot tell, since the autopilot follows a drifting sensor and its readings stay put.
"""

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.tracks import HOP_S

Floats = NDArray[np.float64]

_LAGS_S = np.array([0.2, 0.7, 2.0, 5.0])
"""A step reaches a residual through an average over about one of these."""
_QUICK_RISES_S = np.array([3.0, 6.0])
"""Or through the estimator, whose error it builds up for about this long."""
_SLOW_RISES_S = np.array([12.0, 20.0, 35.0, 60.0])
_SLOW_LAGS_S = np.array([10.0, 20.0])
"""An estimator that follows the drift flattens the ramp."""
_LEAST_RISE_S = 8.0
"""A ramp that has risen for less than this may yet prove to be a step."""
_BEFORE_S = 25.0
"""A drift begins well before it is seen to."""
_POINTS = 56
_FEWEST = 10
_SMOOTHING = 5
"""In hops."""
_FALLEN = 0.7
"""Of its peak."""
_WANDER_S = 4.0
"""A healthy residual's errors last about this long, so it gives one independent point in that time."""


def drift_probability(residual: NDArray[np.floating], since_onset_s: float) -> float | None:
    """From the least-squares step and ramp through a residual's size, a value a hop. None if it did not rise.

    Only the rise is fitted: afterwards a turn, or an estimator that learns the fault, may take it down again.
    """
    sizes = np.abs(np.asarray(residual[-round((since_onset_s + _BEFORE_S) / HOP_S) :], dtype=np.float64))
    times = HOP_S * (np.arange(len(sizes)) + 1 - len(sizes))
    known = np.isfinite(sizes)
    times, sizes = times[known], sizes[known]
    since = np.flatnonzero(times >= -since_onset_s)
    if len(sizes) < _FEWEST or not len(since):
        return None
    smooth = np.convolve(np.pad(sizes, (_SMOOTHING - 1, 0), "edge"), np.ones(_SMOOTHING), "valid")
    end = int(since[0]) + _length_of_rise(smooth[since])
    chosen = np.linspace(0, end - 1, min(end, _POINTS)).round().astype(int)
    times, sizes = times[chosen], smooth[chosen]
    if len(sizes) < _FEWEST or not np.ptp(sizes):
        return None
    elapsed = np.maximum(times - times[:-1, None], 0)  # (starts, points)
    step = _misfit(elapsed, _LAGS_S, _QUICK_RISES_S, sizes)
    ramp = _misfit(elapsed[elapsed[:, -1] >= _LEAST_RISE_S], _SLOW_LAGS_S, _SLOW_RISES_S, sizes)
    if min(step, ramp) > 0.5:
        return None
    independent = (times[-1] - times[0]) / _WANDER_S
    return float(1 / (1 + (ramp / step) ** (independent / 2)))


def _length_of_rise(sizes: Floats) -> int:
    """Up to the first high peak that it fell from, or all of it."""
    peaks = np.maximum.accumulate(sizes)
    fallen = np.flatnonzero((sizes < _FALLEN * peaks) & (peaks >= _FALLEN * peaks[-1]))
    return int(sizes[: fallen[0]].argmax()) + 1 if len(fallen) else len(sizes)


def _misfit(elapsed: Floats, lags_s: Floats, rises_s: Floats, sizes: Floats) -> float:
    """The share of the variance that is left by the best exponential or straight rise, scaled and offset."""
    lagged = 1 - np.exp(-elapsed / lags_s[:, None, None])
    shapes = np.concatenate([lagged, np.minimum(elapsed, rises_s[:, None, None])])
    shapes, sizes = shapes - shapes.mean(axis=-1, keepdims=True), sizes - sizes.mean()
    explained = np.maximum(shapes @ sizes, 0) ** 2 / (shapes * shapes).sum(axis=-1) / (sizes @ sizes)
    return float(1.002 - explained.max(initial=0))  # never 0, so that two perfect fits tie
