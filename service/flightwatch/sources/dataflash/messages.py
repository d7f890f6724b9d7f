"""Which DataFlash messages give which samples, from ArduPilot 3.1 on."""

import math
from collections.abc import Iterable
from functools import partial

from flightwatch.sources.actuators import EscBank, pulse_outputs
from flightwatch.sources.ardupilot import ArduPilotSetup, mode_name
from flightwatch.sources.layout import text_of
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.units import DEGREE, GAUSS, north_east, signed_radians
from flightwatch.telemetry.samples import AUTOPILOT_WARNING, MODE, UTC, Sample

TEXT_FIELDS = frozenset({("MSG", "Message"), ("PARM", "Name"), ("NVF", "Name"), ("MODE", "Mode")})
"""The only fields that may be text. NVF holds named values, which a custom channel picks by name."""

_IMU = "GyrX GyrY GyrZ AccX AccY AccZ"
_FILTERS = ("XKF1", "NKF1", "EKF1")
_GPS_EPOCH_UNIX_S = 315_964_800 - 18  # less the leap seconds since then
_WEEK_S = 7 * 24 * 3600
_EVENTS = {
    10: {"armed": 1.0}, 11: {"armed": 0.0, "airborne": 0.0}, 18: {"airborne": 0.0},
    28: {"armed": 1.0, "airborne": 1.0},
}  # fmt: skip
_ERRORS = {
    2: "Radio", 3: "Compass", 5: "Radio failsafe", 6: "Battery failsafe", 7: "GPS failsafe",
    8: "Ground station failsafe", 9: "Fence", 10: "Flight mode change", 11: "GPS", 12: "Crash check",
    15: "Parachute", 16: "EKF check", 17: "EKF failsafe", 18: "Barometer", 19: "CPU", 22: "Navigation",
    23: "Terrain failsafe", 24: "EKF primary change", 25: "Thrust loss check", 26: "Sensor failsafe",
    29: "Vibration failsafe", 30: "Internal error",
}  # fmt: skip
# A log keeps a text but not its severity.
_WARNING_WORDS = (
    "fail", "crash", "error", "unhealthy", "variance", "glitch", "thrust loss", "imbalance", "lane switch",
    "vibration compensation on", "prearm", "inconsistent", "is low", "is critical", "anomaly", "emergency",
)  # fmt: skip


