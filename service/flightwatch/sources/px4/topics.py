"""Which uORB topics give which samples, from PX4 1.9 on."""

import math
from collections.abc import Iterable, Mapping
from functools import partial

from flightwatch.sources.actuators import EscBank, motor_roles
from flightwatch.sources.airframes import MOTOR_COUNTS, airframe_of
from flightwatch.sources.px4.facts import NAVIGATION_STATES, SURFACES, motor_role
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.rules import Rule, scaled
from flightwatch.sources.units import GAUSS, ZERO_CELSIUS, euler
from flightwatch.telemetry.samples import AIRFRAME, MODE, OUTPUT_ROLE, UTC, Airframe, Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS, UNUSED_OUTPUT

_ARMED = 2
_GPS = "fix_type satellites_used hdop time_utc_usec vel_n_m_s vel_e_m_s"
_SELECTION_TOPICS = ("sensor_selection", "estimator_selector_status", "estimator_status")
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")


def _array(name: str, length: int = 3) -> str:
    return " ".join(f"{name}[{index}]" for index in range(length))


def _escs(count: int) -> str:
    fields = ("esc_rpm", "esc_current", "esc_temperature")
    return " ".join(f"esc[{index}].{field}" for index in range(count) for field in fields)


class Px4Topics:
    """One vehicle's rules, and what they must remember."""

    def __init__(self, parameters: Mapping[str, float]) -> None:
        self._parameters = parameters
        self._type: int | None = None
        self._airframe: Airframe = "unknown"
        self._banks = OutputBanks()
        self._esc_bank = EscBank()
        self._motor_count = 0
        self._servos: tuple[float, ...] = ()
        self._primary_imu: int | None = None
        self._second_imu: int | None = None

    def rules(self) -> list[Rule]:
        imu = f"{_array('gyro_rad')} {_array('accelerometer_m_s2')}"
        deltas = f"{_array('delta_angle')} {_array('delta_velocity')} delta_angle_dt delta_velocity_dt"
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
            Rule("battery", "battery_status", "voltage_v current_a", _battery),
            *(Rule("esc", "esc_status", f"esc_count {_escs(count)}", self._esc) for count in (12, 8)),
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
            Rule("airborne", "vehicle_land_detected", "landed", _airborne),
        ]

    def vehicle_type(self, time: float, mav_type: int) -> list[Sample]:
        is_news, self._type, self._airframe = mav_type != self._type, mav_type, airframe_of(mav_type)
        usual = motor_roles(time, MOTOR_COUNTS.get(mav_type, 0)) if is_news else []
        return [(time, AIRFRAME, (self._airframe,)), *usual]

    def _status(self, time: float, state: int, arming: int, mav_type: int) -> Iterable[Sample]:
        return (
            *self.vehicle_type(time, mav_type if self._type is None else self._type),
            (time, MODE, (NAVIGATION_STATES.get(state, f"MODE {state}"),)),
            (time, "armed", (float(arming == _ARMED),)),
        )

    def _selection(self, time: float, device: int) -> Iterable[Sample]:
        self._primary_imu = device
        return ()

    def _other_imu(self, time: float, device: int, *fields: float) -> Iterable[Sample]:
        if self._primary_imu in (None, device) or self._second_imu not in (None, device):
            return ()
        self._second_imu = device
        gx, gy, gz, ax, ay, az, gyro_us, accel_us = fields
        if not (gyro_us and accel_us):
            return ()
        g, a = 1e6 / gyro_us, 1e6 / accel_us
        return (time, "accel2", (ax * a, ay * a, az * a)), (time, "gyro2", (gx * g, gy * g, gz * g))

    def _esc(self, time: float, count: int, *fields: float) -> Iterable[Sample]:
        fields = fields[: 3 * int(count)]
        celsius = [t - ZERO_CELSIUS if t > 230 else t for t in fields[2::3]]  # DroneCAN's came in kelvin
        return self._esc_bank.report(time, 0, fields[0::3], fields[1::3], celsius)

    def _angle_targets(self, time: float, roll: float, pitch: float, yaw: float) -> Iterable[Sample]:
        if self._airframe == "multirotor":
            return (time, "attitude_target", (roll, pitch)), (time, "yaw_target", (yaw,))
        return ((time, "attitude_target", (roll, pitch)),)

    def _quaternion_target(self, time: float, *quaternion: float) -> Iterable[Sample]:
        return self._angle_targets(time, *euler(*quaternion)) if any(quaternion) else ()

    def _keep_servos(self, time: float, *controls: float) -> Iterable[Sample]:
        self._servos = tuple([(c + 1) / 2 if c == c else UNUSED_OUTPUT for c in controls])
        return ()

    def _motors(self, time: float, *controls: float) -> Iterable[Sample]:
        """The allocator's own order, whatever the wiring and the protocol: the motors, then the servos."""
        samples: list[Sample] = []
        if not self._motor_count:
            running = sum(map(math.isfinite, controls))  # a stopped motor is NaN
            declared = self._parameters.get("CA_ROTOR_COUNT", 0)
            self._motor_count = int(declared) if 0 < declared <= len(controls) else running
            if not self._motor_count:
                return ()
            samples += self._allocated_roles(time)
        motors = [c if c == c else 0.0 for c in controls[: self._motor_count]]
        samples.append((time, "output", (*motors, *self._servos)[:MAX_OUTPUTS]))
        return samples

    def _allocated_roles(self, time: float) -> list[Sample]:
        roles = [motor_role(number + 1, self._airframe == "plane") for number in range(self._motor_count)]
        if self._airframe != "multirotor":
            kinds = (self._parameters.get(f"CA_SV_CS{index}_TYPE", 0) for index in range(8))
            roles += [SURFACES.get(kind, "") for kind in kinds]  # type: ignore[call-overload]
        return [(time, OUTPUT_ROLE, row) for row in enumerate(roles[:MAX_OUTPUTS], 1) if row[1]]

    def _bank(self, bank: int, time: float, count: int, *values: float) -> Iterable[Sample]:
        return () if self._motor_count else self._banks.outputs(time, bank, values[: int(count)])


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


def _battery(time: float, volts: float, amperes: float) -> Iterable[Sample]:
    if not volts > 0:
        return ()
    if amperes == -1:  # not measured
        return ((time, "voltage", (volts,)),)
    return (time, "voltage", (volts,)), (time, "current", (amperes,))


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
