"""Turn one autopilot's MAVLink messages into samples. The handlers run for every frame, so they stay flat."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config
from flightwatch.sources.actuators import EscBank, pulse_outputs
from flightwatch.sources.batteries import Batteries
from flightwatch.sources.complaints import SensorHealth, innovation
from flightwatch.sources.fastest import Fastest
from flightwatch.sources.layout import Fields
from flightwatch.sources.mavlink.custom import custom_rules
from flightwatch.sources.mavlink.frames import Frame, columns_of
from flightwatch.sources.mavlink.identity import Identity
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.quirks import ClimbSign, PitotCheck
from flightwatch.sources.record_time import RecordClock
from flightwatch.sources.rules import Convert
from flightwatch.sources.setup import HOLDS_HEADING, WINGED
from flightwatch.sources.units import DEGREE, GAUSS, LocalOrigin, euler, north_east, pascals
from flightwatch.telemetry.samples import FACTS, IMU_CHANGE, UTC, Sample
from flightwatch.telemetry.streams import GRAVITY, MAX_OUTPUTS

Handler = Callable[[Fields], None]

_SERVOS = tuple(f"servo{number}_raw" for number in range(1, 17))
_IMU = ("xacc", "yacc", "zacc", "xgyro", "ygyro", "zgyro", "xmag", "ymag", "zmag")
_SENSOR_BITS = tuple(f"onboard_control_sensors_{bits}" for bits in ("present", "enabled", "health"))
_ESC_GROUPS = {f"ESC_TELEMETRY_{first + 1}_TO_{first + 4}": first for first in (0, 4, 8, 12)}
_ABOUT_ITSELF = {
    "HEARTBEAT": ("custom_mode", "type", "autopilot", "base_mode"),
    "STATUSTEXT": ("severity", "text", "id"),
    "PARAM_VALUE": ("param_value", "param_id", "param_type"),
    "EVENT": ("id", "sequence", "log_levels", "arguments"),
    "AUTOPILOT_VERSION": ("uid", "flight_sw_version", "uid2"),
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
    "SYS_STATUS": (*_SENSOR_BITS, "voltage_battery", "current_battery"),
    "BATTERY_STATUS": ("voltages", "current_battery", "id", "voltages_ext"),
    "EKF_STATUS_REPORT": tuple(
        f"{name}_variance" for name in ("velocity", "pos_horiz", "pos_vert", "compass", "airspeed")
    ),
    "ESTIMATOR_STATUS": ("vel_ratio", "pos_horiz_ratio", "pos_vert_ratio", "mag_ratio", "tas_ratio"),
    "EXTENDED_SYS_STATE": ("vtol_state", "landed_state"),
    "SYSTEM_TIME": ("time_unix_usec", "time_boot_ms"),
    "ESC_STATUS": ("rpm", "current", "index"),
    "ESC_INFO": ("temperature", "index", "count"),
    **dict.fromkeys(_ESC_GROUPS, ("current", "rpm", "temperature")),
}

_MILLI_G = GRAVITY / 1000
_MILLIGAUSS = GAUSS / 1000
_UNKNOWN = 0xFFFF
_SAME_CLOCK_S = 1.5
_SOURCE_LOST_S = 10.0
_IMU_LOST_S = 0.5
_LATE_S, _LONGEST_LAG_S = 0.25, 40.0
_WRAP_S = 2**32 * 1e-6
_LATEST_FIX_US = 1_000_000
_UNIX_TIME_S = 1e9
_MOST_EARLY_FACTS = 256
_NEVER = -1e18
_NO_PULSES = (0,) * 8
_NO_ESCS = (0.0,) * 8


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
        self._microsecond_offset = self._microsecond_lag = self._last_microseconds = 0.0
        self._identity = Identity()
        self._origin, self._pitot, self._climb = LocalOrigin(), PitotCheck(), ClimbSign()
        self._banks, self._escs = OutputBanks(self._identity.px4), EscBank()
        self._batteries, self._health = Batteries(), SensorHealth()
        self._imu, self._angles, self._targets = Fastest(), Fastest(), Fastest()
        self._baro, self._differential, self._throttle = Fastest(), Fastest(), Fastest()
        self._esc_count = 0
        self._esc_celsius: dict[int, list[float]] = {}
        self._esc_round: dict[int, Fields] = {}
        self._has_thrust = self._has_system_time = False
        self._last_fix = -1
        self._highres_id: int | None = None
        self._highres_at = self._raw_imu_at = self._attitude_at = self._global_at = _NEVER
        self._handlers: dict[str, Handler] = {name: self._handler(name) for name in WANTED}
        self._add_custom(config or Config())

    @property
    def parameters(self) -> dict[str, float]:
        """Those received so far that say what the vehicle is."""
        return {**self._identity.ardupilot.parameters, **self._identity.px4.parameters}

    def wanted_parameters(self) -> list[str]:
        """Those still worth reading, the most telling first. One that the firmware lacks stays listed."""
        return self._identity.wanted_parameters()

    def translate(
        self, frames: Iterable[Frame], recorded_s: Callable[[int], float] | None = None
    ) -> list[Sample]:
        """`recorded_s` gives the time at which the frame at an offset was written, if it is from a file."""
        samples: list[Sample] = []
        self._samples = samples
        handler_of, clock = self._handlers.get, self._record_clock
        earliest, due = clock.earliest, clock.due
        for at, _, name, fields in frames:
            if handle := handler_of(name):
                handle(fields)
                if not earliest <= self.now < due:
                    self._keep_time(recorded_s(at) if recorded_s else None)
                    earliest, due = clock.earliest, clock.due
        return self._identity.mend(samples)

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
        now = stamp + self._microsecond_offset
        if self._microsecond_lag or not -_LATE_S < now - self.now < _SAME_CLOCK_S:
            now = self._other_microseconds(stamp)
        self.now, self._last_microseconds = now, stamp
        return now

    def _other_microseconds(self, stamp: float) -> float:
        behind = self.now - stamp
        if not abs(self._microsecond_offset - behind) < _SAME_CLOCK_S:
            if stamp > _UNIX_TIME_S:
                self._microsecond_offset = behind if self.now < _UNIX_TIME_S else 0.0
            elif (wraps := behind / _WRAP_S) > 0.5 and abs(wraps - round(wraps)) < 0.01:
                self._microsecond_offset = round(wraps) * _WRAP_S
            else:
                self._microsecond_offset = 0.0
        # ArduCopter 3.2's microseconds fall ever further behind. A reboot or a late frame would step back.
        behind -= self._microsecond_offset
        is_onward = stamp > self._last_microseconds or self._last_microseconds - stamp > _WRAP_S / 2
        if not 0 < behind < _LONGEST_LAG_S:
            self._microsecond_lag = 0.0
        elif is_onward and (self._microsecond_lag or behind > _LATE_S):
            self._microsecond_lag = max(behind, self._microsecond_lag)
        elif self._last_microseconds - stamp > _SAME_CLOCK_S:
            self._microsecond_lag = 0.0
        return stamp + self._microsecond_offset + self._microsecond_lag

    def _lesser_stamp(self, ms: int) -> float:
        """Some firmware stamps a position with its last fix, which may be long past. That is no reboot."""
        stamp = ms * 1e-3
        if 0 <= self.now - stamp < _SAME_CLOCK_S / 3:
            return stamp
        if stamp < self.now and self.now - max(self._attitude_at, self._raw_imu_at) < _SOURCE_LOST_S:
            return self.now
        self.now = stamp
        return stamp

    def _highres_imu(self, fields: Fields) -> None:
        usec, ax, ay, az, gx, gy, gz, mx, my, mz, static, differential, updated, instance = fields
        samples = self._samples
        if instance != self._highres_id:
            if self._highres_id is not None:
                # ArduPilot sends each of its IMUs in turn. Only one that falls silent has been given up.
                if abs(self._microseconds(usec) - self._highres_at) < _IMU_LOST_S:
                    return
                samples.append((self.now, IMU_CHANGE, (f"IMU {self._highres_id} changed to IMU {instance}",)))
            self._highres_id = instance
        self._highres_at = now = self._microseconds(usec)
        if self._imu.takes(0, now):
            if updated & 0o7:
                samples.append((now, "accel", (ax, ay, az)))
            if updated & 0o70:
                samples.append((now, "gyro", (gx, gy, gz)))
            if updated & 0o700:
                unit = GAUSS * 1e-6 if abs(mx) + abs(my) + abs(mz) > 1000 else GAUSS  # ArduPilot's, for long
                samples.append((now, "mag", (mx * unit, my * unit, mz * unit)))
        if updated & 0o1000 and self._baro.takes(0, now):
            samples.append((now, "baro", (static * pascals(static),)))
        if updated & 0o2000 and self._identity.setup.airframe in WINGED and self._differential.takes(0, now):
            samples.append((now, "pitot", (differential * pascals(static),)))

    def _raw_imu(self, fields: Fields, rank: int = 1) -> None:
        usec, ax, ay, az, gx, gy, gz, mx, my, mz = fields
        self._raw_imu_at = now = self._microseconds(usec)
        if self._imu.takes(rank, now):
            self._samples += (
                (now, "accel", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
                (now, "gyro", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
                (now, "mag", (mx * _MILLIGAUSS, my * _MILLIGAUSS, mz * _MILLIGAUSS)),
            )

    def _scaled_imu(self, fields: Fields) -> None:
        self._raw_imu((fields[0] * 1000, *fields[1:]), 2)

    def _scaled_imu2(self, fields: Fields) -> None:
        ms, ax, ay, az, gx, gy, gz = fields
        self.now = now = ms * 1e-3
        self._samples += (
            (now, "accel2", (ax * _MILLI_G, ay * _MILLI_G, az * _MILLI_G)),
            (now, "gyro2", (gx * 1e-3, gy * 1e-3, gz * 1e-3)),
        )

    def _attitude(self, fields: Fields) -> None:
        self._attitude_at = self.now = now = fields[0] * 1e-3
        if self._angles.takes(0, now):
            self._samples += ((now, "attitude", fields[1:4]), (now, "rate", fields[4:]))

    def _attitude_quaternion(self, fields: Fields) -> None:
        self.now = now = fields[0] * 1e-3
        if self._angles.takes(1, now):
            self._samples += ((now, "attitude", euler(*fields[1:5])), (now, "rate", fields[5:]))

    def _attitude_target(self, fields: Fields) -> None:
        ms, w, x, y, z, p, q, r, thrust = fields
        now = self._lesser_stamp(ms)
        roll, pitch, yaw = euler(w, x, y, z)
        self._samples.append((now, "rate_target", (p, q, r)))
        if thrust:  # some PX4 releases leave it 0 on a multirotor
            self._has_thrust = True
        if self._has_thrust and self._throttle.takes(0, now):
            self._samples.append((now, "throttle", (abs(thrust),)))
        if roll == roll and self._targets.takes(0, now):
            self._samples.append((now, "attitude_target", (roll, pitch)))
            if self._identity.setup.airframe in HOLDS_HEADING:
                self._samples.append((now, "yaw_target", (yaw,)))

    def _nav_controller_output(self, fields: Fields) -> None:
        now = self.now
        if self._identity.is_px4:
            return
        roll, pitch, height_error, airspeed_error = fields
        if self._targets.takes(1, now):
            self._samples.append((now, "attitude_target", (roll * DEGREE, pitch * DEGREE)))
        if self._identity.setup.airframe in WINGED:
            # ArduPlane sends the airspeed error in cm/s, against the specification.
            self._samples += (
                (now, "height_error", (height_error,)),
                (now, "airspeed_error", (airspeed_error * 0.01,)),
            )

    def _servo_output_raw(self, fields: Fields) -> None:
        if self._identity.is_px4:
            self._samples += self._banks.outputs(self.now, fields[8], fields[:8] + fields[9:])
        elif fields[8] == 0:
            pulses = fields[:8] if fields[9:] == _NO_PULSES else fields[:8] + fields[9:]
            self._samples += pulse_outputs(self.now, pulses)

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
        if (
            self._identity.setup.airframe in WINGED and airspeed == airspeed
        ):  # a copter sends its ground speed
            self._samples.append((now, "airspeed", (airspeed,)))
        if self._throttle.takes(1, now):
            self._samples.append((now, "throttle", (throttle * 0.01,)))

    def _scaled_pressure(self, fields: Fields) -> None:
        ms, static, differential = fields
        now = self._lesser_stamp(ms)
        if self._baro.takes(1, now):
            self._samples.append((now, "baro", (static * 100,)))
        if self._identity.setup.airframe not in WINGED:
            return
        if self._pitot.is_pitot(static * 100, differential * 100) and self._differential.takes(1, now):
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
        if usec > _UNIX_TIME_S * 1e6 and not self._has_system_time:
            self._samples.append((now, UTC, (usec * 1e-6,)))
        self._samples.append((now, "gps", (latitude * 1e-7, longitude * 1e-7, altitude * 1e-3)))
        if _UNKNOWN not in (speed, course):
            self._samples.append((now, "gps_velocity", north_east(speed * 0.01, course * 0.01)))

    def _vibration(self, fields: Fields) -> None:
        # PX4 puts two measures of the gyro first, and one of the accelerometer last.
        self._samples.append(
            (self.now, "vibration", (0.0, 0.0, fields[2]) if self._identity.is_px4 else fields)
        )

    def _sys_status(self, fields: Fields) -> None:
        present, enabled, healthy, millivolts, centiamps = fields
        if self.now != self.now:
            return
        volts, amperes = millivolts % _UNKNOWN * 1e-3, _amperes(centiamps)
        self._samples += self._batteries.summary(self.now, volts, amperes, is_emptiest=self._identity.is_px4)
        self._samples += self._health.bits(self.now, present, enabled, healthy)

    def _battery_status(self, fields: Fields) -> None:
        """The cells add up to the pack. One with no cell readings is spread over as many as it takes."""
        millivolts = sum(cell for cell in fields[:10] + fields[12:] if cell != _UNKNOWN)
        self._samples += self._batteries.pack(self.now, fields[11], millivolts * 1e-3, _amperes(fields[10]))

    def _ekf_status_report(self, fields: Fields) -> None:
        self._samples += innovation(self.now, *fields)

    _estimator_status = _ekf_status_report

    def _extended_sys_state(self, fields: Fields) -> None:
        vtol_state, landed_state = fields
        self._samples += self._identity.setup.vtol_state(self.now, vtol_state)
        if landed_state != dialect.MAV_LANDED_STATE_UNDEFINED:
            airborne = landed_state != dialect.MAV_LANDED_STATE_ON_GROUND
            self._samples.append((self.now, "airborne", (float(airborne),)))

    def _system_time(self, fields: Fields) -> None:
        unix_usec, ms = fields
        if unix_usec and abs(self.now - ms * 1e-3) < _SOURCE_LOST_S:
            self._has_system_time = True
            self._samples.append((self.now, UTC, (unix_usec * 1e-6 + self.now - ms * 1e-3,)))

    def _esc_telemetry(self, first: int, fields: Fields) -> None:
        a, b, c, d = fields[:4]
        amperes = (a * 0.01, b * 0.01, c * 0.01, d * 0.01)
        first += int(self._identity.ardupilot.parameters.get("ESC_TLM_MAV_OFS", 0))
        self._samples += self._escs.report(self.now, first, fields[4:8], amperes, fields[8:])

    def _esc_info(self, fields: Fields) -> None:
        *centidegrees, first, self._esc_count = fields
        self._esc_celsius[first] = [value * 0.01 for value in centidegrees]

    def _esc_status(self, fields: Fields) -> None:
        """PX4 reports its ESCs four at a time, and does not say which outputs they are on."""
        first, groups = fields[8], self._esc_round
        groups[first] = fields
        if first + 4 < (self._esc_count or max(groups) + 4):
            return
        count = min(self._esc_count or first + 4, MAX_OUTPUTS)
        starts = range(0, count, 4)
        rpm = [value for start in starts for value in groups.get(start, _NO_ESCS)[:4]]
        amperes = [value for start in starts for value in groups.get(start, _NO_ESCS)[4:8]]
        celsius = [value for start in starts for value in self._esc_celsius.get(start, _NO_ESCS[:4])]
        self._samples += self._escs.report_all(
            self.now, self._banks.esc_outputs(), rpm[:count], amperes, celsius
        )


def _amperes(centiamps: int) -> float:
    """-1 is "not measured". PX4 means the same by -1 A."""
    return math.nan if centiamps in (-1, -100) else centiamps * 0.01
