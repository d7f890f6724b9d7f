"""A sensor that falls silent while the other streams go on."""

from dataclasses import dataclass

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check
from flightwatch.residuals.gps import is_good_fix
from flightwatch.vehicle.tracks import Track
from flightwatch.vehicle.vehicle import Vehicle

_SENSORS = {
    "accel": ("imu_silent", "accelerometer"),
    "gyro": ("imu_silent", "gyro"),
    "mag": ("compass_silent", "compass"),
    "baro": ("baro_silent", "barometer"),
    "gps": ("gps_silent", "GPS"),
    "pitot": ("airspeed_silent", "airspeed sensor"),
    "voltage": ("power_silent", "battery monitor"),
}
_WITNESSES = ("attitude", "velocity", "output", "accel", "baro")
_SHORTEST_SILENCE_S = 1.5
_MISSED_SAMPLES = 12
_STEADY_FOR_S = 5.0


@dataclass
class _Stream:
    track: Track
    symptom: Symptom | None
    period: float = 0.0
    """While all was well."""
    longest_gap: float = 0.0
    steady_s: float = 0.0


class Silence(Check):
    """A radio drops streams too, and a ground station slows them. Then the others do not keep their pace."""

    subsystem = "link"  # it adds to no subsystem's coverage
    needs = ()
    spans_outages = True

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._sensors = [
            _Stream(flight.tracks[name], Symptom(symptom, flight.tracks[name].stream.channels, part))
            for name, (symptom, part) in _SENSORS.items()
        ]
        self._witnesses = [_Stream(flight.tracks[name], None) for name in _WITNESSES]
        self.symptoms = tuple(sensor.symptom for sensor in self._sensors if sensor.symptom)
        self._then = self._upset_at = now

    def update(self, now: float) -> None:
        if now - self._then < 0.45:
            return
        self._then = now
        on_pace = 0
        for witness in self._witnesses:
            track = witness.track
            if not witness.period or track.period < witness.period:
                witness.period = track.period if track.period < 1 else 0.0
            elif now - track.closed_at < 4 * witness.period + 0.1:
                on_pace += 1 if track.period < 1.6 * witness.period else -1
                witness.period += 0.05 * (track.period - witness.period)
        if on_pace < 1:
            self._upset_at = now
        for sensor in self._sensors:
            track, silence = sensor.track, now - sensor.track.closed_at
            assert sensor.symptom is not None
            if silence < 2 * track.period + 0.1 and track.has_moved:
                is_steady = track.name != "gps" or is_good_fix(self.flight.tracks["gps_quality"].value)
                sensor.steady_s = sensor.steady_s + 0.5 if is_steady else 0.0
                sensor.period, sensor.symptom.evidence = track.period, 0.0
                sensor.longest_gap = max(
                    sensor.longest_gap * 0.998, track.elapsed if sensor.steady_s > 1 else 0.0
                )
            elif sensor.steady_s >= _STEADY_FOR_S and sensor.period < 0.6:
                patience = max(_SHORTEST_SILENCE_S, _MISSED_SAMPLES * sensor.period, 3 * sensor.longest_gap)
                sensor.symptom.evidence = min(min(silence, now - self._upset_at) / patience, 3.0)
