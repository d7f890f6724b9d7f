"""Detectors to compare with. Each scores the raw channels of the engine's grid, and names no subsystem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from flightwatch.alerts.alert import Alert
from flightwatch.alerts.manager import CLOSING_AFTER_S
from flightwatch.history import Grid
from flightwatch.inference.autoencoder import MIN_FILLED, WindowScorer
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.layout import RESIDUAL_PREFIX
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW

ALLOWED_AN_HOUR = 2.0
"""A peer's threshold gives this many false alarms on its own training flights."""

_CHANNELS = (
    *(f"{sensor}.{axis}" for sensor in ("accel", "gyro", "mag", "vibration") for axis in "xyz"),
    "attitude.roll", "attitude.pitch", "baro", "airspeed", "throttle", "current",
)  # fmt: skip
_STRIDE = 5
_TREE_WINDOW = 2000

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    times_s: Matrix
    values: Matrix


Healthy = Sequence[tuple[Grid, float]]
"""Grids, each with the time until which it is healthy."""
Scorer = Callable[[Grid], Scores]


def pca(training: Healthy, bundle: Bundle) -> Scorer:
    from sklearn.decomposition import PCA

    rows, scale = _training_rows(training)
    model = PCA(0.9).fit(rows)

    def score(grid: Grid) -> Scores:
        times_s, rows = _features(grid)
        rows = rows / scale
        centred = rows - model.mean_
        return Scores(
            times_s, np.square(centred - centred @ model.components_.T @ model.components_).sum(axis=1)
        )

    return score


def half_space_trees(training: Healthy, bundle: Bundle) -> Scorer:
    from river.anomaly import HalfSpaceTrees

    rows, scale = _training_rows(training)
    size = min(_TREE_WINDOW, len(rows))
    model = HalfSpaceTrees(window_size=size, seed=0)

    def bounded(rows: Matrix) -> list[dict[str, float]]:
        return [dict(zip(_CHANNELS, row, strict=True)) for row in (0.5 + np.tanh(rows / 6) / 2).tolist()]

    for row in bounded(np.random.default_rng(0).permutation(rows)[:size]):
        model.learn_one(row)

    def score(grid: Grid) -> Scores:
        times_s, rows = _features(grid)
        return Scores(times_s, np.array([model.score_one(row) for row in bounded(rows / scale)]))

    return score


def autoencoder_alone(training: Healthy, bundle: Bundle) -> Scorer:
    """The bundle's network on the raw channels, once a second, with no residual and no check."""
    scorer = WindowScorer(bundle)

    def score(grid: Grid) -> Scores:
        raw = [row for row, name in enumerate(grid.channels) if not name.startswith(RESIDUAL_PREFIX)]
        names = [grid.channels[row] for row in raw]
        values = np.pad(np.nan_to_num(grid.values[raw]), ((0, 0), (WINDOW, 0)))
        fresh = np.pad(grid.fresh[raw], ((0, 0), (WINDOW, 0)))
        times_s, scores, filled = [], [], 0
        for hop, airborne in enumerate(grid.airborne.tolist(), 1):
            filled = min(filled + 1, WINDOW) if airborne else 0
            if raw and filled >= MIN_FILLED and hop % GRID_RATE_HZ == 0:
                window = slice(hop, hop + WINDOW)
                times_s.append(grid.times_s[hop - 1])
                scores.append(scorer.score(names, values[:, window], fresh[:, window], filled).max())
        return Scores(np.array(times_s), np.array(scores, np.float64))

    return score


PEERS: dict[str, Callable[[Healthy, Bundle], Scorer]] = {
    "the autoencoder alone, on raw channels": autoencoder_alone,
    "PCA": pca,
    "Half-Space Trees": half_space_trees,
}


def choose_threshold(scorer: Scorer, training: Healthy) -> float:
    """Just over the strongest healthy peak that is left when the allowed number has been passed over."""
    peaks: list[float] = []
    hours = 0.0
    for grid, until_s in training:
        scores = scorer(grid)
        times_s, values = (array[scores.times_s < until_s] for array in (scores.times_s, scores.values))
        hours += float(np.count_nonzero(grid.airborne[grid.times_s < until_s])) / GRID_RATE_HZ / 3600
        while len(values):
            top = values.argmax()
            peaks.append(values[top])
            apart = np.abs(times_s - times_s[top]) > CLOSING_AFTER_S
            times_s, values = times_s[apart], values[apart]
    return float(
        np.nextafter(sorted(peaks, reverse=True)[min(int(ALLOWED_AN_HOUR * hours), len(peaks) - 1)], np.inf)
    )


def alarms(scores: Scores, threshold: float) -> list[Alert]:
    """Crossings make one alarm until there has been none for as long as it takes ours to close."""
    over = scores.times_s[scores.values >= threshold]
    starts = over[np.diff(over, prepend=-np.inf) > CLOSING_AFTER_S]
    return [
        Alert("", "", 0, None, "", "warning", "custom", "anomaly", (), time_s, time_s, None, 1.0, "")
        for time_s in starts.tolist()
    ]


def _features(grid: Grid) -> tuple[Matrix, Matrix]:
    """Twice a second in flight: each channel's last half second, less its last ten."""
    columns = np.zeros((len(_CHANNELS), len(grid.times_s)))
    for column, name in zip(columns, _CHANNELS, strict=True):
        if name in grid.channels:
            values = grid.values[grid.channels.index(name)].astype(np.float64)
            known = ~np.isnan(values)
            column[known] = values[known] - values[known][:1]
    brief, long = (lfilter([gain], [1, gain - 1], columns) for gain in (0.35, 0.01))
    wanted = np.flatnonzero(grid.airborne)[::_STRIDE]
    return grid.times_s[wanted], (brief - long)[:, wanted].T


def _training_rows(training: Healthy) -> tuple[Matrix, Matrix]:
    parts = []
    for grid, until_s in training:
        times_s, rows = _features(grid)
        parts.append(rows[times_s < until_s])
    rows = np.concatenate(parts)
    scale = np.where(rows.std(axis=0) > 0, rows.std(axis=0), np.inf)
    return rows / scale, scale
