"""Short healthy clips of the left-out flights, for faults to be injected into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from flightwatch.evaluation.labels import Label
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.samples import Sample
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.data.material import flight_rng
from flightwatch_training.data.sensors import SensorTables
from flightwatch_training.experiments.autoencoder.folds import Folds

BEFORE_S = 30.0
FAULT_S = 20.0
_TEST_SEED = 1000
_ONE_FOR_EACH = (facts.OUTPUT_ROLE, facts.MOTOR_PLACE)


@dataclass(frozen=True)
class Clip:
    label: Label
    samples: list[Sample]
    onset_s: float
    """`BEFORE_S` into it, and `FAULT_S` before its end."""
    is_winged: bool
    rng: np.random.Generator


def clips(folds: Folds, labels: Sequence[Label], count: int) -> Iterator[Clip]:
    """So many from each flight that is long enough."""
    for label in labels:
        healthy = [stretch.before(healthy_until_s(label)) for stretch in folds.stretches(label)]
        stretch = max(healthy, key=len, default=None)
        if not stretch or stretch.times_s[-1] - stretch.times_s[0] < BEFORE_S + FAULT_S:
            continue
        tables, rng = SensorTables(read_flight(label, np.inf).samples), flight_rng(label, _TEST_SEED)
        for onset_s in rng.uniform(
            stretch.times_s[0] + BEFORE_S, stretch.times_s[-1] - FAULT_S, count
        ).tolist():
            is_winged = "context.airspeed" in stretch.channels
            yield Clip(label, _cut(tables, onset_s - BEFORE_S, onset_s + FAULT_S), onset_s, is_winged, rng)


def _cut(tables: SensorTables, start_s: float, end_s: float) -> list[Sample]:
    """It begins with what was known of the vehicle by then."""
    first, last = (int(np.argmax(np.append(tables.times_s, np.inf) >= time_s)) for time_s in (start_s, end_s))
    known = {
        (name, values[0] if name in _ONE_FOR_EACH else None): values
        for _, name, values in tables.samples[:first]
        if name in facts.FACTS and name != facts.UTC
    }
    known[facts.RECORD_TIME, None] = (float(tables.times_s[first]),)
    return [(tables.samples[first][0], name, values) for (name, _), values in known.items()] + tables.samples[
        first:last
    ]
