"""Turn one autopilot's MAVLink messages into samples. The handlers run for every frame, so they stay flat."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config
from flightwatch.sources.actuators import EscBank, pulse_outputs
from flightwatch.sources.layout import Fields
from flightwatch.sources.mavlink.custom import custom_rules
from flightwatch.sources.mavlink.frames import Frame, columns_of
from flightwatch.sources.mavlink.identity import Identity
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.quirks import ClimbSign, PitotCheck
from flightwatch.sources.record_time import RecordClock
from flightwatch.sources.rules import Convert
from flightwatch.sources.units import DEGREE, GAUSS, LocalOrigin, euler, north_east, pascals
from flightwatch.telemetry.samples import FACTS, UTC, Sample
from flightwatch.telemetry.streams import GRAVITY

Handler = Callable[[Fields], None]

_SERVOS = tuple(f"servo{number}_raw" for number in range(1, 17))
_IMU = ("xacc", "yacc", "zacc", "xgyro", "ygyro", "zgyro", "xmag", "ymag", "zmag")
_ESC_GROUPS = {f"ESC_TELEMETRY_{first + 1}_TO_{first + 4}": first for first in (0, 4, 8)}
_ABOUT_ITSELF = {
    "HEARTBEAT": ("custom_mode", "type", "autopilot", "base_mode"),
    "STATUSTEXT": ("severity", "text", "id"),
    "PARAM_VALUE": ("param_value", "param_id"),
    "AUTOPILOT_VERSION": ("flight_sw_version",),
}

WANTED: dict[str, tuple[str, ...]] = {
    **_ABOUT_ITSELF,
    "HIGHRES_IMU": ("time_usec", *_IMU, "abs_pressure", "diff_pressure", "fields_updated", "id"),
    "RAW_IMU": ("time_usec", *_IMU),
    "SCALED_IMU": ("time_boot_ms", *_IMU),
    "SCALED_IMU2": ("time_boot_ms", *_IMU[:6]),
    "ATTITUDE": ("time_boot_ms", "roll", "pitch", "yaw", "rollspeed", "pitchspeed", "yawspeed"),
    "ATTITUDE_QUATERNION": ("time_boot_ms", "q1", "q2", "q3", "q4", "rollspeed", "pitchspeed", "yawspeed"),
    "ATTITUDE_TARGET": ("time_boot_ms", "q", "body_roll_rate", "body_pitch_rate", "body_yaw_rate", "thrust"),
    "NAV_CONTROLLER_OUTPUT": ("nav_roll", "nav_pitch", "alt_error", "aspd_error"),
    "SERVO_OUTPUT_RAW": (*_SERVOS[:8], "port", *_SERVOS[8:]),
    "GLOBAL_POSITION_INT": ("time_boot_ms", "lat", "lon", "relative_alt", "vx", "vy", "vz"),
    "LOCAL_POSITION_NED": ("time_boot_ms", "x", "y", "z", "vx", "vy", "vz"),
    "VFR_HUD": ("airspeed", "throttle"),
    "SCALED_PRESSURE": ("time_boot_ms", "press_abs", "press_diff"),
    "GPS_RAW_INT": ("time_usec", "lat", "lon", "alt", "eph", "vel", "cog", "fix_type", "satellites_visible"),
    "VIBRATION": ("vibration_x", "vibration_y", "vibration_z"),
    "SYS_STATUS": ("voltage_battery", "current_battery"),
    "EXTENDED_SYS_STATE": ("landed_state",),
    "SYSTEM_TIME": ("time_unix_usec", "time_boot_ms"),
    "ESC_STATUS": ("rpm", "current", "index"),
    "ESC_INFO": ("temperature", "index", "count"),
    **dict.fromkeys(_ESC_GROUPS, ("current", "rpm", "temperature")),
}

_MILLI_G = GRAVITY / 1000
_MILLIGAUSS = GAUSS / 1000
_UNKNOWN = 0xFFFF
_WINGED = ("plane", "vtol")
_SAME_CLOCK_S = 1.5
_SOURCE_LOST_S = 10.0
"""A lesser source of a stream is used only when the better one has been silent for this long."""
_WRAP_S = 2**32 * 1e-6
_LATEST_FIX_US = 1_000_000
_UNIX_TIME_S = 1e9
_MOST_EARLY_FACTS = 256
_NEVER = -1e18


def wanted_fields(config: Config) -> dict[str, tuple[str, ...]]:
    """WANTED, followed by the fields of the user's own channels."""
    wanted = dict(WANTED)
    for rule in custom_rules(config):
        wanted[rule.message] = (*wanted.get(rule.message, ()), *rule.fields.split())
    return wanted


