"""Puts the tracks, and the flight's context, in the ring buffer."""

import math

from flightwatch.inference.ring import Ring
from flightwatch.telemetry.tracks import Track, Values
from flightwatch.vehicle.vehicle import Vehicle

STEPS_PREFIX = "steps."
"""`steps.accel.x`, and so on: the sum of squared steps between a sensor's own samples, which a mean hides."""
_COUNTED = ("accel", "gyro", "mag", "baro", "pitot")
_CONTEXT = (
    *(f"context.{name}" for name in ("turning", "nearness", "wing", "speed", "throttle")),
    *(f"samples.{name}" for name in _COUNTED),
)
_FIELD_ERROR = ("error.mag.x", "error.mag.y", "error.mag.z")
_AIRSPEED = ("context.airspeed", "error.airspeed")
_ATTITUDE_ERROR = ("error.roll", "error.pitch")


def join_ring(ring: Ring, track: Track) -> tuple[slice, slice | None]:
    """The rows of a track's values, and of its steps. A ragged stream gets all the rows that it may need."""
    stream = track.stream
    values = (*track.value, *[0.0] * (len(stream.channels) - len(track.value)))
    rows = ring.add_channels(stream.channels, stream.unit, values)
    if stream.name not in _COUNTED:
        return rows, None
    return rows, ring.add_channels([STEPS_PREFIX + name for name in stream.channels], "", track.steps)


class ContextFeed:
    """Writes what the autoencoder reads besides the streams and the residuals. It judges nothing."""

    def __init__(self, vehicle: Vehicle, ring: Ring) -> None:
        self._vehicle, self._ring, tracks = vehicle, ring, vehicle.tracks
        self._sensors = [tracks[name] for name in _COUNTED]
        self._mag, self._attitude = tracks["mag"], tracks["attitude"]
        self._target, self._airspeed = tracks["attitude_target"], tracks["airspeed"]
        self._rows: dict[tuple[str, ...], slice] = {}
        self._field: Values = ()
        self._field_error = (0.0, 0.0, 0.0)

    def put(self, now: float) -> None:
        """Called on each hop in the air."""
        vehicle, attitude, airspeed = self._vehicle, self._attitude, self._airspeed
        phase, on_wing = vehicle.phase, vehicle.regime == "wing"
        context = (vehicle.motion.turning, phase.nearness, on_wing, phase.speed, phase.throttle)
        self._put(_CONTEXT, (*context, *[track.count for track in self._sensors]))
        if self._mag.count and not attitude.is_overdue(now):
            self._put_field_error()
        if not on_wing:
            return
        if airspeed.count and airspeed.has_moved:
            self._put(_AIRSPEED, (airspeed.value[0], airspeed.value[0] - phase.speed))
        if attitude.count and vehicle.follows_targets and not self._target.is_overdue(now):
            (roll, pitch), asked = vehicle.lean(*attitude.value[:2]), vehicle.lean(*self._target.value)
            self._put(_ATTITUDE_ERROR, (math.remainder(roll - asked[0], math.tau), pitch - asked[1]))

    def _put_field_error(self) -> None:
        """The running sum of the compass's steps that no turn explains, along its own axes."""
        motion = self._vehicle.motion
        north, east, down = field = motion.to_world(self._mag)
        (north0, east0, down0), self._field = self._field or field, field
        x, y, z = motion.to_body(north - north0, east - east0, down - down0)
        x0, y0, z0 = self._field_error
        self._field_error = (x0 + x, y0 + y, z0 + z)
        self._put(_FIELD_ERROR, self._field_error)

    def _put(self, names: tuple[str, ...], values: Values) -> None:
        if (rows := self._rows.get(names)) is None:
            rows = self._rows[names] = self._ring.add_channels(names, "", values)
        self._ring.put(rows, values)
