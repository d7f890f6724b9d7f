"""What the fault classifier sees of a signal. Training and the runtime both use this.

Sensor faults begin or end abruptly, and a vehicle's motion does not. So a window is described by its few most
surprising jumps, each with its surroundings, and by a summary of the whole. Nothing here depends on the
signal's unit, offset or sign.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

WINDOW = 1024
MIN_SAMPLES = 12
JUMPS = 8
JUMP_FEATURES = 67
"""The first two are the jump's age in samples and its signed size, by which the network pairs jumps."""
SUMMARY_FEATURES = 39
FEATURES = JUMPS * JUMP_FEATURES + SUMMARY_FEATURES

_ORDER = 6
_LAGS = np.abs(np.subtract.outer(np.arange(_ORDER), np.arange(_ORDER)))
_PATCH = np.arange(-6, 7)
_NEAR = np.arange(-2, 3)
_LEVEL_EDGES = np.array([0, 2, 4, 8, 16, 32, 64, 100, 150, 220, 400, WINDOW])
_NOISE_EDGES = np.array([2, 7, 22, 100])
_TREND_EDGES = np.array([0, 1, 3, 6, 12, 20, 32, 48, 70, 100, 140, 200, 280, 400, 560, 780, WINDOW])
_NEIGHBOURHOOD = np.r_[np.ones(10), np.zeros(3), np.ones(10)] / 20
_QUIET = 0.03
"""In units. Keeps ratios finite where a signal does not move."""


def fault_features(samples: NDArray[np.floating]) -> NDArray[np.float32]:
    """FEATURES numbers for the newest WINDOW of at least MIN_SAMPLES finite samples."""
    signal = np.asarray(samples[-WINDOW:], dtype=np.float64)
    changes = signal[1:] - signal[:-1]
    unit = _robust_unit(changes)
    changes = np.clip(changes / unit, -1e6, 1e6)
    level = np.concatenate(([0.0], changes.cumsum()))

    whitener, correlations = _fit_whitener(changes)
    surprises = np.convolve(changes, whitener)[: len(changes)]
    steps = _match(surprises, whitener)
    spikes = _match(surprises, np.convolve(whitener, (1.0, -1.0)))
    roughness = np.abs(surprises)
    noise = np.convolve(np.minimum(roughness, 3.0), _NEIGHBOURHOOD)[11:-11] + _QUIET

    size = np.minimum(np.abs(steps), 1.5 * np.abs(changes))
    at = np.argsort(-size / np.sqrt(noise + 0.15), kind="stable")[:JUMPS]
    sign = np.where(steps[at] < 0, -1.0, 1.0)[:, None]
    scale = np.abs(steps[at])[:, None] + 1.0
    age = len(changes) - at
    near = at[:, None] + _NEAR
    level_sums, roughness_sums, held_sums = _sums(level), _sums(roughness), _sums(changes == 0)
    local_noise = noise[at][:, None]

    signed = [
        _around(changes, at[:, None] + _PATCH),
        _around(steps, near),
        _around(spikes, near[:, 1:4]),
        _around(surprises, near) / local_noise,
        steps[at][:, None] / local_noise,
        _bin_means(level_sums, at[:, None] + 1 - _LEVEL_EDGES, level[at][:, None]) / scale,
        _bin_means(level_sums, at[:, None] + 1 + _LEVEL_EDGES, level[at + 1][:, None]) / scale,
    ]
    before, after = at[:, None] + 1 - _NOISE_EDGES, at[:, None] + _NOISE_EDGES
    jumps = [
        age[:, None],
        steps[at][:, None],
        np.arcsinh(np.concatenate(signed, axis=1) * sign) / 2,
        np.log(np.concatenate([_bin_means(roughness_sums, side) for side in (before, after)], 1) + _QUIET)
        / 2,
        _bin_means(held_sums, before),
        _bin_means(held_sums, after),
        np.log(np.stack([age, at + 1, scale[:, 0], noise[at]], axis=1)) / 3,
    ]

    from_newest = len(level) - _TREND_EDGES
    trend = _bin_means(level_sums, from_newest, level[-4:].mean())
    summary = [
        np.arcsinh(trend * (-0.25 if trend.sum() > 0 else 0.25)) / 2,
        np.log(_bin_means(roughness_sums, from_newest[::2] - 1) + _QUIET) / 2,
        correlations[1:],
        _held_runs(changes),
        np.log([len(level), level.std() + _QUIET, noise.mean()]) / 3,
    ]
    return np.concatenate([np.concatenate(jumps, axis=1).ravel(), *summary], dtype=np.float32)


def _robust_unit(changes: Floats) -> float:
    """The root mean square change, less the largest two, which a fault would account for."""
    sizes = np.partition(np.abs(changes), -3)
    third = sizes[-3]
    if third == 0:
        return float(sizes.max()) / 20 or 1.0
    rest = sizes[:-2] / third
    return float(third * np.sqrt(rest @ rest / len(rest)))


def _fit_whitener(changes: Floats) -> tuple[Floats, Floats]:
    """The filter that leaves what their past cannot predict (Yule-Walker), and the changes' correlations."""
    padded = np.concatenate((np.clip(changes, -3.0, 3.0), np.zeros(_ORDER)))
    covariances = np.correlate(padded, padded[:-_ORDER])
    correlations = covariances / (covariances[0] * 1.01 + 4.0)  # shrunk, most where samples are few
    correlations[0] = 1.0
    return np.concatenate(([1.0], -np.linalg.solve(correlations[_LAGS], correlations[1:]))), correlations


def _match(surprises: Floats, pattern: Floats) -> Floats:
    """At each place, the least-squares size of `pattern` starting there. The newest see only its head."""
    sizes = np.correlate(surprises, pattern, "full")[len(pattern) - 1 :]
    energy = (pattern * pattern).cumsum()
    sizes[: -len(pattern)] /= energy[-1]
    sizes[-len(pattern) :] /= energy[::-1]
    return sizes


def _around(values: Floats, places: Indices) -> Floats:
    """Zero outside the window."""
    return np.concatenate(([0.0], values, [0.0])).take(places + 1, mode="clip")


def _sums(values: NDArray[np.float64 | np.bool_]) -> Floats:
    return np.concatenate(([0.0], values.cumsum()))


def _bin_means(sums: Floats, edges: Indices, less: Floats | float = 0.0) -> Floats:
    """The mean between each two edges, which may rise or fall. Zero for a bin outside the window."""
    edges = np.minimum(np.maximum(edges, 0), len(sums) - 1)
    totals = sums[edges]
    counts = edges[..., 1:] - edges[..., :-1]
    means: Floats = (totals[..., 1:] - totals[..., :-1] - less * counts) / (counts + (counts == 0))
    return means


def _held_runs(changes: Floats) -> Floats:
    """The lengths of runs of one value: the three longest, the newest, the mean; the longest one's age."""
    ends = np.concatenate(([-1], np.flatnonzero(changes), [len(changes)]))
    runs = ends[1:] - ends[:-1]
    longest = np.sort(np.concatenate(([1, 1], runs)))[-3:]
    age = len(changes) - ends[runs.argmax() + 1] + 1
    lengths: Floats = np.log([*longest, runs[-1], (len(changes) + 1) / len(runs), age**0.5]) / 1.5
    return lengths
