"""The GPS: its position against its velocity, that against the accelerometer, and its satellites."""

import math

from flightwatch.residuals.residual import LOG_RATIO, Need, Residual

_METRES_A_DEGREE = 111_320.0
_STAMP_JITTER = 0.4
"""Of a period. A fix is stamped when it is sent, not when it was taken."""
_VELOCITY_LAG_S = 0.3
_TILT_ERROR = 0.1
"""As a share of the acceleration, for errors in heading and tilt."""
_LEAP_M = 5.0
_SLACK_MEMORY_S = 10.0
_LONGEST_STEP_S = 2.5


class GpsTrack(Residual):
    name, unit = "gps_track", "m"
    needs = (Need("gps", 0.8, 0.8), Need("gps_velocity", 0.8, 0.8, must_move=False))
    channels = ("gps.latitude", "gps.longitude")
    compared_with = ("gps_velocity.north", "gps_velocity.east")
    wanders = True

    def start(self) -> None:
        self._gps, self._velocity = self.tracks["gps"], self.tracks["gps_velocity"]
        self._before: tuple[float, ...] = ()
        self._slip = self._slack_s = 0.0
        self._is_waiting = False
        self.values = (0.0, 0.0)

    def update(self, now: float) -> bool:
        gps = self._gps
        if self._velocity.is_overdue(now):
            return False
        (latitude, longitude, _), (north, east) = gps.value, self._velocity.value
        before, self._before = self._before, (gps.closed_at, latitude, longitude, north, east)
        if not before or (dt := gps.closed_at - before[0]) > 2 * _LONGEST_STEP_S:
            return False
        _, latitude0, longitude0, north0, east0 = before
        moved_east = math.remainder(longitude - longitude0, 360) * math.cos(math.radians(latitude))
        off_north = (latitude - latitude0) * _METRES_A_DEGREE - (north + north0) / 2 * dt
        off_east = moved_east * _METRES_A_DEGREE - (east + east0) / 2 * dt
        self.values = (self.values[0] + off_north, self.values[1] + off_east)
        # A fix with a wrong stamp is undone by the next, so a leap waits for that.
        self._is_waiting = not self._is_waiting and math.hypot(off_north, off_east) > _LEAP_M
        self._slip += dt * dt * (dt > _LONGEST_STEP_S)  # it may have gone anywhere that it can accelerate to
        self._slip += math.hypot(north - north0, east - east0) * dt / 4
        self._slip += (
            math.hypot(north, east) * max(0.0, abs(dt - gps.period) - _STAMP_JITTER * gps.period) / 2
        )
        lag_s = max(_VELOCITY_LAG_S, 2 * gps.period)  # a receiver smooths its velocity over a few fixes
        self.conditions = (self._slip, lag_s * north, lag_s * east)
        # A fix borrows its stamp, which on a bad link is off by about as much as the frames are late.
        self._slack_s = max(min(abs(dt - gps.period), 1.0), self._slack_s * (1 - dt / _SLACK_MEMORY_S))
        self.doubt = math.hypot(north, east) * max(_STAMP_JITTER * gps.period, self._slack_s)
        return self.phase.is_flying and not self._is_waiting


class GpsVelocity(Residual):
    name, unit = "gps_velocity", "m/s"
    needs = (Need("gps_velocity", 0.8, 0.8), Need("accel", 8, 8), Need("attitude", 1.5, 2))
    channels = ("gps_velocity.north", "gps_velocity.east")
    compared_with = ("accel.x", "accel.y")
    every_s = 0.35
    wanders = True

    def start(self) -> None:
        self._before = (0.0, 0.0)
        self._then = -math.inf
        self._slip = 0.0
        self.values = (0.0, 0.0)

    def update(self, now: float) -> bool:
        motion, (north, east) = self.motion, self.tracks["gps_velocity"].value
        north0, east0 = self._before
        self._before = north, east = north - motion.inertial[0], east - motion.inertial[1]
        dt, is_whole, self._then = now - self._then, motion.broken_at < self._then, now
        if not is_whole or dt > _LONGEST_STEP_S or self.tracks["accel"].is_overdue(now):
            return False
        self.values = (self.values[0] + north - north0, self.values[1] + east - east0)
        acceleration = math.hypot(*motion.acceleration[:2])
        self._slip += _TILT_ERROR * acceleration * dt
        self.conditions = (self._slip,)
        self.doubt = _VELOCITY_LAG_S * acceleration
        return self.phase.is_flying


class Satellites(Residual):
    """The logarithm of their number, which jamming and spoofing cut at a stroke."""

    name, unit = "satellites", LOG_RATIO
    needs = (Need("gps_quality", 0.4, 0.4, must_move=False),)
    channels = ("gps_quality.satellites",)
    compared_with = ("gps_quality.hdop", "gps.altitude")
    every_s = 0.35

    def update(self, now: float) -> bool:
        fix, satellites, _ = self.tracks["gps_quality"].value
        if fix >= 3 and not satellites:  # it does not count them
            return False
        if not self.values and fix < 3:  # it flies without GPS
            return False
        self.values = (math.log(max(satellites if fix >= 3 else min(satellites, 3), 1)),)
        self.doubt = 1 / max(satellites, 4)  # one more or less
        return self.phase.is_flying
