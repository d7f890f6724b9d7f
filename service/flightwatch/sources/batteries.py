"""Keep each battery apart, whichever message tells of it."""

import math
from collections.abc import Hashable

from flightwatch.sources.fastest import Fastest
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import BATTERIES

_STREAMS = [(f"voltage{pack}", f"current{pack}") for pack in BATTERIES]
_WRAP_V = 65.536
_LARGEST_STEP_V = 5.0
_DEAD_V, _LIVE_A = 2.5, 1.0
"""No vehicle draws this current from that voltage."""
_ROLL_CALL_S = 3.0
"""Within this time PX4 has reported each of its packs."""


def pack_samples(time: float, pack: int, volts: float, amperes: float) -> list[Sample]:
    """`pack` counts from 0. What is not measured is NaN, or 0 volts."""
    if not 0 <= pack < len(_STREAMS):
        return []
    voltage, current = _STREAMS[pack]
    samples: list[Sample] = [(time, voltage, (volts,))] if 0 < volts < math.inf else []
    if amperes == amperes:
        samples.append((time, current, (amperes,)))
    return samples


class Batteries:
    """Joins the reports of single packs with MAVLink's summary, which is often the faster."""

    def __init__(self) -> None:
        self._packs: dict[Hashable, int] = {}
        self._first = Fastest()
        self._volts = math.nan
        self._summary_since: float | None = None

    def pack(self, time: float, name: Hashable, volts: float, amperes: float) -> list[Sample]:
        """A pack that is named by a small number keeps it. Others take the first free place."""
        if name not in self._packs:
            free = [place for place in range(len(_STREAMS)) if place not in self._packs.values()]
            if not free or not volts > 0:
                return []
            self._packs[name] = name if isinstance(name, int) and name in free else free[0]
        place = self._packs[name]
        if place == 0:
            self._volts = volts
            if not self._first.takes(0, time):
                return []
        return pack_samples(time, place, volts, amperes)

    def summary(self, time: float, volts: float, amperes: float, *, is_emptiest: bool) -> list[Sample]:
        """SYS_STATUS: ArduPilot's first pack, or whichever of PX4's is emptiest. Its voltage wraps."""
        if self._summary_since is None or time < self._summary_since:
            self._summary_since = time
        if is_emptiest and (any(self._packs.values()) or time - self._summary_since < _ROLL_CALL_S):
            return []
        if volts > 0:
            wraps = (self._volts - volts) / _WRAP_V
            if wraps > 0.5 and abs(wraps - round(wraps)) * _WRAP_V < _LARGEST_STEP_V:
                volts += round(wraps) * _WRAP_V
            elif wraps != wraps and volts < _DEAD_V and amperes > _LIVE_A:
                volts += _WRAP_V
            if volts > _DEAD_V:
                self._volts = volts
        return pack_samples(time, 0, volts, amperes) if self._first.takes(1, time) else []
