"""Fields whose meaning changed with ArduPilot's version. A link seldom names it, so the data decides."""

_SURE_VOTES = 3
# Of height gained times climb rate, in m2/s.
_LIKELY_CLIMB, _SURE_CLIMB = 0.5, 20.0


class PitotCheck:
    """Old firmware sent the barometer's change since the ground as the differential pressure."""

    def __init__(self) -> None:
        self._previous: tuple[float, float] | None = None
        self._votes = 0

    def is_pitot(self, static_pa: float, differential_pa: float) -> bool:
        if abs(self._votes) < 100 * _SURE_VOTES:
            ground = static_pa - differential_pa
            if self._previous and abs(static_pa - self._previous[0]) > 0.1:
                self._votes += 1 if abs(ground - self._previous[1]) > 0.03 else -2
            self._previous = (static_pa, ground)
        return self._votes >= _SURE_VOTES


class ClimbSign:
    """Old firmware sent its vertical speed positive up. The first climb settles it for good."""

    def __init__(self) -> None:
        self._height: float | None = None
        self._agreement = 0.0

    def down(self, height: float, speed: float) -> float:
        if -_SURE_CLIMB < self._agreement < _SURE_CLIMB:
            if self._height is not None and abs(height - self._height) < 2 * abs(speed):
                self._agreement -= (height - self._height) * speed
            self._height = height
        return -speed if self._agreement < -_LIKELY_CLIMB else speed
