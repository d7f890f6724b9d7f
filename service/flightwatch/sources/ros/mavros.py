"""Which mavros topics give which samples."""

import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from flightwatch.sources.actuators import EscBank, pulse_outputs
from flightwatch.sources.autopilot import Autopilot
from flightwatch.sources.batteries import Batteries
from flightwatch.sources.complaints import SensorHealth
from flightwatch.sources.fastest import Fastest
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.quirks import PitotCheck
from flightwatch.sources.ros import rep103
from flightwatch.sources.ros.rep103 import quaternion, vector
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.setup import HOLDS_HEADING, WINGED
from flightwatch.sources.units import DEGREE, north_east, pascals
from flightwatch.telemetry.samples import MODE, UTC, Airframe, Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS

_ON_GROUND = 1
_SURE_VOTES = 30
_UNKNOWN = 0xFFFF
_MODES: dict[str, Airframe] = {
    **dict.fromkeys(("FBWA", "FBWB", "CRUISE", "TRAINING"), "plane"),
    **dict.fromkeys(("ALT_HOLD", "POSHOLD", "BRAKE", "DRIFT", "SPORT", "GUIDED_NOGPS"), "multirotor"),
}
_PX4_MODES = ("AUTO.", "POSCTL", "ALTCTL", "OFFBOARD", "STABILIZED", "RATTITUDE")
# The first that fits. mavros calls a helicopter "Normal helicopter with tail rotor".
_TYPE_WORDS: dict[str, Airframe] = {
    "tailsitter": "tailsitter", "two-rotor": "tailsitter", "quad-rotor vtol": "tailsitter", "vtol": "vtol",
    "fixed": "plane", "coaxial": "other", "helicopter": "helicopter", "rotor": "multirotor",
    "tricopter": "multirotor", "rover": "other", "boat": "other", "submarine": "other",
}  # fmt: skip
_FAMILIES = {**dict.fromkeys(WINGED, "Plane"), **dict.fromkeys(HOLDS_HEADING, "Copter")}
_SENSOR_KEYS = ("Sensor present", "Sensor enabled", "Sensor health")