class DataFlashMessages:
    """One log's rules, and what they must remember."""

    def __init__(self) -> None:
        self.system_id: float | None = None
        self._setup = ArduPilotSetup()
        self._escs = EscBank()
        self._mode_number: int | None = None
        self._is_multirotor = False

    def rules(self) -> list[Rule]:
        angles = "DesRoll|RollIn Roll DesPitch|PitchIn Pitch DesYaw|NavYaw Yaw"
        fix = "Status GMS|TimeMS GWk|Week NSats HDop Lat Lng Alt Spd GCrs"
        return [
            Rule("imu", "IMU", _IMU, partial(_imu, "accel", "gyro")),
            Rule("imu2", "IMU", _IMU, partial(_imu, "accel2", "gyro2"), instance=1),
            Rule("imu2", "IMU2", _IMU, partial(_imu, "accel2", "gyro2")),
            Rule("mag", "MAG", "MagX MagY MagZ", scaled("mag", *[GAUSS / 1000] * 3)),
            Rule("baro", "BARO", "Press", scaled("baro")),
            Rule("airspeed", "CTUN", "As|Aspd", scaled("airspeed")),
            Rule("airspeed", "ARSP", "Airspeed", scaled("airspeed")),
            Rule("pitot", "ARSP", "DiffPress", scaled("pitot")),
            Rule("gps", "GPS", fix, _gps),
            Rule("vibration", "VIBE", "VibeX VibeY VibeZ", scaled("vibration")),
            Rule("battery", "BAT", "Volt Curr", partial(_battery, 1.0)),
            Rule("battery", "CURR", "Volt Curr Vcc", partial(_battery, 0.01)),  # integers while it had Vcc
            Rule("battery", "CURR", "Volt Curr", partial(_battery, 1.0)),
            Rule("esc", "ESC", "Instance|I RPM Curr Temp", self._escs.report_one, instance=None),
            *(
                Rule(f"esc {n}", f"ESC{n + 1}", "RPM Curr Temp", partial(self._numbered_esc, n))
                for n in range(8)
            ),
            Rule("attitude", "ATT", angles, self._attitude_and_target),
            *(Rule("attitude", name, "Roll Pitch Yaw", _attitude) for name in ("ATT", *_FILTERS, "AHR2")),
            Rule("rate", "RATE", "RDes R PDes P YDes Y", self._rates),
            *(Rule("motion", name, "VN VE VD PN PE", _motion) for name in _FILTERS),
            Rule("height", "POS", "RelHomeAlt|RelAlt", scaled("height")),
            Rule("height", "CTUN", "Alt", scaled("height")),
            *(Rule("height", name, "PD", scaled("height", -1)) for name in _FILTERS),
            Rule("height", "GPS", "RelAlt", scaled("height")),
            # Planes, whose CTUN has NavRoll, log per cent. Copters log 0 to 1, and used to log 0 to 1000.
            Rule("throttle", "CTUN", "ThO|ThrOut NavRoll", scaled("throttle", 0.01)),
            Rule("throttle", "CTUN", "ThO ThH", scaled("throttle", 1)),
            Rule("throttle", "CTUN", "ThrOut AngBst", scaled("throttle", 0.001)),
            Rule("height_error", "NTUN", "AltE|AltErr", scaled("height_error")),
            Rule("airspeed_error", "NTUN", "AsE|AspdE|ArspdErr", scaled("airspeed_error")),
            *(
                Rule("output", name, " ".join(f"{column}{n + 1}" for n in range(count)), _outputs)
                for name, column in (("RCOU", "C"), ("RCOU", "Ch"), ("RCOU", "Chan"), ("MOT", "Mot"))
                for count in (14, 12, 8, 6, 4)
            ),
            Rule("state", "STAT", "Armed isFlying", _plane_state),
            Rule("arming", "ARM", "ArmState", scaled("armed", 1.0)),
            Rule("event", "EV", "Id", self._event),
            Rule("mode", "MODE", "Mode", self._mode),
            Rule("error", "ERR", "Subsys ECode", _error),
            Rule("text", "MSG", "Message", self.text),
            Rule("parameter", "PARM", "Name Value", self._parameter),
        ]

    def text(self, time: float, message: object) -> Iterable[Sample]:
        text = text_of(message)
        if samples := self._setup.text(time, text):
            self._is_multirotor = self._setup.airframe == "multirotor"
            if self._mode_number is not None:  # the first mode can come before the banner that explains it
                samples += self._mode(time, self._mode_number)
            return samples
        lower = text.lower()
        if any(word in lower for word in _WARNING_WORDS) and "clear" not in lower:
            return ((time, AUTOPILOT_WARNING, (text,)),)
        return ()

    def _parameter(self, time: float, raw_name: object, value: float) -> Iterable[Sample]:
        name = text_of(raw_name)
        if name in ("SYSID_THISMAV", "MAV_SYSID"):
            self.system_id = value
        return self._setup.parameter(time, name, value)

    def _mode(self, time: float, mode: object) -> Iterable[Sample]:
        if not isinstance(mode, int | float):
            return ((time, MODE, (text_of(mode).upper(),)),)
        if not math.isfinite(mode):
            return ()
        self._mode_number = int(mode)
        return ((time, MODE, (mode_name(self._setup.family, int(mode)),)),) if self._setup.family else ()

    def _event(self, time: float, event: int) -> Iterable[Sample]:
        states = _EVENTS.get(event, {}).items()
        # Only a copter logs its take-offs, so only a copter's landings may be reported.
        return [
            (time, name, (v,))
            for name, v in states
            if name == "armed" or self._setup.family in ("Copter", "")
        ]

    def _numbered_esc(self, index: int, time: float, *fields: float) -> Iterable[Sample]:
        return self._escs.report_one(time, index, *fields)

    def _attitude_and_target(self, time: float, *degrees: float) -> Iterable[Sample]:
        roll_target, roll, pitch_target, pitch, yaw_target, yaw = degrees
        samples = [
            *_attitude(time, roll, pitch, yaw),
            (time, "attitude_target", (roll_target * DEGREE, pitch_target * DEGREE)),
        ]
        if self._is_multirotor:
            samples.append((time, "yaw_target", (signed_radians(yaw_target),)))
        return samples

    def _rates(self, time: float, *rates: float) -> Iterable[Sample]:
        in_hundredths = self._is_multirotor and (self._setup.version or (4, 0)) < (3, 4)
        unit = DEGREE / 100 if in_hundredths else DEGREE
        p_target, p, q_target, q, r_target, r = rates
        return (
            (time, "rate", (p * unit, q * unit, r * unit)),
            (time, "rate_target", (p_target * unit, q_target * unit, r_target * unit)),
        )


def _imu(accel: str, gyro: str, time: float, *fields: float) -> Iterable[Sample]:
    return (time, accel, fields[3:]), (time, gyro, fields[:3])


def _gps(time: float, *fields: float) -> Iterable[Sample]:
    fix, week_ms, week, satellites, hdop, latitude, longitude, altitude, speed, course = fields
    quality = (time, "gps_quality", (float(fix), float(satellites), hdop))
    if fix < 3:
        return (quality,)
    return (
        quality,
        (time, "gps", (latitude, longitude, altitude)),
        (time, "gps_velocity", north_east(speed, course)),
        (time, UTC, (_GPS_EPOCH_UNIX_S + week * _WEEK_S + week_ms * 1e-3,)),
    )


def _battery(unit: float, time: float, volts: float, amperes: float, *_: float) -> Iterable[Sample]:
    voltage = (time, "voltage", (volts * unit,))
    return (voltage, (time, "current", (amperes * unit,))) if amperes == amperes else (voltage,)


def _attitude(time: float, roll: float, pitch: float, yaw: float) -> Iterable[Sample]:
    return ((time, "attitude", (signed_radians(roll), pitch * DEGREE, signed_radians(yaw))),)


def _motion(time: float, *fields: float) -> Iterable[Sample]:
    return (time, "velocity", fields[:3]), (time, "position", fields[3:])


def _outputs(time: float, *pulses_us: float) -> Iterable[Sample]:
    return pulse_outputs(time, pulses_us)


def _plane_state(time: float, armed: float, flying: float) -> Iterable[Sample]:
    return (time, "armed", (float(armed),)), (time, "airborne", (float(flying),))


def _error(time: float, subsystem: int, code: float) -> Iterable[Sample]:
    if not code:  # the error has cleared
        return ()
    return (
        (time, AUTOPILOT_WARNING, (f"{_ERRORS.get(subsystem, f'Subsystem {subsystem:g}')}: error {code:g}",)),
    )
