"""Which DataFlash messages give which samples, from ArduPilot 3.1 on."""

import math
from collections.abc import Iterable
from functools import partial

from flightwatch.sources.actuators import EscBank, pulse_outputs
from flightwatch.sources.ardupilot.errors import error_row
from flightwatch.sources.ardupilot.setup import ArduPilotSetup, mode_name
from flightwatch.sources.batteries import pack_samples
from flightwatch.sources.complaints import SensorHealth, innovation, warning
from flightwatch.sources.fastest import Fastest
from flightwatch.sources.layout import text_of
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.setup import HOLDS_HEADING, VTOLS
from flightwatch.sources.units import DEGREE, GAUSS, north_east, signed_radians
from flightwatch.sources.vtol import VtolSamples
from flightwatch.telemetry.samples import IMU_CHANGE, MODE, UTC, Sample
from flightwatch.telemetry.streams import BATTERIES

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
# A log keeps a text but not its severity.
_WARNING_WORDS = (
    "fail", "crash", "error", "unhealthy", "variance", "glitch", "thrust loss", "imbalance", "lane switch",
    "vibration compensation on", "prearm", "inconsistent", "is low", "is critical", "anomaly", "emergency",
    "primary changed", "fence breach", "parachute: released",
)  # fmt: skip


class DataFlashMessages:
    """One log's rules, and what they must remember."""

    def __init__(self) -> None:
        self.system_id: float | None = None
        self._setup = ArduPilotSetup()
        self._escs = EscBank()
        self._mode_number: int | None = None
        self._health, self._throttle = SensorHealth(), Fastest()
        self._vtol = VtolSamples(rate_in_hover_frame=True)
        self._core: float | None = None

    def mend(self, samples: list[Sample]) -> list[Sample]:
        return self._vtol.mend(samples, is_px4=False) if self._setup.airframe in VTOLS else samples

    def rules(self) -> list[Rule]:
        angles = "DesRoll|RollIn Roll DesPitch|PitchIn Pitch DesYaw|NavYaw Yaw"
        fix = "Status GMS|TimeMS GWk|Week NSats HDop Lat Lng Alt Spd GCrs"
        return [
            Rule("imu", "IMU", f"{_IMU} GH|GyHlt AH|AcHlt", self._imu_and_health),
            Rule("imu", "IMU", _IMU, partial(_imu, "accel", "gyro")),
            Rule("imu2", "IMU", _IMU, partial(_imu, "accel2", "gyro2"), instance=1),
            Rule("imu2", "IMU2", _IMU, partial(_imu, "accel2", "gyro2")),
            Rule("mag", "MAG", "MagX MagY MagZ", scaled("mag", *[GAUSS / 1000] * 3)),
            Rule("baro", "BARO", "Press", scaled("baro")),
            Rule("airspeed", "CTUN", "As|Aspd", scaled("airspeed")),
            Rule("airspeed", "ARSP", "Airspeed", scaled("airspeed")),
            Rule("pitot", "ARSP", "DiffPress", scaled("pitot")),
            Rule("gps", "GPS", fix, _gps),
            Rule("gps", "GPS", "Status NSats HDop Lat Lng Alt Spd GCrs", _gps_with_no_date),
            Rule("vibration", "VIBE", "VibeX VibeY VibeZ", scaled("vibration")),
            *(
                Rule(f"battery {pack}", "BAT", "Volt Curr", partial(_battery, pack, 1.0), pack)
                for pack in range(len(BATTERIES))
            ),
            Rule("battery 1", "BAT2", "Volt Curr", partial(_battery, 1, 1.0)),
            Rule("battery 1", "CUR2", "Volt Curr", partial(_battery, 1, 1.0)),
            Rule(
                "battery 0", "CURR", "Volt Curr Vcc", partial(_battery, 0, 0.01)
            ),  # integers while it had Vcc
            Rule("battery 0", "CURR", "Volt Curr", partial(_battery, 0, 1.0)),
            Rule("compass health", "MAG", "Health", partial(self._health.flags, "compass")),
            Rule("barometer health", "BARO", "H|Health", partial(self._health.flags, "barometer")),
            Rule("airspeed health", "ARSP", "H|Health", partial(self._health.flags, "airspeed")),
            Rule("battery health", "BAT", "H", partial(self._health.flags, "power")),
            *(
                Rule("innovation", name, fields, convert, instance)
                for name in ("XKF4", "NKF4")
                for fields, convert, instance in (
                    ("C PI SV SP SH SM SVT", self._primary_innovation, None),
                    ("SV SP SH SM SVT", innovation, 0),
                )
            ),
            Rule("innovation", "EKF4", "SV SP SH SMX SMY SMZ SVT", _old_innovation),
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
            Rule("height", "CTUN", "BarAlt", scaled("height")),
            # Planes, whose CTUN has NavRoll, log per cent. Copters log 0 to 1, and used to log 0 to 1000.
            Rule("throttle", "CTUN", "ThO|ThrOut NavRoll", partial(self._throttle_of, 1, 0.01)),
            Rule("lift throttle", "QTUN", "ThO|ThrOut", partial(self._throttle_of, 0, 1.0)),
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
            Rule("error", "ERR", "Subsys ECode", error_row),
            Rule("text", "MSG", "Message", self.text),
            Rule("parameter", "PARM", "Name Value", self._parameter),
        ]

    def text(self, time: float, message: object) -> Iterable[Sample]:
        text = text_of(message)
        if (samples := self._setup.text(time, text)) is not None:
            if self._mode_number is not None:  # the first mode can come before the banner that explains it
                samples += self._mode(time, self._mode_number)
            return samples
        lower = text.lower()
        if any(word in lower for word in _WARNING_WORDS) and "clear" not in lower:
            return warning(time, text)
        return ()

    def _parameter(self, time: float, raw_name: object, value: float) -> Iterable[Sample]:
        name = text_of(raw_name)
        if name in ("SYSID_THISMAV", "MAV_SYSID"):
            self.system_id = value
        return self._setup.news(time) if self._setup.keep(name, value) else ()

    def _imu_and_health(self, time: float, *fields: float) -> Iterable[Sample]:
        health = self._health.flags("imu", time, *fields[6:])
        return (time, "accel", fields[3:6]), (time, "gyro", fields[:3]), *health

    def _primary_innovation(
        self, time: float, core: float, primary: float, *ratios: float
    ) -> Iterable[Sample]:
        if core != primary:
            return ()
        previous, self._core = self._core, core
        if previous is None or previous == core:
            return innovation(time, *ratios)
        return (time, IMU_CHANGE, (f"EKF core {previous:g} changed to {core:g}",)), *innovation(time, *ratios)

    def _mode(self, time: float, mode: object) -> Iterable[Sample]:
        if not isinstance(mode, int | float):
            name = text_of(mode).upper()
        elif math.isfinite(mode):
            self._mode_number = int(mode)
            name = mode_name(self._setup.family, int(mode)) if self._setup.family else ""
        else:
            return ()
        return (*self._setup.mode(time, name), (time, MODE, (name,))) if name else ()

    def _event(self, time: float, event: int) -> Iterable[Sample]:
        states = _EVENTS.get(event, {}).items()
        # Only a copter logs its take-offs, so only a copter's landings may be reported.
        return [
            (time, name, (v,))
            for name, v in states
            if name == "armed" or self._setup.family in ("Copter", "")
        ]

    def _throttle_of(self, rank: int, unit: float, time: float, value: float, *_: float) -> Iterable[Sample]:
        """A QuadPlane logs its lift throttle only while those motors run."""
        return ((time, "throttle", (value * unit,)),) if self._throttle.takes(rank, time) else ()

    def _numbered_esc(self, index: int, time: float, *fields: float) -> Iterable[Sample]:
        return self._escs.report_one(time, index, *fields)

    def _attitude_and_target(self, time: float, *degrees: float) -> Iterable[Sample]:
        roll_target, roll, pitch_target, pitch, yaw_target, yaw = degrees
        samples = [
            *_attitude(time, roll, pitch, yaw),
            (time, "attitude_target", (roll_target * DEGREE, pitch_target * DEGREE)),
        ]
        if self._setup.airframe in HOLDS_HEADING:
            samples.append((time, "yaw_target", (signed_radians(yaw_target),)))
        return samples

    def _rates(self, time: float, *rates: float) -> Iterable[Sample]:
        in_hundredths = self._setup.family == "Copter" and (self._setup.version or (4, 0)) < (3, 4)
        unit = DEGREE / 100 if in_hundredths else DEGREE
        p_target, p, q_target, q, r_target, r = rates
        return (
            (time, "rate", (p * unit, q * unit, r * unit)),
            (time, "rate_target", (p_target * unit, q_target * unit, r_target * unit)),
        )


