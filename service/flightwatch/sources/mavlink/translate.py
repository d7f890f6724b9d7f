"""Turn one autopilot's MAVLink messages into samples."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.mavlink.frames import Frame
from flightwatch.telemetry.samples import AIRFRAME, AUTOPILOT_WARNING, UTC, Airframe, Sample
from flightwatch.telemetry.streams import GRAVITY, UNUSED_OUTPUT

Fields = tuple[Any, ...]

_SERVOS = tuple(f"servo{number}_raw" for number in range(1, 17))
_IMU = ("xacc", "yacc", "zacc", "xgyro", "ygyro", "zgyro", "xmag", "ymag", "zmag")

WANTED: dict[str, tuple[str, ...]] = {
    "HEARTBEAT": ("custom_mode", "type", "autopilot", "base_mode"),
    "RAW_IMU": ("time_usec", *_IMU),
    "SCALED_IMU2": ("time_boot_ms", *_IMU[:6]),
    "ATTITUDE": ("time_boot_ms", "roll", "pitch", "yaw", "rollspeed", "pitchspeed", "yawspeed"),
    "ATTITUDE_TARGET": ("time_boot_ms", "q", "body_roll_rate", "body_pitch_rate", "body_yaw_rate", "thrust"),
    "NAV_CONTROLLER_OUTPUT": ("nav_roll", "nav_pitch", "alt_error", "aspd_error"),
    "SERVO_OUTPUT_RAW": (*_SERVOS[:8], "port", *_SERVOS[8:]),
    "GLOBAL_POSITION_INT": ("time_boot_ms", "lat", "lon", "relative_alt", "vx", "vy", "vz"),
    "VFR_HUD": ("airspeed", "throttle"),
    "SCALED_PRESSURE": ("time_boot_ms", "press_abs", "press_diff"),
    "GPS_RAW_INT": ("time_usec", "lat", "lon", "alt", "eph", "vel", "cog", "fix_type", "satellites_visible"),
    "VIBRATION": ("vibration_x", "vibration_y", "vibration_z"),
    "SYS_STATUS": ("voltage_battery", "current_battery"),
    "EXTENDED_SYS_STATE": ("landed_state",),
    "SYSTEM_TIME": ("time_unix_usec", "time_boot_ms"),
    "STATUSTEXT": ("severity", "text"),
}

_MILLI_G = GRAVITY / 1000
_MILLIGAUSS = 1e-7
_DEGREE = math.pi / 180
_METRES_PER_1E7_DEGREE = 6_378_137 * _DEGREE * 1e-7
_UNKNOWN = 0xFFFF
_AIRFRAMES: dict[int, Airframe] = {
    dialect.MAV_TYPE_FIXED_WING: "plane",
    **dict.fromkeys((2, 13, 14, 15, 29, 35, 43), "multirotor"),
    **dict.fromkeys(range(19, 26), "vtol"),
}


class MavlinkTranslator:
    """Keeps one sender's clock: a message without a stamp takes the latest one."""

    def __init__(self) -> None:
        self._samples: list[Sample] = []
        self._now = math.nan
        self._airframe: Airframe = "unknown"
        self._has_attitude_target = False
        self._last_fix = -1
        self._origin: tuple[int, int, float] | None = None
        self._handlers: dict[str, Callable[[Fields], None]] = {
            name: getattr(self, f"_{name.lower()}") for name in WANTED
        }

    def translate(self, frames: Iterable[Frame]) -> list[Sample]:
        self._samples = samples = []
        handlers = self._handlers
        unstamped = math.isnan(self._now)
        for _, _, name, fields in frames:
            handlers[name](fields)
        if unstamped:
            return [sample for sample in samples if not math.isnan(sample[0])]
        return samples

    @property
    def now(self) -> float:
        """The latest stamp, or NaN before the first."""
        return self._now

    def _heartbeat(self, fields: Fields) -> None:
        _, vehicle_type, _, base_mode = fields
        self._airframe = _AIRFRAMES.get(vehicle_type, "other")
        armed = float(bool(base_mode & dialect.MAV_MODE_FLAG_SAFETY_ARMED))
        self._samples += ((self._now, AIRFRAME, (self._airframe,)), (self._now, "armed", (armed,)))

    def _raw_imu(self, fields: Fields) -> None:
        usec, ax, ay, az, gx, gy, gz, mx, my, mz = fields
        self._now = now = usec * 1e-6
        self._samples += (
            (now, "accel", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
            (now, "gyro", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
            (now, "mag", (mx * _MILLIGAUSS, my * _MILLIGAUSS, mz * _MILLIGAUSS)),
        )

    def _scaled_imu2(self, fields: Fields) -> None:
        ms, ax, ay, az, gx, gy, gz = fields
        self._now = now = ms * 1e-3
        self._samples += (
            (now, "accel2", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
            (now, "gyro2", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
        )

    def _attitude(self, fields: Fields) -> None:
        self._now = now = fields[0] * 1e-3
        self._samples += ((now, "attitude", fields[1:4]), (now, "rate", fields[4:]))

    def _attitude_target(self, fields: Fields) -> None:
        ms, w, x, y, z, p, q, r, thrust = fields
        self._now = now = ms * 1e-3
        self._has_attitude_target = True
        roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        pitch = math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x))))
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        self._samples += (
            (now, "attitude_target", (roll, pitch)),
            (now, "yaw_target", (yaw,)),
            (now, "rate_target", (p, q, r)),
            (now, "throttle", (thrust,)),
        )

    def _nav_controller_output(self, fields: Fields) -> None:
        if self._has_attitude_target:
            return
        roll, pitch, height_error, airspeed_error = fields
        now = self._now
        self._samples.append((now, "attitude_target", (roll * _DEGREE, pitch * _DEGREE)))
        if self._airframe == "plane":
            # ArduPlane sends the airspeed error in cm/s, against the specification.
            self._samples += (
                (now, "height_error", (height_error,)),
                (now, "airspeed_error", (airspeed_error * 0.01,)),
            )

    def _servo_output_raw(self, fields: Fields) -> None:
        if fields[8] == 0:
            pulses = fields[:8] + fields[9:]
            used = 16 if any(pulses[8:]) else 8 if any(pulses[4:8]) else 4
            outputs = tuple([us * 1e-3 - 1 if us else UNUSED_OUTPUT for us in pulses[:used]])
            self._samples.append((self._now, "output", outputs))

    def _global_position_int(self, fields: Fields) -> None:
        ms, latitude, longitude, height, north, east, down = fields
        self._now = now = ms * 1e-3
        self._samples += (
            (now, "height", (height * 1e-3,)),
            (now, "velocity", (north * 0.01, east * 0.01, down * 0.01)),
        )
        if latitude or longitude:
            if self._origin is None:
                self._origin = (latitude, longitude, math.cos(latitude * 1e-7 * _DEGREE))
            latitude0, longitude0, shrink = self._origin
            position = (
                (latitude - latitude0) * _METRES_PER_1E7_DEGREE,
                (longitude - longitude0) * _METRES_PER_1E7_DEGREE * shrink,
            )
            self._samples.append((now, "position", position))

    def _vfr_hud(self, fields: Fields) -> None:
        if self._airframe != "multirotor":  # a multirotor puts its ground speed here
            self._samples.append((self._now, "airspeed", fields[:1]))
        if not self._has_attitude_target:
            self._samples.append((self._now, "throttle", (fields[1] * 0.01,)))

    def _scaled_pressure(self, fields: Fields) -> None:
        ms, absolute, differential = fields
        self._now = now = ms * 1e-3
        self._samples.append((now, "baro", (absolute * 100,)))
        if self._airframe != "multirotor":
            self._samples.append((now, "pitot", (differential * 100,)))

    def _gps_raw_int(self, fields: Fields) -> None:
        usec, latitude, longitude, altitude, hdop, speed, course, fix, satellites = fields
        now = self._now
        quality = (float(fix), float(satellites % 255), hdop % _UNKNOWN * 0.01)
        self._samples.append((now, "gps_quality", quality))
        if fix < 3 or 0 != usec == self._last_fix:  # the latest fix is sent again until there is a new one
            return
        self._last_fix = usec
        self._samples.append((now, "gps", (latitude * 1e-7, longitude * 1e-7, altitude * 1e-3)))
        if _UNKNOWN not in (speed, course):
            course *= 0.01 * _DEGREE
            velocity = (speed * 0.01 * math.cos(course), speed * 0.01 * math.sin(course))
            self._samples.append((now, "gps_velocity", velocity))

    def _vibration(self, fields: Fields) -> None:
        self._samples.append((self._now, "vibration", fields))

    def _sys_status(self, fields: Fields) -> None:
        millivolts, centiamps = fields
        if 0 < millivolts < _UNKNOWN:
            self._samples.append((self._now, "voltage", (millivolts * 1e-3,)))
        if centiamps != -1:
            self._samples.append((self._now, "current", (centiamps * 0.01,)))

    def _extended_sys_state(self, fields: Fields) -> None:
        if fields[0] != dialect.MAV_LANDED_STATE_UNDEFINED:
            airborne = fields[0] != dialect.MAV_LANDED_STATE_ON_GROUND
            self._samples.append((self._now, "airborne", (float(airborne),)))

    def _system_time(self, fields: Fields) -> None:
        unix_usec, ms = fields
        if unix_usec:
            self._samples.append((self._now, UTC, (unix_usec * 1e-6 + self._now - ms * 1e-3,)))

    def _statustext(self, fields: Fields) -> None:
        severity, text = fields
        if severity <= dialect.MAV_SEVERITY_WARNING:
            words = text.partition(b"\0")[0].decode(errors="replace")
            self._samples.append((self._now, AUTOPILOT_WARNING, (words,)))
