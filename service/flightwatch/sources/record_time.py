"""Tie the vehicle's time to the time at which a file's records were written."""

import math

from flightwatch.telemetry.samples import RECORD_TIME, Sample

_CHECK_EVERY_S = 0.1
_TOLERANCE_S = 0.02
_LARGEST_DRIFT_S = 2.0


class RecordClock:
    """Call `check` whenever the vehicle's time is not from `earliest` to `due`. It is causal."""

    def __init__(self) -> None:
        self.earliest, self.due = math.inf, -math.inf
        self._offset = math.nan
        self._doubted = math.nan

    def check(self, now: float, recorded_s: float) -> tuple[Sample, ...]:
        is_steady = self.earliest <= now < self.due + _LARGEST_DRIFT_S
        self.earliest, self.due = now - _LARGEST_DRIFT_S, now + _CHECK_EVERY_S
        offset = recorded_s - now
        change = abs(offset - self._offset)
        doubted, self._doubted = self._doubted, offset
        if change <= _TOLERANCE_S:
            return ()
        # A record's stamp has no checksum, so a leap that the vehicle's time lacks must be seen twice.
        if is_steady and change > _LARGEST_DRIFT_S and abs(offset - doubted) > _LARGEST_DRIFT_S:
            return ()
        self._offset = offset
        return ((now, RECORD_TIME, (recorded_s,)),)
