"""What a poor link and the surroundings do to a healthy vehicle's data."""

from collections.abc import Sequence

import numpy as np

from flightwatch.telemetry.samples import FACTS, Sample
from flightwatch_training.data.injection import log_uniform
from flightwatch_training.data.sensors import SensorTables

_RATES_HZ = (100.0, 25.0, 10.0, 10.0, 5.0, 4.0, 2.0)
_LOSSES = (0.0, 0.0, 0.05, 0.3)
_DISTURBANCES = {"baro": 25.0, "mag": 8e-6}
"""The most that airflow or passing steel adds."""
_DISTURBED_EVERY_S = 60.0
_GAP_EVERY_S = 25.0


def degrade(samples: Sequence[Sample], rng: np.random.Generator) -> list[Sample]:
    """With passing disturbances, held readings, low and changing rates, lost messages and gaps.

    Samples are dropped with no filter, so vibration aliases as it does on a real link.
    """
    tables = SensorTables(samples)
    start_s, end_s = float(tables.times_s.min()), float(tables.times_s.max())
    for stream, most in _DISTURBANCES.items():
        times_s, values = tables.between(stream, -np.inf, np.inf)
        if not len(values) or not np.ptp(values, axis=0).any():
            continue
        for centre_s in rng.uniform(start_s, end_s, rng.poisson((end_s - start_s) / _DISTURBED_EVERY_S)):
            bump = np.exp(-np.square((times_s - centre_s) / rng.uniform(0.2, 0.9)))
            values += bump[:, None] * rng.uniform(-most, most, values.shape[1])
        if rng.random() < 0.3:  # it is logged faster than it is read
            values = values[
                np.searchsorted(np.floor(times_s * 5), np.floor(times_s * 5)).clip(max=len(values) - 1)
            ]
        tables.write(stream, -np.inf, np.inf, values)

    kept: list[Sample] = []
    periods: dict[str, int] = {}
    paces: dict[str, float] = {}
    changes_at, gap_at, gap_s = -np.inf, start_s + rng.exponential(_GAP_EVERY_S), 0.5
    rate_hz = loss = 0.0
    for sample, time_s, luck in zip(
        tables.samples, tables.times_s.tolist(), rng.random(len(samples)).tolist(), strict=True
    ):
        name = sample[1]
        if time_s >= changes_at:
            rate_hz, loss = float(rng.choice(_RATES_HZ)), float(rng.choice(_LOSSES))
            changes_at = time_s + log_uniform(rng, 15, 200)
        if time_s >= gap_at + gap_s:
            gap_at, gap_s = time_s + rng.exponential(_GAP_EVERY_S), log_uniform(rng, 0.3, 2.5)
        if name not in FACTS:
            pace = paces.get(name) or paces.setdefault(name, float(rng.choice((0.5, 1, 1, 2))))
            period = int(time_s * rate_hz * pace)
            is_due, periods[name] = periods.get(name) != period, period
            if not is_due or luck < loss or time_s >= gap_at:
                continue
        kept.append(sample)
    return kept
