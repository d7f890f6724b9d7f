"""Each battery's voltage against its load. The rest falls slowly, until the discharge curve's knee."""

import math

from flightwatch.residuals.residual import LOG_RATIO, Need, Residual
from flightwatch.telemetry.streams import BATTERIES

_POLARIZATION_S = 15.0
"""A cell goes on sagging for this long after a load comes on."""
_LEAST_LOAD_A = 1.0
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
        self._scale = self._load = self._slow_load = self._change = 0.0
        self._then = -math.inf

    def update(self, now: float) -> bool:
        phase, (volts,) = self.phase, self._voltage.value
        if volts <= 0 or not phase.is_flying:
            return False
        if self._current.has_moved:
            self._scale = self._scale or max(self._current.value[0], _LEAST_LOAD_A) / max(
                phase.throttle or 0.5, 0.3
            )
            load = self._current.value[0] / self._scale
        else:
            load = phase.throttle
        dt, self._then = min(now - self._then, 1.0), now
        self._slow_load += (load - self._slow_load) * dt / _POLARIZATION_S
        self._change = max(abs(load - self._load), self._change * (1 - dt / 2))
        self.values, self.conditions, self._load = (math.log(volts),), (load, self._slow_load), load
        self.doubt = _SKEW * self._change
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
