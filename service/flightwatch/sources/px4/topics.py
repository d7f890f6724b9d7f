"""Which uORB topics give which samples, from PX4 1.9 on."""

import math
from collections.abc import Iterable, Mapping
from functools import partial

from flightwatch.sources.actuators import EscBank
from flightwatch.sources.batteries import pack_samples
from flightwatch.sources.complaints import SensorHealth, failsafe, innovation
from flightwatch.sources.px4.facts import NAVIGATION_STATES
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.px4.setup import FIRST_MOTOR, MOST_MOTORS, Px4Setup
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.setup import HOLDS_HEADING, VTOLS, airframe_of
from flightwatch.sources.units import GAUSS, ZERO_CELSIUS, euler
from flightwatch.sources.vtol import VtolSamples
from flightwatch.telemetry.samples import IMU_CHANGE, MODE, REGIME, UTC, Sample
from flightwatch.telemetry.streams import BATTERIES, MAX_OUTPUTS, UNUSED_OUTPUT

_ARMED = 2
_GPS = "fix_type satellites_used hdop time_utc_usec vel_n_m_s vel_e_m_s"
_SELECTION_TOPICS = ("sensor_selection", "estimator_selector_status", "estimator_status")
_RATIOS = "vel_test_ratio pos_test_ratio hgt_test_ratio hdg_test_ratio|mag_test_ratio tas_test_ratio"
_SENSOR_BITS = " ".join(f"onboard_control_sensors_{bits}" for bits in ("present", "enabled", "health"))
_MOST_ESTIMATORS = 9
_BANK_WAIT = 20
"""Records of `actuator_outputs` after which `actuator_motors`, which says more, is taken to be absent."""
_FAILSAFE_CAUSES = {
    "fd_critical_failure": "attitude or altitude beyond its limit",
    "fd_motor_failure": "motor failure",
    "vtol_fixed_wing_system_failure": "quad-chute",
    "battery_warning": "battery low",
    "battery_unhealthy": "battery unhealthy",
    "local_position_invalid": "no position",
    "manual_control_signal_lost": "no manual control",
    "gcs_connection_lost": "no ground station",
}
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")


def _array(name: str, length: int = 3) -> str:
    return " ".join(f"{name}[{index}]" for index in range(length))


def _escs(count: int, *more: str) -> str:
    fields = ("esc_rpm", "esc_current", "esc_temperature", *more)
    return " ".join(f"esc[{index}].{field}" for index in range(count) for field in fields)


