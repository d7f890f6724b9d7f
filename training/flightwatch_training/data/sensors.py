"""One vehicle's samples, with its sensors as tables that can be changed and written back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flightwatch.telemetry.samples import RECORD_TIME, Sample
from flightwatch.telemetry.streams import STREAMS, Subsystem
from flightwatch_training.data.corruptions import TO_ZERO, Table, corrupt

_PAST_S = 10.0
_LEAST_RATE_HZ = 0.8
_ATTEMPTS = 6


@dataclass(frozen=True)
class Sensor:
    stream: str
    harms: tuple[float, ...]
    """For each axis, the smallest error that matters."""
    has_zero: bool = True
    """Whether a wrong scale or sign acts on the whole reading, and not only on its changes."""
    blamed: tuple[str, ...] = ()
    """What an alert should name for each axis, where that is not the axis itself."""

    @property
    def subsystem(self) -> Subsystem:
        return STREAMS[self.stream].subsystem or "custom"

    @property
    def channels(self) -> tuple[str, ...]:
        return self.blamed or STREAMS[self.stream].channels


SENSORS = {
    sensor.stream: sensor
    for sensor in (
        Sensor("accel", (0.8,) * 3),
        Sensor("gyro", (0.05,) * 3),
        Sensor("mag", (5e-6,) * 3),
        Sensor("baro", (25.0,), has_zero=False),
        Sensor("gps", (5e-5, 7e-5, 10.0), has_zero=False),
        Sensor("gps_velocity", (2.0,) * 2, blamed=("gps.latitude", "gps.longitude")),
        Sensor("pitot", (50.0,)),
        Sensor("airspeed", (3.0,)),
        Sensor("voltage", (0.8,), has_zero=False),
        Sensor("current", (5.0,)),
    )
}


@dataclass(frozen=True)
class Corruption:
    family: str
    subsystem: Subsystem
    faulty: tuple[str, ...]
    touched: tuple[str, ...]
    """Changed too, perhaps too little to tell."""
    onset_s: float
    evident_s: float
    end_s: float


class SensorTables:
    """Times are those that labels and alerts use. `samples` is a copy, and holds every change."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = list(samples)
        places: dict[str, list[int]] = {name: [] for name in SENSORS}
        times_s, offset_s = [], 0.0
        for place, (time, name, values) in enumerate(samples):
            if name in places:
                places[name].append(place)
            elif name == RECORD_TIME:
                offset_s = values[0] - time
            times_s.append(time + offset_s)
        self.times_s = np.array(times_s)
        self._tables = {}
        for name, own in places.items():
            table = np.array([samples[place][2] for place in own], np.float64).reshape(
                len(own), len(SENSORS[name].harms)
            )
            is_valid = (np.abs(table) <= STREAMS[name].limit).all(axis=1)
            self._tables[name] = (np.array(own, np.intp)[is_valid], table[is_valid])

    def between(self, stream: str, start_s: float, end_s: float) -> tuple[Table, Table]:
        """The times, and the healthy values (sample, axis)."""
        places, table = self._tables[stream]
        times_s = self.times_s[places]
        is_within = (start_s <= times_s) & (times_s < end_s)
        return times_s[is_within], table[is_within]

    def write(self, stream: str, start_s: float, end_s: float, values: Table) -> None:
        places = self._tables[stream][0]
        places = places[(start_s <= self.times_s[places]) & (self.times_s[places] < end_s)]
        for place, reading in zip(places.tolist(), values.tolist(), strict=True):
            self.samples[place] = (self.samples[place][0], stream, tuple(reading))

    def is_live(self, stream: str, start_s: float, end_s: float) -> bool:
        """It comes often enough to be watched, and is no unfitted sensor's constant."""
        values, past = (
            self.between(stream, start_s, end_s)[1],
            self.between(stream, start_s - _PAST_S, start_s)[1],
        )
        is_frequent = len(values) >= max(3, _LEAST_RATE_HZ * (end_s - start_s)) and len(past) >= 3
        return is_frequent and bool(np.ptp(past, axis=0).any() and np.ptp(values, axis=0).any())

    def corrupt(
        self, stream: str, families: Sequence[str], start_s: float, end_s: float, rng: np.random.Generator
    ) -> Corruption | None:
        """Draws from the families until one changes this live sensor enough, and gives up after a few."""
        sensor = SENSORS[stream]
        times_s, values = self.between(stream, start_s, end_s)
        past = self.between(stream, start_s - _PAST_S, start_s)[1]
        for family in rng.choice(families, _ATTEMPTS).tolist():
            if stream == "gps" and family in TO_ZERO:  # that is no fix, and no source passes it on
                continue
            if changed := corrupt(family, times_s, values, past, sensor.harms, rng, has_zero=sensor.has_zero):
                self.write(stream, start_s, end_s, changed.values)
                faulty, touched = (
                    tuple(sensor.channels[axis] for axis in axes)
                    for axes in (changed.faulty, changed.touched)
                )
                onset_s, evident_s = float(times_s[0]), float(times_s[changed.evident])
                last_s = onset_s + 0.1 if family == "spike" else end_s
                return Corruption(family, sensor.subsystem, faulty, touched, onset_s, evident_s, last_s)
        return None