class MavlinkTranslator:
    """Keeps one sender's clock: a message without a stamp takes the latest one."""

    def __init__(self, config: Config | None = None) -> None:
        """The frames must have been decoded with `wanted_fields(config)`."""
        self.now = math.nan
        """The latest stamp, or NaN before the first."""
        self._samples: list[Sample] = []
        self._early_facts: list[Sample] = []
        self._record_clock = RecordClock()
        self._microsecond_offset = 0.0
        self._identity = Identity()
        self._origin, self._pitot, self._climb = LocalOrigin(), PitotCheck(), ClimbSign()
        self._banks, self._escs = OutputBanks(), EscBank()
        self._esc_count = 0
        self._esc_celsius: dict[int, list[float]] = {}
        self._last_fix = -1
        self._highres_id: int | None = None
        self._highres_at = self._raw_imu_at = self._attitude_at = self._target_at = _NEVER
        self._global_at = self._pressure_at = self._thrust_at = _NEVER
        self._handlers: dict[str, Handler] = {name: self._handler(name) for name in WANTED}
        self._add_custom(config or Config())

    def translate(
        self, frames: Iterable[Frame], recorded_s: Callable[[int], float] | None = None
    ) -> list[Sample]:
        """`recorded_s` gives the time at which the frame at an offset was written, if it is from a file."""
        samples: list[Sample] = []
        self._samples = samples
        handlers, clock = self._handlers, self._record_clock
        for at, _, name, fields in frames:
            if name in handlers:
                handlers[name](fields)
                if not clock.earliest <= self.now < clock.due:
                    self._keep_time(recorded_s(at) if recorded_s else None)
        return samples

    def _keep_time(self, recorded_s: float | None) -> None:
        samples, now = self._samples, self.now
        if math.isnan(now):
            self._early_facts += [sample for sample in samples if sample[1] in FACTS or sample[1] == "armed"]
            del self._early_facts[:-_MOST_EARLY_FACTS], samples[:]
            return
        is_first = self._record_clock.earliest == math.inf
        tie = self._record_clock.check(now, recorded_s or 0.0)
        if is_first:
            samples[:0] = [(now, name, values) for _, name, values in self._early_facts]
        if recorded_s is not None:
            place = 0 if is_first else len(samples)
            samples[place:place] = tie

    def _handler(self, name: str) -> Handler:
        if name in _ABOUT_ITSELF:
            tell = getattr(self._identity, name.lower())
            return lambda fields: self._samples.extend(tell(self.now, *fields))
        if name in _ESC_GROUPS:
            return partial(self._esc_telemetry, _ESC_GROUPS[name])
        handler: Handler = getattr(self, f"_{name.lower()}")
        return handler

    def _add_custom(self, config: Config) -> None:
        by_message: dict[str, list[tuple[slice, Convert]]] = {}
        for rule in custom_rules(config):
            parts = by_message.setdefault(rule.message, [])
            start = (
                parts[-1][0].stop if parts else len(columns_of(rule.message, WANTED.get(rule.message, ())))
            )
            parts.append((slice(start, start + len(rule.fields.split())), rule.convert))
        for name, parts in by_message.items():
            self._handlers[name] = partial(self._with_custom, self._handlers.get(name), parts)

    def _with_custom(self, usual: Handler | None, parts: list[tuple[slice, Convert]], fields: Fields) -> None:
        if usual:
            usual(fields[: parts[0][0].start])
        for part, convert in parts:
            self._samples += convert(self.now, *fields[part])

    def _microseconds(self, usec: int) -> float:
        """Puts a stamp that wraps at 32 bits, or counts from 1970, on the scale of the millisecond stamps."""
        stamp = usec * 1e-6
        if not -_SAME_CLOCK_S < stamp + self._microsecond_offset - self.now < _SAME_CLOCK_S:
            behind = self.now - stamp
            if stamp > _UNIX_TIME_S:
                self._microsecond_offset = behind if self.now < _UNIX_TIME_S else 0.0
            elif (wraps := behind / _WRAP_S) > 0.5 and abs(wraps - round(wraps)) < 0.01:
                self._microsecond_offset = round(wraps) * _WRAP_S
            else:
                self._microsecond_offset = 0.0
        self.now = now = stamp + self._microsecond_offset
        return now

    def _lesser_stamp(self, ms: int) -> float:
        """Some firmware stamps a position with its last fix, which may be long past. That is no reboot."""
        stamp = ms * 1e-3
        if stamp < self.now and self.now - max(self._attitude_at, self._raw_imu_at) < _SOURCE_LOST_S:
            return stamp if self.now - stamp < _SAME_CLOCK_S / 3 else self.now
        self.now = stamp
        return stamp

    def _highres_imu(self, fields: Fields) -> None:
        usec, ax, ay, az, gx, gy, gz, mx, my, mz, static, differential, updated, instance = fields
        if self._highres_id not in (None, instance) and abs(self.now - self._highres_at) < _SOURCE_LOST_S:
            return
        self._highres_id = instance
        self._highres_at = now = self._microseconds(usec)
        samples = self._samples
        if updated & 0o7:
            samples.append((now, "accel", (ax, ay, az)))
        if updated & 0o70:
            samples.append((now, "gyro", (gx, gy, gz)))
        if updated & 0o700:
            unit = GAUSS * 1e-6 if abs(mx) + abs(my) + abs(mz) > 1000 else GAUSS  # as ArduPilot long sent it
            samples.append((now, "mag", (mx * unit, my * unit, mz * unit)))
        if abs(now - self._pressure_at) > _SOURCE_LOST_S:
            if updated & 0o1000:
                samples.append((now, "baro", (static * pascals(static),)))
            if updated & 0o2000 and self._identity.airframe in _WINGED:
                samples.append((now, "pitot", (differential * pascals(static),)))

    def _raw_imu(self, fields: Fields) -> None:
        usec, ax, ay, az, gx, gy, gz, mx, my, mz = fields
        self._raw_imu_at = now = self._microseconds(usec)
        if not -_SOURCE_LOST_S < now - self._highres_at < _SOURCE_LOST_S:
            self._samples += (
                (now, "accel", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
                (now, "gyro", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
                (now, "mag", (mx * _MILLIGAUSS, my * _MILLIGAUSS, mz * _MILLIGAUSS)),
            )

    def _scaled_imu(self, fields: Fields) -> None:
        raw_imu_at = self._raw_imu_at
        if abs(fields[0] * 1e-3 - raw_imu_at) > _SOURCE_LOST_S:
            self._raw_imu((fields[0] * 1000, *fields[1:]))
            self._raw_imu_at = raw_imu_at

    def _scaled_imu2(self, fields: Fields) -> None:
        ms, ax, ay, az, gx, gy, gz = fields
        self.now = now = ms * 1e-3
        self._samples += (
            (now, "accel2", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
            (now, "gyro2", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
        )

    def _attitude(self, fields: Fields) -> None:
        self._attitude_at = self.now = now = fields[0] * 1e-3
        self._samples += ((now, "attitude", fields[1:4]), (now, "rate", fields[4:]))

    def _attitude_quaternion(self, fields: Fields) -> None:
        self.now = now = fields[0] * 1e-3
        if abs(now - self._attitude_at) > _SOURCE_LOST_S:
            self._samples += ((now, "attitude", euler(*fields[1:5])), (now, "rate", fields[5:]))

    def _attitude_target(self, fields: Fields) -> None:
        ms, w, x, y, z, p, q, r, thrust = fields
        self._target_at = now = self._lesser_stamp(ms)
        roll, pitch, yaw = euler(w, x, y, z)
        self._samples.append((now, "rate_target", (p, q, r)))
        if thrust or self._thrust_at != _NEVER:  # some PX4 releases leave it 0 on a multirotor
            self._thrust_at = now
            self._samples.append((now, "throttle", (abs(thrust),)))
        if roll == roll:
            self._samples.append((now, "attitude_target", (roll, pitch)))
            if self._identity.airframe == "multirotor":
                self._samples.append((now, "yaw_target", (yaw,)))

    def _nav_controller_output(self, fields: Fields) -> None:
        now = self.now
        if -_SOURCE_LOST_S < now - self._target_at < _SOURCE_LOST_S or self._identity.is_px4:
            return
        roll, pitch, height_error, airspeed_error = fields
        self._samples.append((now, "attitude_target", (roll * DEGREE, pitch * DEGREE)))
        if self._identity.airframe in _WINGED:
            # ArduPlane sends the airspeed error in cm/s, against the specification.
            self._samples += (
                (now, "height_error", (height_error,)),
                (now, "airspeed_error", (airspeed_error * 0.01,)),
            )

    def _servo_output_raw(self, fields: Fields) -> None:
        if self._identity.is_px4:
            self._samples += self._banks.outputs(self.now, fields[8], fields[:8] + fields[9:])
        elif fields[8] == 0:
            self._samples += pulse_outputs(self.now, fields[:8] + fields[9:])

    def _global_position_int(self, fields: Fields) -> None:
        ms, latitude, longitude, height_mm, north, east, down = fields
        self._global_at = now = self._lesser_stamp(ms)
        height, down = height_mm * 1e-3, down * 0.01
        if not self._identity.is_px4:
            down = self._climb.down(height, down)
        self._samples += (
            (now, "height", (height,)),
            (now, "velocity", (north * 0.01, east * 0.01, down)),
            *self._origin.position(now, latitude * 1e-7, longitude * 1e-7),
        )

    def _local_position_ned(self, fields: Fields) -> None:
        now = self._lesser_stamp(fields[0])
        if self._global_at == _NEVER:  # its origin is another, so it never takes over
            self._samples += (
                (now, "height", (-fields[3],)),
                (now, "velocity", fields[4:]),
                (now, "position", fields[1:3]),
            )

    def _vfr_hud(self, fields: Fields) -> None:
        airspeed, throttle = fields
        now = self.now
        if self._identity.airframe in _WINGED and airspeed == airspeed:  # a copter sends its ground speed
            self._samples.append((now, "airspeed", (airspeed,)))
        if not -_SOURCE_LOST_S < now - self._thrust_at < _SOURCE_LOST_S:
            self._samples.append((now, "throttle", (throttle * 0.01,)))

    def _scaled_pressure(self, fields: Fields) -> None:
        ms, static, differential = fields
        self._pressure_at = now = self._lesser_stamp(ms)
        self._samples.append((now, "baro", (static * 100,)))
        if self._identity.airframe in _WINGED and self._pitot.is_pitot(static * 100, differential * 100):
            self._samples.append((now, "pitot", (differential * 100,)))

    def _gps_raw_int(self, fields: Fields) -> None:
        usec, latitude, longitude, altitude, hdop, speed, course, fix, satellites = fields
        now = self.now
        quality = (float(fix), float(satellites % 255), hdop % _UNKNOWN * 0.01)
        self._samples.append((now, "gps_quality", quality))
        # The latest fix is sent again until there is a new one, and a link may deliver an older one late.
        if fix < 3 or (usec and 0 <= self._last_fix - usec < _LATEST_FIX_US):
            return
        self._last_fix = usec
        self._samples.append((now, "gps", (latitude * 1e-7, longitude * 1e-7, altitude * 1e-3)))
        if _UNKNOWN not in (speed, course):
            self._samples.append((now, "gps_velocity", north_east(speed * 0.01, course * 0.01)))

    def _vibration(self, fields: Fields) -> None:
        # PX4 puts two measures of the gyro first, and one of the accelerometer last.
        self._samples.append(
            (self.now, "vibration", (0.0, 0.0, fields[2]) if self._identity.is_px4 else fields)
        )

    def _sys_status(self, fields: Fields) -> None:
        millivolts, centiamps = fields
        if 0 < millivolts < _UNKNOWN:
            self._samples.append((self.now, "voltage", (millivolts * 1e-3,)))
        if centiamps != -1:
            self._samples.append((self.now, "current", (centiamps * 0.01,)))

    def _extended_sys_state(self, fields: Fields) -> None:
        if fields[0] != dialect.MAV_LANDED_STATE_UNDEFINED:
            airborne = fields[0] != dialect.MAV_LANDED_STATE_ON_GROUND
            self._samples.append((self.now, "airborne", (float(airborne),)))

    def _system_time(self, fields: Fields) -> None:
        unix_usec, ms = fields
        if unix_usec and abs(self.now - ms * 1e-3) < _SOURCE_LOST_S:
            self._samples.append((self.now, UTC, (unix_usec * 1e-6 + self.now - ms * 1e-3,)))

    def _esc_telemetry(self, first: int, fields: Fields) -> None:
        amperes = [centiamps * 0.01 for centiamps in fields[:4]]
        self._samples += self._escs.report(self.now, first, fields[4:8], amperes, fields[8:])

    def _esc_info(self, fields: Fields) -> None:
        *centidegrees, first, self._esc_count = fields
        self._esc_celsius[first] = [value * 0.01 for value in centidegrees]

    def _esc_status(self, fields: Fields) -> None:
        first = fields[8]
        count = min(max(self._esc_count - first, 0), 4) if self._esc_count else 4
        celsius = self._esc_celsius.get(first, [])[:count]
        self._samples += self._escs.report(self.now, first, fields[:count], fields[4 : 4 + count], celsius)
