"""Causal resampling: each stream's samples are gathered over a hop and put on the grid."""

import math
from collections import deque

from flightwatch.detection.ring import WINDOW, Ring
from flightwatch.telemetry.streams import CUSTOM_PREFIX, STREAMS, Stream

Values = tuple[float, ...]

_AVERAGED = frozenset({"accel", "gyro", "accel2", "gyro2", "mag", "baro", "rate", "current"})
"""Noisy streams take the mean of the hop. The others take its newest sample."""
_GRID_WIDTHS = {
    "accel": 3, "gyro": 3, "mag": 3, "baro": 1, "airspeed": 1, "attitude": 2, "vibration": 3, "voltage": 1,
    "current": 1, "throttle": 1,
}  # fmt: skip
"""How many of a stream's channels go on the grid. The rest reach it through residuals."""
_RATE_MEMORY = 0.1


class Track:
    """One stream as the checks see it: what came during the last hop, and how often it comes."""

    __slots__ = (
        "_first_row", "_grid_width", "_is_averaged", "closed_at", "count", "elapsed", "last", "limit", "moved_at",
        "name", "pending", "period", "recent", "repeats", "stream", "time", "value",
    )  # fmt: skip

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.name = stream.name
        self.limit = stream.limit * math.sqrt(len(stream.channels))
        self.pending: list[Values] = []
        self.recent: deque[Values] = deque(maxlen=WINDOW)
        """The stream's own samples, none of them held."""
        self._is_averaged = stream.name in _AVERAGED or stream.name.startswith(CUSTOM_PREFIX)
        self._grid_width = 1 if stream.name.startswith(CUSTOM_PREFIX) else _GRID_WIDTHS.get(stream.name, 0)
        self._first_row = -1
        self.reset()

    def reset(self) -> None:
        self.pending.clear()
        self.recent.clear()
        self.value: Values = ()
        """On the grid: held until a new sample comes, and empty before the first."""
        self.last: Values = ()
        self.count = 0
        """How many samples came during the last hop."""
        self.time = -math.inf
        self.closed_at = -math.inf
        """The stamp of `last`."""
        self.elapsed = math.inf
        """From the newest sample of an earlier hop to `last`."""
        self.period = math.inf
        self.moved_at = -math.inf
        """When the reading last changed. It never has for a sensor that is not fitted."""
        self.repeats = 0

    def close_hop(self, ring: Ring) -> None:
        samples, self.pending = self.pending, []
        self.count = count = len(samples)
        last = samples[-1]
        if last != self.last or samples.count(last) != count:
            if self.last:
                self.moved_at = self.time
            self.repeats = 0
        else:
            self.repeats += count
        self.last = value = last
        if count > 1 and self._is_averaged:
            value = tuple([sum(axis) / count for axis in zip(*samples)])  # noqa: B905 - strict is slower
        self.value = value
        self.recent += samples

        self.elapsed = elapsed = self.time - self.closed_at
        self.closed_at = self.time
        period = self.period
        if period < math.inf:
            # One long gap must not pass for a slow stream.
            self.period = period + _RATE_MEMORY * (min(elapsed / count, 5 * period) - period)
        elif elapsed > 0:
            self.period = elapsed / count

        if width := self._grid_width:
            first = self._first_row
            if first < 0:
                first = self._join_grid(ring)
            ring.row[first : first + width] = value[:width]
            ring.row_fresh[first : first + width] = b"\1" * width

    def _join_grid(self, ring: Ring) -> int:
        channels = zip(self.stream.channels[: self._grid_width], self.value, strict=False)
        rows = [ring.add_channel(name, self.stream.unit, value) for name, value in channels]
        self._first_row = rows[0]
        return rows[0]

    def rate_hz(self, now: float) -> float:
        """Falls toward 0 when the stream stops."""
        return 1 / max(self.period, (now - self.closed_at) / 3)

    def is_current(self, now: float, within_s: float) -> bool:
        return now - self.closed_at <= within_s


class Tracks:
    """A track for every stream of the table, whether or not the vehicle sends it, and the user's own."""

    def __init__(self) -> None:
        self.by_name = {name: Track(stream) for name, stream in STREAMS.items()}

    def __getitem__(self, name: str) -> Track:
        return self.by_name[name]
