"""Each battery's voltage against its load. The rest falls slowly, until the discharge curve's knee."""

import math

from flightwatch.residuals.residual import LOG_RATIO, Need, Residual
from flightwatch.telemetry.streams import BATTERIES

_POLARIZATION_S = 15.0
"""A cell goes on sagging for this long after a load comes on."""
_LEAST_LOAD_A = 1.0
_UNKNOWN_LOAD = {"hover": 0.04, "transition": 0.2, "wing": 0.2}
"""How far the load may move the voltage, where neither current nor throttle tells of it."""
_SKEW = 0.05
"""Of the voltage, for a change of the whole load: the two are not read, or filtered, together."""


class Battery(Residual):
    """A logarithm, so that it suits any number of cells and any chemistry."""

    unit = LOG_RATIO
    pack = ""
    every_s = 0.45
    wanders = differs_by_regime = True

    def start(self) -> None:
        self._voltage, self._current = self.tracks[f"voltage{self.pack}"], self.tracks[f"current{self.pack}"]
        self._scale = self._load = self._slow_load = self._usual_load = self._change = 0.0
        self._then = -math.inf

    def update(self, now: float) -> bool:
        phase, (volts,) = self.phase, self._voltage.value
        if volts <= 0 or not phase.is_flying:
            return False
        amps = self._current.value[0] if self._current.has_moved else 0.0
        if not self._scale and amps > _LEAST_LOAD_A:
            self._scale = amps / max(phase.throttle or 0.5, 0.3)
        load = amps / self._scale if self._scale else phase.throttle
        dt, self._then = min(now - self._then, 1.0), now
        self._slow_load += (load - self._slow_load) * dt / _POLARIZATION_S
        self._usual_load += (load - self._usual_load) * dt / (4 * _POLARIZATION_S)
        self._change = max(abs(load - self._load), self._change * (1 - dt / 2))
        self._load = load
        self.values, self.conditions = (
            (math.log(volts),),
            (load - self._usual_load, self._slow_load - self._usual_load),
        )
        self.doubt = _SKEW * self._change
        if not (self._scale or self.tracks["throttle"].value):
            self.doubt = _UNKNOWN_LOAD[self.vehicle.regime]
        return True

    def part(self, channel: str) -> str:
        return f"battery {self.pack}".strip()


def _of_pack(pack: str) -> type[Battery]:
    members = {
        "name": f"battery{pack}",
        "pack": pack,
        "needs": (Need(f"voltage{pack}", 0.4, 0.8, must_move=False),),
        "channels": (f"voltage{pack}",),
        "compared_with": (f"current{pack}", "throttle"),
    }
    return type(f"Battery{pack}", (Battery,), members)


PACKS = tuple(map(_of_pack, BATTERIES))