class Px4Topics:
    """One vehicle's rules, and what they must remember."""

    def __init__(self, parameters: Mapping[str, float] | None = None) -> None:
        self._setup = Px4Setup()
        self._setup.order = None
        for name, value in (parameters or {}).items():
            self._setup.keep(name, value)
        self._type: int | None = None
        self._banks = OutputBanks(self._setup)
        self._bank_records = 0
        self._esc_bank, self._health, self._vtol = EscBank(), SensorHealth(), VtolSamples()
        self._servos: tuple[float, ...] = ()
        self._primary_imu: int | None = None
        self._second_imu: int | None = None
        self._estimator = 0
        self._hover_type = 1
        self._in_failsafe = False
        self._causes: list[str] = []

    def mend(self, samples: list[Sample]) -> list[Sample]:
        return self._vtol.mend(samples, is_px4=True) if self._setup.airframe in VTOLS else samples

    def rules(self) -> list[Rule]:
        imu = f"{_array('gyro_rad')} {_array('accelerometer_m_s2')}"
        deltas = f"{_array('delta_angle')} {_array('delta_velocity')} delta_angle_dt delta_velocity_dt"
        imu_health = " ".join(
            _array(f"{sensor}_{what}") for what in ("device_ids", "healthy") for sensor in ("accel", "gyro")
        )
        return [
            Rule("imu", "sensor_combined", imu, _imu),
            *(Rule("selection", topic, "accel_device_id", self._selection) for topic in _SELECTION_TOPICS),
            Rule("imu2", "vehicle_imu", f"accel_device_id {deltas}", self._other_imu, instance=None),
            Rule("mag", "vehicle_magnetometer", _array("magnetometer_ga"), scaled("mag", *[GAUSS] * 3)),
            Rule("baro", "vehicle_air_data", "baro_pressure_pa", scaled("baro")),
            Rule("airspeed", "airspeed_validated", "indicated_airspeed_m_s", _airspeed),
            Rule("airspeed", "airspeed", "indicated_airspeed_m_s", _airspeed),
            Rule(
                "pitot",
                "differential_pressure",
                "differential_pressure_pa|differential_pressure_raw_pa",
                scaled("pitot"),
            ),
            *(
                Rule("gps", topic, f"{_GPS} {place}", partial(_gps, *factors))
                for topic in _GPS_TOPICS
                for place, factors in (
                    ("latitude_deg longitude_deg altitude_msl_m", (1, 1)),
                    ("lat lon alt", (1e-7, 1e-3)),
                )
            ),
            Rule("vibration", "vehicle_imu_status", _array("var_accel"), _vibration),
            *(
                Rule(
                    f"battery {pack}", "battery_status", "voltage_v current_a", partial(_battery, pack), pack
                )
                for pack in range(len(BATTERIES))
            ),
            *(
                Rule(
                    "esc", "esc_status", f"esc_count {_escs(count, *more)}", partial(self._esc, 3 + len(more))
                )
                for more in (["actuator_function"], [])
                for count in (12, 8)
            ),
            Rule("estimator", "estimator_selector_status", "primary_instance", self._keep_estimator),
            *(
                Rule(f"innovation {n}", "estimator_status", _RATIOS, partial(self._innovation, n), n)
                for n in range(_MOST_ESTIMATORS)
            ),
            Rule("attitude", "vehicle_attitude", _array("q", 4), _attitude),
            Rule("rate", "vehicle_angular_velocity", _array("xyz"), scaled("rate")),
            Rule("rate", "vehicle_attitude", "rollspeed pitchspeed yawspeed", scaled("rate")),
            Rule("rate", "vehicle_odometry", _array("angular_velocity"), _odometry_rate),
            Rule("motion", "vehicle_local_position", "x y z vx vy vz xy_valid z_valid v_xy_valid", _motion),
            Rule(
                "attitude_target",
                "vehicle_attitude_setpoint",
                "roll_body pitch_body yaw_body",
                self._angle_targets,
            ),
            Rule("attitude_target", "vehicle_attitude_setpoint", _array("q_d", 4), self._quaternion_target),
            Rule(
                "rate_target",
                "vehicle_rates_setpoint",
                "roll pitch yaw thrust_body[0] thrust_body[2]",
                _rate_targets,
            ),
            Rule(
                "airspeed_error",
                "tecs_status",
                "true_airspeed_sp|airspeed_sp true_airspeed_filtered|airspeed_filtered",
                partial(_error, "airspeed_error"),
            ),
            Rule(
                "height_error",
                "tecs_status",
                "altitude_sp altitude_filtered",
                partial(_error, "height_error"),
            ),
            *(Rule("output", "actuator_motors", _array("control", count), self._motors) for count in (12, 8)),
            Rule("servos", "actuator_servos", _array("control", 8), self._keep_servos),
            *(
                Rule(
                    f"bank {bank}",
                    "actuator_outputs",
                    f"noutputs {_array('output', 16)}",
                    partial(self._bank, bank),
                    bank,
                )
                for bank in range(4)
            ),
            Rule("status", "vehicle_status", "nav_state arming_state system_type", self._status),
            Rule("regime", "vtol_vehicle_status", "vehicle_vtol_state", self._setup.vtol_state),
            Rule("regime", "vehicle_status", "in_transition_mode is_rotary_wing", self._regime),
            Rule("regime", "vehicle_status", "in_transition_mode vehicle_type", self._regime_by_type),
            Rule("causes", "failsafe_flags", " ".join(_FAILSAFE_CAUSES), self._keep_causes),
            Rule("failsafe", "vehicle_status", "failsafe nav_state", self._failsafe),
            Rule("health", "vehicle_status", _SENSOR_BITS, self._health.bits),
            Rule("health", "sensors_status_imu", imu_health, self._imu_health),
            Rule("compass health", "estimator_status_flags", "cs_mag_fault", self._compass_health),
            Rule("airborne", "vehicle_land_detected", "landed", _airborne),
        ]

    def vehicle_type(self, time: float, mav_type: int) -> list[Sample]:
        self._type = mav_type
        return self._setup.state(time, airframe_of(mav_type))

    def _status(self, time: float, state: int, arming: int, mav_type: int) -> Iterable[Sample]:
        return (
            *self.vehicle_type(time, mav_type if self._type is None else self._type),
            (time, MODE, (NAVIGATION_STATES.get(state, f"MODE {state}"),)),
            (time, "armed", (float(arming == _ARMED),)),
        )

    def _regime(self, time: float, in_transition: int, hovers: int) -> Iterable[Sample]:
        regime = "transition" if in_transition else "hover" if hovers else "wing"
        return ((time, REGIME, (regime,)),) if self._setup.airframe in VTOLS else ()

    def _regime_by_type(self, time: float, in_transition: int, vehicle_type: int) -> Iterable[Sample]:
        """Rotary wing is 1 and fixed wing 2, but for some builds of 2025, which count from 0."""
        if vehicle_type == 0 and self._setup.airframe in VTOLS:
            self._hover_type = 0
        return self._regime(time, in_transition, vehicle_type <= self._hover_type)

    def _keep_causes(self, time: float, *flags: int) -> Iterable[Sample]:
        self._causes = [cause for cause, flag in zip(_FAILSAFE_CAUSES.values(), flags, strict=True) if flag]
        return ()

    def _failsafe(self, time: float, is_active: int, state: int) -> Iterable[Sample]:
        was_active, self._in_failsafe = self._in_failsafe, bool(is_active)
        if was_active or not is_active:
            return ()
        flags = f" ({', '.join(self._causes)})" if self._causes else ""
        return failsafe(time, f"Failsafe in {NAVIGATION_STATES.get(state, f'mode {state}')}{flags}")

    def _imu_health(self, time: float, *fields: int) -> Iterable[Sample]:
        fitted = (healthy for device, healthy in zip(fields[:6], fields[6:], strict=True) if device)
        return self._health.flags("imu", time, *fitted)

    def _compass_health(self, time: float, has_failed: int) -> Iterable[Sample]:
        return self._health.flags("compass", time, not has_failed)

    def _keep_estimator(self, time: float, instance: int) -> Iterable[Sample]:
        self._estimator = instance
        return ()

    def _innovation(self, instance: int, time: float, *ratios: float) -> Iterable[Sample]:
        return innovation(time, *ratios) if instance == self._estimator else ()

    def _selection(self, time: float, device: int) -> Iterable[Sample]:
        previous, self._primary_imu = self._primary_imu, device or self._primary_imu
        if not (previous and device) or device == previous:
            return ()
        if device == self._second_imu:
            self._second_imu = previous
        return ((time, IMU_CHANGE, (f"IMU {previous} changed to IMU {device}",)),)

    def _other_imu(self, time: float, device: int, *fields: float) -> Iterable[Sample]:
        if self._primary_imu in (None, device) or self._second_imu not in (None, device):
            return ()
        self._second_imu = device
        gx, gy, gz, ax, ay, az, gyro_us, accel_us = fields
        if not (gyro_us and accel_us):
            return ()
        g, a = 1e6 / gyro_us, 1e6 / accel_us
        return (time, "accel2", (ax * a, ay * a, az * a)), (time, "gyro2", (gx * g, gy * g, gz * g))

    def _esc(self, width: int, time: float, count: int, *fields: float) -> Iterable[Sample]:
        if not 0 < count <= MOST_MOTORS:
            return ()
        fields = fields[: width * int(count)]
        celsius = [t - ZERO_CELSIUS if t > 230 else t for t in fields[2::width]]  # DroneCAN's came in kelvin
        outputs = self._banks.esc_outputs()
        if width > 3 and self._setup.order == "allocator":
            motors = fields[3::width]
            if all(FIRST_MOTOR <= motor < FIRST_MOTOR + MOST_MOTORS for motor in motors):
                outputs = [int(motor) - FIRST_MOTOR + 1 for motor in motors]
        return self._esc_bank.report_all(time, outputs, fields[0::width], fields[1::width], celsius)

    def _angle_targets(self, time: float, roll: float, pitch: float, yaw: float) -> Iterable[Sample]:
        if self._setup.airframe in HOLDS_HEADING:
            return (time, "attitude_target", (roll, pitch)), (time, "yaw_target", (yaw,))
        return ((time, "attitude_target", (roll, pitch)),)

    def _quaternion_target(self, time: float, *quaternion: float) -> Iterable[Sample]:
        return self._angle_targets(time, *euler(*quaternion)) if any(quaternion) else ()

    def _keep_servos(self, time: float, *controls: float) -> Iterable[Sample]:
        self._servos = tuple([(c + 1) / 2 if c == c else UNUSED_OUTPUT for c in controls])
        return ()

    def _motors(self, time: float, *controls: float) -> Iterable[Sample]:
        """The allocator's own order, whatever the wiring and the protocol: the motors, then the servos."""
        setup, samples = self._setup, []
        if not setup.motor_count or any(map(math.isfinite, controls[setup.motor_count :])):
            running = [
                n for n, control in enumerate(controls, 1) if control == control
            ]  # a stopped one is NaN
            setup.motor_count = max([setup.count("CA_ROTOR_COUNT", len(controls)), *running])
            if not setup.motor_count:
                return ()
            setup.order = "allocator"
            samples = setup.news(time)
        motors = [c if c == c else 0.0 for c in controls[: setup.motor_count]]
        samples.append((time, "output", (*motors, *self._servos)[:MAX_OUTPUTS]))
        return samples

    def _bank(self, bank: int, time: float, count: int, *values: float) -> Iterable[Sample]:
        setup = self._setup
        if setup.order == "allocator" or not 0 < count <= MAX_OUTPUTS:
            return ()
        samples = self._banks.outputs(time, bank, values[: int(count)])
        if setup.order == "banks":
            return samples
        self._bank_records += 1
        if self._bank_records < _BANK_WAIT and "CA_AIRFRAME" in setup.parameters:
            return ()
        setup.order = "banks"
        return *setup.news(time), *samples


