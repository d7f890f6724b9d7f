"""Causal resampling: each stream's samples are gathered over one hop of the 10 Hz grid."""

import math
from collections import deque

from flightwatch.telemetry.streams import CUSTOM_PREFIX, MAX_CUSTOM_CHANNELS, STREAMS, Stream, custom_stream

Values = tuple[float, ...]

GRID_RATE_HZ = 10.0
HOP_S = 1 / GRID_RATE_HZ
WINDOW = 1024

_AVERAGED = frozenset({"accel", "gyro", "accel2", "gyro2", "mag", "baro", "pitot", "rate", "current"})
"""Noisy streams take the mean of the hop. The others take its newest sample."""
_REMEMBERED = frozenset({"accel", "gyro", "mag", "baro", "pitot"})
_RATE_MEMORY = 0.1
_LATE_PERIODS = 1.5


class Track:
    """One stream as the residuals see it: what came during the last hop, and how often it comes."""

    __slots__ = (
        "_is_averaged", "closed_at", "count", "elapsed", "has_moved", "last", "limit", "name", "pending",
        "period", "previous", "recent", "steps", "stream", "time", "value",
    )  # fmt: skip

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.name = stream.name
        self.limit = stream.limit * math.sqrt(len(stream.channels))
        self.recent: deque[Values] = deque(maxlen=WINDOW if stream.name in _REMEMBERED else 0)
        """The stream's own samples, none of them held. Kept only for sensors whose faults WTDAN names."""
        self._is_averaged = stream.subsystem == "custom" or stream.name in _AVERAGED
        self.reset()

    def reset(self) -> None:
        self.recent.clear()
        self.pending: list[Values] = []
        self.value: Values = ()
        """On the grid: held until a new sample comes, and empty before the first."""
        self.previous: Values = ()
        """The value before that."""
        self.last: Values = ()
        self.steps: Values = ()
        """Of an averaged stream: each channel's sum of squared steps from sample to sample, in the hop."""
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

    def close_hop(self) -> None:
        samples, self.pending = self.pending, []
        self.count = count = len(samples)
        self.previous, last = self.value, samples[-1]
        if not self.has_moved:
            self.has_moved = last != (self.last or samples[0])
        if not self._is_averaged:
            self.value = last
        else:
            self.recent += samples
            average = _average_three if len(last) == 3 else _average_one
            self.value, self.steps = average(samples, self.last or samples[0])
        self.last = last

        self.elapsed = elapsed = self.time - self.closed_at
        self.closed_at = self.time
        period = self.period
        elapsed /= count
        if period == math.inf:
            self.period = elapsed
        else:  # one long gap must not pass for a slow stream
            self.period = period + _RATE_MEMORY * (elapsed - period if elapsed < 5 * period else 4 * period)

    @property
    def centred_at(self) -> float:
        """The time that the mean of the hop stands for."""
        return (
            self.closed_at - min((self.count - 1) * self.period, HOP_S) / 2
            if self.count > 1
            else self.closed_at
        )

    def rate_hz(self, now: float) -> float:
        """Falls toward 0 when the stream stops."""
        silence = (now - self.closed_at) / 3
        return 1 / (silence if silence > self.period else self.period)

    def is_current(self, now: float, within_s: float) -> bool:
        return now - self.closed_at <= within_s

    def is_overdue(self, now: float) -> bool:
        """A sample is missing, as on a link that loses some, so `value` may be well out of date."""
        return not now - self.closed_at <= _LATE_PERIODS * self.period + HOP_S < math.inf


def _average_one(samples: list[Values], before: Values) -> tuple[Values, Values]:
    (x0,) = before
    total = steps = 0.0
    for (x,) in samples:
        total += x
        steps += (x - x0) * (x - x0)
        x0 = x
    return (total / len(samples),), (steps,)


def _average_three(samples: list[Values], before: Values) -> tuple[Values, Values]:
    x0, y0, z0 = before
    sum_x = sum_y = sum_z = xx = yy = zz = 0.0
    for x, y, z in samples:
        sum_x += x
        sum_y += y
        sum_z += z
        xx += (x - x0) * (x - x0)
        yy += (y - y0) * (y - y0)
        zz += (z - z0) * (z - z0)
        x0, y0, z0 = x, y, z
    count = len(samples)
    return (sum_x / count, sum_y / count, sum_z / count), (xx, yy, zz)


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
