"""Which mavros topics give which samples."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from flightwatch.sources.actuators import EscBank, motor_roles, pulse_outputs
from flightwatch.sources.quirks import PitotCheck
from flightwatch.sources.ros import rep103
from flightwatch.sources.ros.rep103 import quaternion, vector
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.units import DEGREE, north_east, pascals
from flightwatch.telemetry.samples import AIRFRAME, AUTOPILOT_WARNING, MODE, UTC, Airframe, Sample

_WARNING = 4
_ON_GROUND = 1
_SURE_VOTES = 30
_UNKNOWN = 0xFFFF
_MODES: dict[str, Airframe] = {
    **dict.fromkeys(("FBWA", "FBWB", "CRUISE", "TRAINING"), "plane"),
    **dict.fromkeys(("QSTABILIZE", "QHOVER", "QLOITER", "QLAND", "QRTL"), "vtol"),
    **dict.fromkeys(("ALT_HOLD", "POSHOLD", "BRAKE", "DRIFT", "SPORT", "GUIDED_NOGPS"), "multirotor"),
}
_TYPE_WORDS: dict[str, Airframe] = {"vtol": "vtol", "fixed": "plane", "rotor": "multirotor"}


class MavrosTopics:
    """One vehicle's rules, and what they must remember. mavros publishes no airframe, so it is inferred."""

    def __init__(self) -> None:
        self._airframe: Airframe = "unknown"
        self._escs, self._pitot = EscBank(), PitotCheck()
        self._votes = 0
        self._has_thrust = False
        self._static_pa: float | None = None
        self._roll_target: float | None = None

    def rules(self) -> list[Rule]:
        gps = "fix_type satellites_visible eph lat lon alt"
        return [
            Rule("imu", "imu/data_raw", rep103.IMU, rep103.imu),
            Rule("imu", "imu/data", rep103.IMU, rep103.imu),
            Rule("mag", "imu/mag", vector("magnetic_field"), _magnetic_field),
            Rule("baro", "imu/static_pressure", "fluid_pressure", self._baro),
            Rule("baro", "imu/atm_pressure", "fluid_pressure", self._baro),
            Rule("pitot", "imu/diff_pressure", "fluid_pressure", self._differential_pressure),
            Rule("airspeed", "vfr_hud", "airspeed", self._airspeed),
            Rule("gps", "gpsstatus/gps1/raw", gps, _raw_gps),
            Rule("gps", "global_position/raw/fix", rep103.FIX, rep103.fix),
            Rule("gps_velocity", "gpsstatus/gps1/raw", "fix_type vel cog", _raw_gps_velocity),
            Rule(
                "gps_velocity",
                "global_position/raw/gps_vel",
                "twist.linear.y twist.linear.x",
                scaled("gps_velocity"),
            ),
            Rule("vibration", "vibration/raw/vibration", vector("vibration"), _vibration),
            Rule("battery", "battery", "voltage current", rep103.battery),
            Rule("esc", "esc_telemetry/telemetry", "esc_telemetry", self._esc),
            Rule("esc", "esc_status/status", "esc_status", self._esc),
            Rule("attitude", "imu/data", quaternion("orientation"), rep103.attitude),
            Rule("attitude", "local_position/pose", quaternion("pose.orientation"), rep103.attitude),
            Rule("attitude", "local_position/odom", quaternion("pose.pose.orientation"), rep103.attitude),
            Rule("rate", "imu/data", vector("angular_velocity"), scaled("rate", 1, -1, -1)),
            Rule("place", "local_position/pose", vector("pose.position"), rep103.place),
            Rule("place", "local_position/odom", vector("pose.pose.position"), rep103.place),
            Rule("place", "global_position/local", vector("pose.pose.position"), rep103.place),
            Rule("place", "global_position/rel_alt", "data", scaled("height")),
            Rule("velocity", "local_position/velocity_local", vector("twist.linear"), rep103.velocity),
            Rule("velocity", "local_position/velocity", vector("twist.linear"), rep103.velocity),
            Rule(
                "target",
                "setpoint_raw/target_attitude",
                f"{vector('body_rate')} {quaternion('orientation')}",
                self._target,
            ),
            Rule(
                "target",
                "nav_controller_output/output",
                "nav_roll nav_pitch",
                scaled("attitude_target", DEGREE, DEGREE),
            ),
            # nav_info is from the fork of mavros that recorded the ALFA flights. It sends angles singly.
            Rule("roll target", "nav_info/roll", "commanded", self._keep_roll_target),
            Rule("target", "nav_info/pitch", "commanded", self._pitch_target),
            Rule("errors", "nav_controller_output/output", "alt_error aspd_error", self._errors),
            Rule("errors", "nav_info/errors", "alt_error aspd_error", self._errors),
            Rule("thrust", "setpoint_raw/target_attitude", "thrust", self._thrust),
            Rule("throttle", "vfr_hud", "throttle", self._hud_throttle),
            Rule("output", "rc/out", "channels", self._outputs),
            Rule("state", "state", "connected armed mode", self._state),
            Rule("airborne", "extended_state", "landed_state", _landed_state),
            Rule("vtol", "extended_state", "vtol_state", self._vtol_state),
            Rule("text", "statustext/recv", "severity text", _status_text),
            Rule("utc", "time_reference", "time_ref.sec|time_ref.secs time_ref.nanosec|time_ref.nsecs", _utc),
            Rule("airframe", "diagnostics", "status", self._diagnostics),
        ]

    def _learn(self, time: float, airframe: Airframe | None) -> list[Sample]:
        if airframe and (self._airframe == "unknown" or airframe == "vtol"):
            self._airframe = airframe
        return [] if self._airframe == "unknown" else [(time, AIRFRAME, (self._airframe,))]

    def _diagnostics(self, time: float, statuses: Sequence[Any]) -> Iterable[Sample]:
        types = [
            pair.value.lower() for status in statuses for pair in status.values if pair.key == "Vehicle type"
        ]
        return self._learn(
            time, next((a for word, a in _TYPE_WORDS.items() if word in "".join(types[:1])), None)
        )

    def _state(self, time: float, connected: bool, armed: bool, mode: str) -> Iterable[Sample]:
        if not connected:
            return ()
        return (
            (time, "armed", (float(armed),)),
            (time, MODE, (mode.upper(),)),
            *self._learn(time, _MODES.get(mode)),
        )

    def _baro(self, time: float, pressure: float) -> Iterable[Sample]:
        self._static_pa = pressure * pascals(pressure)
        return ((time, "baro", (self._static_pa,)),)

    def _differential_pressure(self, time: float, pressure: float) -> Iterable[Sample]:
        if self._airframe == "multirotor" or self._static_pa is None:
            return ()
        return ((time, "pitot", (pressure,)),) if self._pitot.is_pitot(self._static_pa, pressure) else ()

    def _airspeed(self, time: float, speed: float) -> Iterable[Sample]:
        return ((time, "airspeed", (speed,)),) if speed == speed and self._airframe != "multirotor" else ()

    def _esc(self, time: float, escs: Sequence[Any]) -> Iterable[Sample]:
        celsius = [float(getattr(esc, "temperature", 0)) for esc in escs]
        return self._escs.report(time, 0, [esc.rpm for esc in escs], [esc.current for esc in escs], celsius)

    def _outputs(self, time: float, channels: Sequence[int]) -> Iterable[Sample]:
        pulses = list(map(int, channels))
        samples = list(pulse_outputs(time, pulses)) if pulses else []
        if self._votes < _SURE_VOTES and self._airframe in ("unknown", "multirotor"):
            motors, votes = _motors_in_step(pulses)
            self._votes = self._votes + votes if motors >= 4 else 0
            if self._votes >= _SURE_VOTES:
                samples += self._learn(time, "multirotor") + motor_roles(time, motors)
        return samples

    def _vtol_state(self, time: float, state: int) -> Iterable[Sample]:
        return self._learn(time, "vtol") if state else ()

    def _target(self, time: float, p: float, q: float, r: float, *orientation: float) -> Iterable[Sample]:
        samples: list[Sample] = [(time, "rate_target", (p, -q, -r))]
        roll, pitch, yaw = rep103.angles(*orientation)
        if roll == roll:
            samples.append((time, "attitude_target", (roll, pitch)))
            if self._airframe == "multirotor":
                samples.append((time, "yaw_target", (yaw,)))
        return samples

    def _thrust(self, time: float, thrust: float) -> Iterable[Sample]:
        self._has_thrust |= abs(thrust) > 0  # some PX4 releases leave it 0 on a multirotor
        return ((time, "throttle", (abs(thrust),)),) if self._has_thrust else ()

    def _hud_throttle(self, time: float, throttle: float) -> Iterable[Sample]:
        return () if self._has_thrust else ((time, "throttle", (throttle,)),)

    def _keep_roll_target(self, time: float, degrees: float) -> Iterable[Sample]:
        self._roll_target = degrees * DEGREE
        return ()

    def _pitch_target(self, time: float, degrees: float) -> Iterable[Sample]:
        return (
            ()
            if self._roll_target is None
            else ((time, "attitude_target", (self._roll_target, degrees * DEGREE)),)
        )

    def _errors(self, time: float, height: float, airspeed_cm_s: float) -> Iterable[Sample]:
        # Only a plane has an airspeed to miss.
        learnt = self._learn(time, "plane") if airspeed_cm_s and self._airframe == "unknown" else []
        if self._airframe not in ("plane", "vtol"):
            return ()
        return *learnt, (time, "height_error", (height,)), (time, "airspeed_error", (airspeed_cm_s * 0.01,))