def _imu(time: float, gx: float, gy: float, gz: float, ax: float, ay: float, az: float) -> Iterable[Sample]:
    return (time, "accel", (ax, ay, az)), (time, "gyro", (gx, gy, gz))


def _airspeed(time: float, speed: float) -> Iterable[Sample]:
    return ((time, "airspeed", (speed,)),) if speed == speed else ()  # NaN with no sensor


def _gps(degree: float, metre: float, time: float, *fields: float) -> Iterable[Sample]:
    fix, satellites, hdop, utc_us, north, east, latitude, longitude, altitude = fields
    samples: list[Sample] = [(time, "gps_quality", (float(fix), float(satellites), hdop))]
    if fix >= 3:
        samples += (
            (time, "gps", (latitude * degree, longitude * degree, altitude * metre)),
            (time, "gps_velocity", (north, east)),
        )
        if utc_us:
            samples.append((time, UTC, (utc_us * 1e-6,)))
    return samples


def _vibration(time: float, *variances: float) -> Iterable[Sample]:
    return ((time, "vibration", tuple([abs(variance) ** 0.5 for variance in variances])),)


def _battery(pack: int, time: float, volts: float, amperes: float) -> Iterable[Sample]:
    return pack_samples(time, pack, volts, math.nan if amperes == -1 else amperes) if volts > 0 else ()


def _attitude(time: float, w: float, x: float, y: float, z: float) -> Iterable[Sample]:
    return ((time, "attitude", euler(w, x, y, z)),)


def _odometry_rate(time: float, *rates: float) -> Iterable[Sample]:
    return () if math.isnan(rates[0]) else ((time, "rate", rates),)


def _motion(time: float, *fields: float) -> Iterable[Sample]:
    north, east, down, v_north, v_east, v_down, has_position, has_height, has_velocity = fields
    samples: list[Sample] = []
    if has_height:
        samples.append((time, "height", (-down,)))
    if has_velocity:
        samples.append((time, "velocity", (v_north, v_east, v_down)))
    if has_position:
        samples.append((time, "position", (north, east)))
    return samples


def _rate_targets(time: float, p: float, q: float, r: float, forward: float, down: float) -> Iterable[Sample]:
    return (time, "rate_target", (p, q, r)), (time, "throttle", (forward if forward > -down else -down,))


def _error(stream: str, time: float, wanted: float, achieved: float) -> Iterable[Sample]:
    return ((time, stream, (wanted - achieved,)),)


def _airborne(time: float, landed: int) -> Iterable[Sample]:
    return ((time, "airborne", (float(not landed),)),)
