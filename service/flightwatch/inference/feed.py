"""Puts the tracks in the ring buffer."""

from flightwatch.inference.ring import Ring
from flightwatch.telemetry.tracks import Track

STEPS_PREFIX = "steps."
"""`steps.accel.x`, and so on: the sum of squared steps between a sensor's own samples, which a mean hides."""
_STEPPED = frozenset({"accel", "gyro", "mag", "baro", "pitot"})


def join_ring(ring: Ring, track: Track) -> tuple[slice, slice | None]:
    """The rows of a track's values, and of its steps. A ragged stream gets all the rows that it may need."""
    stream = track.stream
    values = (*track.value, *[0.0] * (len(stream.channels) - len(track.value)))
    rows = ring.add_channels(stream.channels, stream.unit, values)
    if stream.name not in _STEPPED:
        return rows, None
    return rows, ring.add_channels([STEPS_PREFIX + name for name in stream.channels], "", track.steps)
