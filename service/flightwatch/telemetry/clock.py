"""The vehicle's time: which stamps to believe, and how to report them."""

from dataclasses import dataclass
from datetime import datetime, timezone

from flightwatch.telemetry.samples import Sample

LARGEST_STEP_S = 1.5
"""A stamp further than this from the present is believed only when later ones agree with it."""
LONGEST_GAP_S = 10.0
"""A longer silence, or any step backward, starts a new segment."""

_AGREEING_STAMPS = 3
_MOST_HELD = 4096
_LARGEST_STAMP_S = 1e11
_UTC_RANGE_S = (9.4e8, 4.2e9)  # the years 2000 to 2100


@dataclass(frozen=True)
class Jump:
    """Samples that show time to have really jumped, in the order they came."""

    samples: list[Sample]
    new_segment: bool


class Clock:
    """Tells a jump in time from a stray stamp, and maps the vehicle's time to the reported time."""

    def __init__(self) -> None:
        self.now: float | None = None
        self.segments = 0
        self.late_samples = 0
        self.held: list[Sample] = []
        self._stamps = 0
        self._newest_held = 0.0
        self._offset = 0.0
        self._utc_offset: float | None = None

    def hold(self, sample: Sample) -> Jump | None:
        """Take a sample that is far from the present. Returns the jump once enough stamps agree on it."""
        time = sample[0]
        if not abs(time) < _LARGEST_STAMP_S:
            self.late_samples += 1
            return None
        if not -LARGEST_STEP_S < time - self._newest_held < LONGEST_GAP_S or len(self.held) >= _MOST_HELD:
            self.drop_held()
        if not self.held or time > self._newest_held:
            self._stamps += 1
            self._newest_held = time
        self.held.append(sample)
        if self.now is not None and self._stamps < _AGREEING_STAMPS:
            return None
        samples, self.held, self._stamps = self.held, [], 0
        return Jump(samples, self.now is None or not 0 < samples[0][0] - self.now < LONGEST_GAP_S)

    def drop_held(self) -> None:
        """The present went on, so what was held had stray stamps."""
        self.late_samples += len(self.held)
        self.held, self._stamps = [], 0

    def start_segment(self, time: float) -> None:
        """Reported time starts at 0 and never runs backward, unless the file's records say that it does."""
        if self.now is None:
            self._offset = -time
        elif time < self.now:
            self._offset += self.now - time
        self.now = time
        self.segments += 1
        self._utc_offset = None

    def set_record_time(self, time: float, recorded_s: float) -> None:
        if abs(recorded_s) < _LARGEST_STAMP_S:
            self._offset = recorded_s - time

    def set_utc(self, time: float, unix_s: float) -> None:
        if _UTC_RANGE_S[0] < unix_s < _UTC_RANGE_S[1]:
            self._utc_offset = unix_s - time

    def reported(self, time: float) -> float:
        return round(time + self._offset, 3)

    def utc(self, time: float) -> str | None:
        if self._utc_offset is None:
            return None
        moment = datetime.fromtimestamp(time + self._utc_offset, timezone.utc)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