def _motors_in_step(pulses: list[int]) -> tuple[int, int]:
    """How many outputs act as a multirotor's, and how telling that is. A plane's stay about the middle."""
    first = pulses[0] if pulses else 0
    if 800 < first <= 1150:
        return len(list(itertools.takewhile(first.__eq__, pulses))), _SURE_VOTES
    side = 1 if first > 1500 else -1
    return len(list(itertools.takewhile(lambda us: 80 < (us - 1500) * side < 480, pulses))), 1


def _magnetic_field(time: float, x: float, y: float, z: float) -> Iterable[Sample]:
    unit = 1e-10 if abs(x) + abs(y) + abs(z) > 1 else 1.0  # as mavros converts RAW_IMU and SCALED_IMU
    return ((time, "mag", (x * unit, -y * unit, -z * unit)),)


def _raw_gps(time: float, fix: int, satellites: int, hdop: int, *place: float) -> Iterable[Sample]:
    quality = (time, "gps_quality", (float(fix), float(satellites % 255), hdop % _UNKNOWN * 0.01))
    return (
        (quality, (time, "gps", (place[0] * 1e-7, place[1] * 1e-7, place[2] * 1e-3)))
        if fix >= 3
        else (quality,)
    )


def _raw_gps_velocity(time: float, fix: int, speed: int, course: int) -> Iterable[Sample]:
    known = fix >= 3 and _UNKNOWN not in (speed, course)
    return ((time, "gps_velocity", north_east(speed * 0.01, course * 0.01)),) if known else ()


def _vibration(time: float, x: float, y: float, z: float) -> Iterable[Sample]:
    return ((time, "vibration", (abs(y), abs(x), abs(z))),)  # mavros turns it as if from north-east-down


def _landed_state(time: float, state: int) -> Iterable[Sample]:
    return ((time, "airborne", (float(state != _ON_GROUND),)),) if state else ()


def _status_text(time: float, severity: int, text: str) -> Iterable[Sample]:
    return ((time, AUTOPILOT_WARNING, (text,)),) if severity <= _WARNING else ()


def _utc(time: float, seconds: int, nanoseconds: int) -> Iterable[Sample]:
    return ((time, UTC, (seconds + nanoseconds * 1e-9,)),)
