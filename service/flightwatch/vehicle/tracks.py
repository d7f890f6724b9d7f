"""Causal resampling: each stream's samples are gathered over a hop and put on the grid."""

import math
from collections import deque

from flightwatch.inference.ring import HOP_S, WINDOW, Ring
from flightwatch.telemetry.streams import CUSTOM_PREFIX, MAX_CUSTOM_CHANNELS, STREAMS, Stream, custom_stream

Values = tuple[float, ...]

_AVERAGED = frozenset({"accel", "gyro", "accel2", "gyro2", "mag", "baro", "pitot", "rate", "current"})
"""Noisy streams take the mean of the hop. The others take its newest sample."""
_GRID_WIDTHS = {
    "accel": 3, "gyro": 3, "mag": 3, "baro": 1, "airspeed": 1, "attitude": 2, "vibration": 3, "voltage": 1,
    "current": 1, "throttle": 1,
}  # fmt: skip
"""How many of a stream's channels go on the grid. The rest reach it through residuals."""
_REMEMBERED = frozenset({"accel", "gyro", "mag", "baro"})
_RATE_MEMORY = 0.1
_LATE_PERIODS = 1.3


class Track:
    """One stream as the checks see it: what came during the last hop, and how often it comes."""

    __slots__ = (
        "_grid_width", "_is_averaged", "_rows", "closed_at", "count", "elapsed", "has_moved",
        "last", "limit", "name", "pending", "period", "previous", "recent", "samples", "stream", "time",
        "value",
    )  # fmt: skip

    def __init__(self, stream: Stream) -> None:
        is_custom = stream.subsystem == "custom"
        self.stream = stream
        self.name = stream.name
        self.limit = stream.limit * math.sqrt(len(stream.channels))
        self.recent: deque[Values] = deque(maxlen=WINDOW if stream.name in _REMEMBERED else 0)
        """The stream's own samples, none of them held. Kept only for sensors whose faults WTDAN names."""
        self._is_averaged = is_custom or stream.name in _AVERAGED
        self._grid_width = 1 if is_custom else _GRID_WIDTHS.get(stream.name, 0)
        self._rows: slice | None = None
        self.reset()

    def reset(self) -> None:
        self.recent.clear()
        self.pending: list[Values] = []
        self.samples: list[Values] = []
        """Those of the newest hop that had any."""
        self.value: Values = ()
        """On the grid: held until a new sample comes, and empty before the first."""
        self.previous: Values = ()
        """The value before that."""
        self.last: Values = ()
        self.count = 0
        """How many samples came during the last hop."""
        self.time = -math.inf
        self.closed_at = -math.inf
        """The stamp of `last`."""
        self.elapsed = math.inf
        """From the newest sample of an earlier hop to `last`."""
        self.period = math.inf
        self.has_moved = False
        """The reading of a sensor that is not fitted never changes."""

    def close_hop(self, ring: Ring) -> None:
        self.samples = samples = self.pending
        self.pending = []
        self.count = count = len(samples)
        value = samples[-1]
        if not self.has_moved:
            self.has_moved = value != (self.last or samples[0])
        self.last = value
        if count > 1 and self._is_averaged:
            value = _mean(samples, count)
        self.previous = self.value
        self.value = value

        self.elapsed = elapsed = self.time - self.closed_at
        self.closed_at = self.time
        period = self.period
        elapsed /= count
        if period == math.inf:
            self.period = elapsed
        else:  # one long gap must not pass for a slow stream
            self.period = period + _RATE_MEMORY * (elapsed - period if elapsed < 5 * period else 4 * period)

        if self._grid_width:
            self.recent += samples
            ring.put(self._rows or self._join_grid(ring), value[: self._grid_width])

    def _join_grid(self, ring: Ring) -> slice:
        channels = zip(self.stream.channels[: self._grid_width], self.value, strict=False)
        rows = [ring.add_channel(name, self.stream.unit, value) for name, value in channels]
        self._rows = slice(rows[0], rows[-1] + 1)
        return self._rows

    def rate_hz(self, now: float) -> float:
        """Falls toward 0 when the stream stops."""
        silence = (now - self.closed_at) / 3
        return 1 / (silence if silence > self.period else self.period)

    def is_current(self, now: float, within_s: float) -> bool:
        return now - self.closed_at <= within_s

    def is_overdue(self, now: float) -> bool:
        """A sample is missing, as on a link that loses some, so `value` may be well out of date."""
        return now - self.closed_at > _LATE_PERIODS * self.period + HOP_S / 3

    @property
    def missed_s(self) -> float:
        """By how much the gap before the newest sample was too long."""
        return max(0.0, self.elapsed - _LATE_PERIODS * self.period)


def _mean(samples: list[Values], count: int) -> Values:
    if len(samples[0]) == 1:
        return (sum([sample[0] for sample in samples]) / count,)
    sum_x = sum_y = sum_z = 0.0
    for x, y, z in samples:
        sum_x += x
        sum_y += y
        sum_z += z
    return (sum_x / count, sum_y / count, sum_z / count)


class Tracks:
    """A track for every stream of the table, whether or not the vehicle sends it, and the user's own."""

    def __init__(self) -> None:
        self.by_name = {name: Track(stream) for name, stream in STREAMS.items()}
        self.custom: list[Track] = []

    def __getitem__(self, name: str) -> Track:
        return self.by_name[name]

    def add_custom(self, name: str) -> bool:
        if not name.startswith(CUSTOM_PREFIX) or len(self.custom) >= MAX_CUSTOM_CHANNELS:
            return False
        self.custom.append(Track(custom_stream(name)))
        self.by_name[name] = self.custom[-1]
        return True

    def locate(self, channel: str) -> tuple[Track, int]:
        """A channel's track, and its place in each sample."""
        track = self.by_name.get(channel) or self.by_name[channel.rpartition(".")[0]]
        return track, track.stream.channels.index(channel)