def _imu(accel: str, gyro: str, time: float, *fields: float) -> Iterable[Sample]:
    return (time, accel, fields[3:]), (time, gyro, fields[:3])


def _gps(time: float, fix: float, week_ms: float, week: float, *fields: float) -> Iterable[Sample]:
    samples = _gps_with_no_date(time, fix, *fields)
    if fix >= 3 and week:
        samples.append((time, UTC, (_GPS_EPOCH_UNIX_S + week * _WEEK_S + week_ms * 1e-3,)))
    return samples


def _gps_with_no_date(time: float, *fields: float) -> list[Sample]:
    fix, satellites, hdop, latitude, longitude, altitude, speed, course = fields
    samples: list[Sample] = [(time, "gps_quality", (float(fix), float(satellites), hdop))]
    if fix >= 3:
        samples += (
            (time, "gps", (latitude, longitude, altitude)),
            (time, "gps_velocity", north_east(speed, course)),
        )
    return samples


def _battery(
    pack: int, unit: float, time: float, volts: float, amperes: float, *_: float
) -> Iterable[Sample]:
    return pack_samples(time, pack, volts * unit, amperes * unit)


def _old_innovation(time: float, *ratios: float) -> Iterable[Sample]:
    return innovation(time, *ratios[:3], max(ratios[3:6]), ratios[6])


def _attitude(time: float, roll: float, pitch: float, yaw: float) -> Iterable[Sample]:
    return ((time, "attitude", (signed_radians(roll), pitch * DEGREE, signed_radians(yaw))),)


def _motion(time: float, *fields: float) -> Iterable[Sample]:
    return (time, "velocity", fields[:3]), (time, "position", fields[3:])


def _outputs(time: float, *pulses_us: float) -> Iterable[Sample]:
    return pulse_outputs(time, pulses_us)


def _plane_state(time: float, armed: float, flying: float) -> Iterable[Sample]:
    return (time, "armed", (float(armed),)), (time, "airborne", (float(flying),))
