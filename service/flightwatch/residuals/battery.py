"""The battery's voltage against its own level and the load."""

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.vehicle.vehicle import Vehicle

_LEAST_VOLTS = 2.5
_SAG_FOR_DOUBLE_LOAD = 0.12
"""A share of the voltage: the most that a tired but working pack gives up."""
_COLLAPSE = 0.27
"""A share of the flight's highest voltage. A lithium cell is empty at 3.06 V of 4.2."""


class BatterySag(Check):
    """A pack sags under load and runs down slowly. A failing one drops quickly with no more load."""

    subsystem = "power"
    spans_outages = True
    needs = (Need("voltage", 0.4, 0.8, must_move=False),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        tracks = flight.tracks
        self._voltage, self._current, self._throttle = (
            tracks["voltage"],
            tracks["current"],
            tracks["throttle"],
        )
        self._symptom = Symptom("battery_sag", ("voltage", "current"), residuals=("voltage",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("voltage")
        self._gauge = Gauge(0.065, 1.5, delay_s=6)
        self._highest = self._usual = self._volts = self._voltage.value[0]
        self._usual_load = self._load = 0.0
        self._age = 0.0

    def update(self, now: float) -> None:
        dt = min(self._voltage.elapsed, 2.0)
        self._volts = volts = self._volts + dt / (dt + 0.5) * (self._voltage.value[0] - self._volts)
        self._highest = max(self._highest, min(volts, 1.05 * self._usual))  # one wild reading is no level
        if self._highest < _LEAST_VOLTS or not self.phase.is_flying:
            self._symptom.evidence = 0.0
            return
        if self._current.has_moved:
            load = abs(self._current.value[0]) + 1
        else:
            load = self._throttle.value[0] ** 2 + 0.05 if self._throttle.has_moved else 1.0
        self._age += dt
        self._load = max(load, self._load + dt / (dt + 2) * (load - self._load))
        gain = dt / (min(self._age, 20.0) if self._symptom.evidence < 0.7 else 300.0)
        self._usual += gain * (volts - self._usual)
        self._usual_load += gain * (load - self._usual_load)
        allowed = _SAG_FOR_DOUBLE_LOAD * max(0.0, min(2.0, self._load / self._usual_load - 1))
        sag = (self._usual - volts) / self._highest - allowed
        sudden = self._gauge.read(max(sag, 0.0), now)
        self._symptom.evidence = max(sudden, (1 - volts / self._highest - allowed) / _COLLAPSE)
        self.flight.ring.put(self._rows, (-RESIDUAL_SCALE * sag / self._gauge.limit,))