class MavrosTopics:
    """One vehicle's rules, and what they must remember. Without /diagnostics, the airframe is inferred."""

    def __init__(self) -> None:
        self._autopilot = Autopilot()
        self._banks = OutputBanks(self._autopilot.px4)
        self._batteries, self._health = Batteries(), SensorHealth()
        self._targets, self._throttle = Fastest(), Fastest()
        self._pressure_unit = 1.0
        self._escs, self._pitot = EscBank(), PitotCheck()
        self._votes = 0
        self._has_thrust = False
        self._static_pa: float | None = None
        self._roll_target: float | None = None

    @property
    def _airframe(self) -> Airframe:
        return self._autopilot.setup.airframe

    def mend(self, samples: list[Sample]) -> list[Sample]:
        return self._autopilot.mend(samples)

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
            Rule("vibration", "vibration/raw/vibration", vector("vibration"), self._vibration),
            Rule("battery", "battery", "voltage current location", self._battery),
            Rule("battery", "battery", "voltage current", self._battery),
            Rule("battery2", "battery2", "voltage current", partial(self._battery, location="id1")),
            Rule("health", "sys_status", "sensors_present sensors_enabled sensors_health", self._health.bits),
            Rule("parameter", "param/param_value", "param_id value.integer value.real", self._parameter),
            Rule(
                "parameter", "param/event", "param_id value.integer_value value.double_value", self._parameter
            ),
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
            Rule("nav target", "nav_controller_output/output", "nav_roll nav_pitch", self._nav_target),
            # nav_info is from the fork of mavros that recorded the ALFA flights. It sends angles singly.
            Rule("roll target", "nav_info/roll", "commanded", self._keep_roll_target),
            Rule("nav target", "nav_info/pitch", "commanded", self._pitch_target),
            Rule("errors", "nav_controller_output/output", "alt_error aspd_error", self._errors),
            Rule("errors", "nav_info/errors", "alt_error aspd_error", self._errors),
            Rule("thrust", "setpoint_raw/target_attitude", "thrust", self._thrust),
            Rule("throttle", "vfr_hud", "throttle", self._hud_throttle),
            Rule("output", "rc/out", "channels", self._outputs),
            Rule("state", "state", "connected armed mode", self._state),
            Rule("airborne", "extended_state", "landed_state", _landed_state),
            Rule("vtol", "extended_state", "vtol_state", self._vtol_state),
            Rule("text", "statustext/recv", "severity text", self._autopilot.text),
            Rule("utc", "time_reference", "time_ref.sec|time_ref.secs time_ref.nanosec|time_ref.nsecs", _utc),
            Rule("airframe", "diagnostics", "status", self._diagnostics),
        ]

    def _guess(self, time: float, airframe: Airframe | None) -> list[Sample]:
        """A guess never overrules what is known."""
        return self._state_airframe(time, airframe) if airframe and self._airframe == "unknown" else []

    def _state_airframe(self, time: float, airframe: Airframe) -> list[Sample]:
        self._autopilot.ardupilot.family = _FAMILIES.get(airframe, "")
        return self._autopilot.setup.state(time, airframe)

    def _know_px4(self, time: float) -> list[Sample]:
        if self._autopilot.is_px4:
            return []
        self._autopilot.set_make(is_px4=True)
        self._autopilot.px4.stated = self._autopilot.ardupilot.stated
        return self._autopilot.px4.news(time)

    def _diagnostics(self, time: float, statuses: Sequence[Any]) -> Iterable[Sample]:
        said = {pair.key: pair.value.lower() for status in statuses for pair in status.values}
        samples = self._know_px4(time) if "px4" in said.get("Autopilot type", "") else []
        kind = said.get("Vehicle type", "")
        if airframe := next((airframe for word, airframe in _TYPE_WORDS.items() if word in kind), None):
            samples += self._state_airframe(time, airframe)
        if all(said.get(key, "").startswith("0x") for key in _SENSOR_KEYS):
            samples += self._health.bits(time, *(int(said[key], 16) for key in _SENSOR_KEYS))
        return samples

    def _state(self, time: float, connected: bool, armed: bool, mode: str) -> Iterable[Sample]:
        if not connected:
            return ()
        samples = self._know_px4(time) if mode.startswith(_PX4_MODES) else []
        if not self._autopilot.is_px4:
            samples += self._autopilot.ardupilot.mode(time, mode) + self._guess(time, _MODES.get(mode))
        return *samples, (time, "armed", (float(armed),)), (time, MODE, (mode.upper(),))

    def _parameter(self, time: float, name: str, whole: int, real: float) -> Iterable[Sample]:
        samples = self._know_px4(time) if self._autopilot.px4.uses(name) else []
        return samples + self._autopilot.parameter(time, name, whole or real)

    def _battery(self, time: float, volts: float, amperes: float, location: str = "") -> Iterable[Sample]:
        """All packs share the topic. One with no location is from SYS_STATUS."""
        volts, amperes = rep103.battery(volts, amperes)
        if amperes == -1 and self._autopilot.is_px4:  # its mark for "not measured"
            amperes = math.nan
        if not location:
            return self._batteries.summary(time, volts, amperes, is_emptiest=self._autopilot.is_px4)
        number = location.removeprefix("id")
        return self._batteries.pack(time, int(number) if number.isdigit() else location, volts, amperes)

    def _baro(self, time: float, pressure: float) -> Iterable[Sample]:
        if pressure > 0:
            self._pressure_unit = pascals(pressure)
        self._static_pa = pressure * self._pressure_unit
        return ((time, "baro", (self._static_pa,)),)

    def _differential_pressure(self, time: float, pressure: float) -> Iterable[Sample]:
        """It is in whatever unit the static pressure is: both come from one MAVLink message."""
        if self._airframe in HOLDS_HEADING or self._static_pa is None:
            return ()
        pressure *= self._pressure_unit
        return ((time, "pitot", (pressure,)),) if self._pitot.is_pitot(self._static_pa, pressure) else ()

    def _airspeed(self, time: float, speed: float) -> Iterable[Sample]:
        return (
            ((time, "airspeed", (speed,)),) if speed == speed and self._airframe not in HOLDS_HEADING else ()
        )

    def _vibration(self, time: float, x: float, y: float, z: float) -> Iterable[Sample]:
        """mavros turns it as if from north-east-down. PX4's first two are measures of the gyro."""
        return (
            (time, "vibration", (0.0, 0.0, abs(z)) if self._autopilot.is_px4 else (abs(y), abs(x), abs(z))),
        )

    def _esc(self, time: float, escs: Sequence[Any]) -> Iterable[Sample]:
        celsius = [float(getattr(esc, "temperature", 0)) for esc in escs]
        rpm, amperes = [esc.rpm for esc in escs], [esc.current for esc in escs]
        if self._autopilot.is_px4:
            return self._escs.report_all(time, self._banks.esc_outputs(), rpm, amperes, celsius)
        return self._escs.report(time, 0, rpm[:MAX_OUTPUTS], amperes[:MAX_OUTPUTS], celsius[:MAX_OUTPUTS])

    def _outputs(self, time: float, channels: Sequence[int]) -> Iterable[Sample]:
        pulses = list(map(int, channels))
        samples: list[Sample] = []
        if self._autopilot.is_px4:  # whose banks follow one another, each in its own unit
            for bank, start in enumerate(range(0, len(pulses), MAX_OUTPUTS)):
                samples = (
                    list(self._banks.outputs(time, bank, pulses[start : start + MAX_OUTPUTS])) or samples
                )
        elif pulses:
            samples += pulse_outputs(time, pulses)
        if self._airframe == "unknown":
            motors, votes = _motors_in_step(list(itertools.dropwhile(operator.not_, pulses)))
            self._votes = self._votes + votes if motors >= 4 else 0
            if self._votes >= _SURE_VOTES:
                samples += self._guess(time, "multirotor")
        return samples

    def _vtol_state(self, time: float, state: int) -> Iterable[Sample]:
        return self._autopilot.setup.vtol_state(time, state)

    def _target(self, time: float, p: float, q: float, r: float, *orientation: float) -> Iterable[Sample]:
        samples: list[Sample] = [(time, "rate_target", (p, -q, -r))]
        roll, pitch, yaw = rep103.angles(*orientation)
        if roll == roll and self._targets.takes(0, time):
            samples.append((time, "attitude_target", (roll, pitch)))
            if self._airframe in HOLDS_HEADING:
                samples.append((time, "yaw_target", (yaw,)))
        return samples

    def _thrust(self, time: float, thrust: float) -> Iterable[Sample]:
        self._has_thrust |= abs(thrust) > 0  # some PX4 releases leave it 0 on a multirotor
        is_used = self._has_thrust and self._throttle.takes(0, time)
        return ((time, "throttle", (abs(thrust),)),) if is_used else ()

    def _hud_throttle(self, time: float, throttle: float) -> Iterable[Sample]:
        return ((time, "throttle", (throttle,)),) if self._throttle.takes(1, time) else ()

    def _nav_target(self, time: float, roll: float, pitch: float) -> Iterable[Sample]:
        """A QuadPlane has only this one on the wing. PX4's is not what its attitude controller follows."""
        if self._autopilot.is_px4 or not self._targets.takes(1, time):
            return ()
        return ((time, "attitude_target", (roll * DEGREE, pitch * DEGREE)),)

    def _keep_roll_target(self, time: float, degrees: float) -> Iterable[Sample]:
        self._roll_target = degrees
        return ()

    def _pitch_target(self, time: float, degrees: float) -> Iterable[Sample]:
        return () if self._roll_target is None else self._nav_target(time, self._roll_target, degrees)

    def _errors(self, time: float, height: float, airspeed_cm_s: float) -> Iterable[Sample]:
        # Only a plane has an airspeed to miss.
        learnt = self._guess(time, "plane") if airspeed_cm_s else []
        if self._airframe not in WINGED or self._autopilot.is_px4:  # whose signs and units are others
            return learnt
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


def _landed_state(time: float, state: int) -> Iterable[Sample]:
    return ((time, "airborne", (float(state != _ON_GROUND),)),) if state else ()


def _utc(time: float, seconds: int, nanoseconds: int) -> Iterable[Sample]:
    return ((time, UTC, (seconds + nanoseconds * 1e-9,)),)
