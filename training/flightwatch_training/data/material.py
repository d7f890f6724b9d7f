"""Everything that one labelled flight can teach. It depends on no other flight, so folds share it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.inference.grid import Grid
from flightwatch.replay import replay_batches
from flightwatch.telemetry.samples import Batch, Sample
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import FOLDS, healthy_until_s, is_simulated, short_name
from flightwatch_training.data.corruptions import UNUSUAL, USUAL
from flightwatch_training.data.flights import rules_only
from flightwatch_training.data.harmless import degrade
from flightwatch_training.data.injection import log_uniform
from flightwatch_training.data.sensors import Corruption, SensorTables
from flightwatch_training.data.stretches import Stretch, stretches_of

CORRUPTED_S = 150.0
"""Of one flight, in one replay."""
_RECOVERY_S = 4.0
"""After a corruption, for the residuals to settle and for the network to see a fault end."""
_INDEPENDENT = (
    (("accel", "gyro"), 0.85),
    (("mag",), 0.45),
    (("baro", "baro", "gps", "gps", "gps_velocity"), 0.6),
    (("pitot", "pitot", "airspeed", "airspeed", "voltage", "voltage", "current"), 0.45),
)
"""An episode corrupts at most one sensor of each line, with that chance, which gets more from one replay."""
_DEGRADED_SHARE = 0.3


@dataclass(frozen=True)
class Episode:
    """Some seconds of a replay with corrupted sensors, to be joined to the healthy flight before them."""

    start: int
    """Its first column in the healthy stretch. That column is still healthy."""
    columns: Stretch
    corruptions: list[Corruption]
    fold: int
    """Of its unusual families."""


@dataclass(frozen=True)
class Take:
    """One stretch in the air."""

    stretch: Stretch
    episodes: list[Episode]
    is_degraded: bool


def families_of_fold(fold: int) -> list[str]:
    return list(UNUSUAL)[fold::FOLDS]


def flight_rng(label: Label, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(short_name(label).encode())])


def read_takes(label: Label, seed: int) -> list[Take]:
    """The flight as recorded and perhaps over a poor link, each replayed healthy and with corruptions."""
    rng = flight_rng(label, seed)
    samples = read_flight(label, np.inf).samples
    if not samples:
        return []
    # Real sensors are scarce, so they are corrupted more often.
    is_rich = any(name == "gyro" for _, name, _ in samples[:5000])
    takes = _takes(
        samples, healthy_until_s(label), 2 if is_rich and not is_simulated(label) else 1, False, rng
    )
    if is_rich and rng.random() < _DEGRADED_SHARE:
        takes += _takes(degrade(samples, rng), healthy_until_s(label), 1, True, rng)
    return takes


def grid_of(samples: list[Sample]) -> Grid:
    (result,) = replay_batches(
        [Batch("", samples)], replace(rules_only(), judges=False), Config(), keep_grid=True
    )
    assert result.history.grid is not None
    return result.history.grid


def _takes(
    samples: list[Sample], until_s: float, replays: int, is_degraded: bool, rng: np.random.Generator
) -> list[Take]:
    grid = grid_of(samples)
    takes = [Take(stretch, [], is_degraded) for stretch in stretches_of(grid)]
    if not takes:
        return []
    take = max(takes, key=lambda take: len(take.stretch.before(until_s)))
    healthy = take.stretch.before(until_s)
    for _ in range(replays if len(healthy) else 0):
        tables = SensorTables(samples)
        if not (planned := list(_plan(tables, healthy, rng))):
            continue
        last = int(np.flatnonzero(tables.times_s <= planned[-1][1] + 1)[-1])
        corrupted = grid_of(tables.samples[: last + 1])
        airborne = np.isin(corrupted.times_s, healthy.times_s)
        for spoilt in stretches_of(corrupted, airborne)[:1]:
            for start_s, end_s, corruptions, fold in planned:
                start = healthy.column_at(start_s) - 1
                columns = spoilt[start : healthy.column_at(end_s)].select(healthy.channels).copy()
                if len(columns) == healthy.column_at(end_s) - start:
                    take.episodes.append(Episode(start, columns, corruptions, fold))
    return takes


def _plan(
    tables: SensorTables, healthy: Stretch, rng: np.random.Generator
) -> Iterator[tuple[float, float, list[Corruption], int]]:
    """Corrupts `tables`, and yields each episode's start, end, corruptions and fold."""
    start_s = float(healthy.times_s[0]) + rng.uniform(4, 15)
    last_s = min(float(healthy.times_s[-1]), start_s + CORRUPTED_S)
    while (length_s := min(log_uniform(rng, 6, 30), last_s - start_s - _RECOVERY_S)) >= 5:
        fold, end_s = int(rng.integers(FOLDS)), start_s + length_s
        families = [*USUAL, "bias", "drift", *2 * families_of_fold(fold)]
        corruptions: list[Corruption] = []
        for streams, chance in _INDEPENDENT:
            onset_s = start_s + rng.uniform(0, length_s / 3)
            live = [name for name in _watched(streams, healthy) if tables.is_live(name, onset_s, end_s)]
            if live and rng.random() < chance:
                corruptions += filter(
                    None, [tables.corrupt(str(rng.choice(live)), families, onset_s, end_s, rng)]
                )
        if corruptions:
            yield start_s, end_s + _RECOVERY_S, corruptions, fold
        start_s = end_s + _RECOVERY_S


def _watched(streams: Sequence[str], stretch: Stretch) -> list[str]:
    """A copter's airspeed is its ground speed by another name."""
    return [name for name in streams if name != "airspeed" or "context.airspeed" in stretch.channels]
