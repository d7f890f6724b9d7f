"""The faults: how each is made in stock SITL, how large it may be, and what shows that it took hold.

Each range begins where a pilot would barely notice, and was fixed before any detector saw a flight.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Literal

from flightwatch_training.data.sitl import truth
from flightwatch_training.data.sitl.conditions import Sensors, Weather, tone_parameters
from flightwatch_training.data.sitl.frames import Snapshot
from flightwatch_training.data.sitl.vehicles import Loading, Vehicle, pwm_for

THRUST_LOST = (0.2, 0.9)
THRUST_LOST_FROM_TAKE_OFF = (0.2, 0.4)
ENGINE_POWER_LOST = (0.3, 0.9)
SURFACE_JAM_US = (40.0, 250.0)
GYRO_BIAS_RAD_S = (0.03, 0.5)
ACCEL_BIAS_M_S2 = (0.7, 5.0)
COMPASS_OFFSET_MG = (100.0, 600.0)
BARO_STEP_M = (5.0, 40.0)
BARO_DRIFT_M_S = (0.3, 2.0)
GPS_STEP_M = (10.0, 120.0)
GPS_WALK_M = (25.0, 150.0)
AIRSPEED_LOST = (0.2, 0.7)
VIBRATION_FACTOR = (2.5, 10.0)
RAMP_S = (5.0, 60.0)
RAMP_SHARE = 0.3
"""Of the faults that can ramp."""

_PITOT_RATIO = 1.99
_STALLED_MOTOR_US = 1200


@dataclass(frozen=True)
class Injection:
    parameters: dict[str, float] = field(default_factory=dict)
    shaking: float = 1.0
    gps_error_m: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Fault:
    name: str
    subsystem: str
    part: str
    magnitude: str
    inject: Callable[[float, Snapshot], Injection] | None
    """From its strength, 0 to 1, and the moment of its onset. None if it is built into the vehicle."""
    measure: Callable[[Sequence[Snapshot]], float]
    measured: str
    """What `measure` gives, for the label."""
    expected: float
    """By how much `measure` changes at full strength."""
    ramp_s: float = 0.0
    regime: Literal["hover", "wing", "any"] = "any"
    """In which a QuadPlane must be, for it to matter."""
    thrust_lost: dict[int, float] = field(default_factory=dict)
    """By motor, from take-off and at an unchanged speed, as with a damaged propeller."""
    jammed_output: int | None = None

    def strength(self, elapsed_s: float) -> float:
        return min(1.0, elapsed_s / self.ramp_s) if self.ramp_s else 1.0


class FaultDraw:
    """Draws a fault that this vehicle can have."""

    def __init__(
        self, random: Random, vehicle: Vehicle, loading: Loading, sensors: Sensors, weather: Weather
    ) -> None:
        self._random, self._vehicle, self._loading = random, vehicle, loading
        self._sensors, self._weather = sensors, weather

    def any(self, regimes: set[str]) -> Fault:
        vehicle = self._vehicle
        has_rotors, has_wing = bool(vehicle.rotors), bool(vehicle.surfaces)
        weights: dict[Callable[[], Fault], float] = {
            self._motor: 8 * has_rotors,
            self._weak_motor: 1 * (vehicle.kind == "multirotor"),
            self._engine: 4 * has_wing,
            self._rotor_drive: 5 * (vehicle.kind == "helicopter"),
            self._surface: 4 * has_wing,
            self._gyro_bias: 2,
            self._accel_bias: 1.5,
            self._stuck_imu: 1,
            self._compass_offset: 2,
            self._silent_compass: 0.5,
            self._baro_step: 1,
            self._baro_drift: 1,
            self._frozen_baro: 0.5,
            self._gps_offset: 2,
            self._gps_outage: 0.7,
            self._blocked_pitot: 2 * vehicle.has_pitot,
            self._stuck_pitot: 1 * vehicle.has_pitot,
            self._vibration: 1.5,
        }
        while True:
            fault = self._random.choices(list(weights), list(weights.values()))[0]()
            if fault.regime in {"any", *regimes}:
                return fault

    def weak_motor(self, motor: int, lost: float) -> Fault:
        return Fault(
            "motor_weak_from_takeoff",
            "propulsion",
            f"motor {motor}",
            f"thrust x{1 - lost:.3g}",
            None,
            self._thrust_lost(motor),
            "share of thrust lost",
            lost,
            thrust_lost={motor: lost},
        )

    def _size(self, bounds: tuple[float, float]) -> float:
        """Even in its logarithm, so that small faults are as common as large ones."""
        return float(f"{bounds[0] * (bounds[1] / bounds[0]) ** self._random.random():.2g}")

    def _signed(self, bounds: tuple[float, float]) -> float:
        return self._random.choice([-1, 1]) * self._size(bounds)

    def _ramp_s(self) -> float:
        return round(self._size(RAMP_S)) if self._random.random() < RAMP_SHARE else 0

    def _thrust_lost(self, motor: int) -> Callable[[Sequence[Snapshot]], float]:
        rotors = self._vehicle.rotors_with(self._loading)
        return partial(
            truth.thrust_lost, rotors=rotors, first_output=self._vehicle.first_rotor_output, motor=motor
        )

    def _weak_motor(self) -> Fault:
        return self.weak_motor(
            self._random.randint(1, len(self._vehicle.rotors)), self._size(THRUST_LOST_FROM_TAKE_OFF)
        )

    def _motor(self) -> Fault:
        """In flight, stock SITL can only scale the pulse. The scale is set for the thrust in a hover."""
        vehicle = self._vehicle
        motor = self._random.randint(1, len(vehicle.rotors))
        is_dead = self._random.random() < 0.2
        lost, ramp_s = (1.0, 0.0) if is_dead else (self._size(THRUST_LOST), self._ramp_s())
        hover = vehicle.hover_thrust * (1 + self._loading.payload) * (1.5 if vehicle.surfaces else 1)

        def inject(strength: float, _: Snapshot) -> Injection:
            pwm_us = 1000 if is_dead else pwm_for(hover * (1 - lost * strength))
            scale = (pwm_us - 1000) / (pwm_for(hover) - 1000)
            tones = tone_parameters(self._sensors) if pwm_us < _STALLED_MOTOR_US else {}
            output = vehicle.first_rotor_output + motor - 1
            return Injection({**tones, "SIM_ENGINE_FAIL": output - 1, "SIM_ENGINE_MUL": scale})

        name = "motor_dead" if is_dead else "motor_ramp" if ramp_s else "motor_thrust_loss"
        measure, magnitude = self._thrust_lost(motor), f"thrust x{1 - lost:.2g}"
        return Fault(
            name,
            "propulsion",
            f"motor {motor}",
            magnitude,
            inject,
            measure,
            "share of thrust lost",
            lost,
            ramp_s,
            "hover",
        )

    def _engine(self) -> Fault:
        lost, ramp_s = (
            (1.0, 0.0) if self._random.random() < 0.4 else (self._size(ENGINE_POWER_LOST), self._ramp_s())
        )
        return Fault(
            "engine_thrust_loss",
            "propulsion",
            "engine",
            f"throttle x{1 - lost:.2g}",
            lambda strength, _: Injection({"SIM_ENGINE_FAIL": 2, "SIM_ENGINE_MUL": 1 - lost * strength}),
            truth.engine_speed_lost,
            "share of speed lost",
            lost,
            ramp_s,
            "wing",
        )

    def _rotor_drive(self) -> Fault:
        """The model's rotor is either governed or not driven at all."""
        return Fault(
            "engine_thrust_loss",
            "propulsion",
            "main rotor drive",
            "throttle x0",
            lambda *_: Injection({"SIM_ENGINE_FAIL": 7, "SIM_ENGINE_MUL": 0}),
            truth.rotor_speed_lost,
            "share of speed lost",
            0.2,
        )

    def _surface(self) -> Fault:
        """The output's travel is closed up. The recording shows the spare output's command in its place."""
        part, output = self._random.choice(list(self._vehicle.surfaces.items()))
        # A rudder barely moves in these models, so one that jams where it is changes nothing.
        offset_us = self._signed(SURFACE_JAM_US) if part == "rudder" or self._random.random() < 0.5 else 0

        def inject(_: float, onset: Snapshot) -> Injection:
            pwm_us = min(1900, max(1100, onset.outputs_us()[output - 1] + offset_us))
            ends = {"MIN": pwm_us - 1, "TRIM": pwm_us, "MAX": pwm_us + 1}
            return Injection({f"SERVO{output}_{name}": value for name, value in ends.items()})

        return Fault(
            "servo_stuck",
            "control",
            part,
            f"{offset_us:+g} us from where it was" if offset_us else "in place",
            inject,
            partial(truth.surface_error_us, output=output),
            "us from its command",
            SURFACE_JAM_US[0],
            regime="wing",
            jammed_output=output,
        )

    def _offset(
        self, name: str, subsystem: str, parameter: str, field: str, size: float, unit: str, sign: int = 1
    ) -> Fault:
        """Adds to one axis of the first sensor."""
        axis = self._random.choice("xyz")
        parameter = f"{parameter}_{axis.upper()}"
        healthy = self._sensors.parameters[parameter]
        return Fault(
            name,
            subsystem,
            f"{name.partition('_')[0]} 1 {axis}",
            f"{size:g} {unit}",
            lambda strength, _: Injection({parameter: healthy + sign * size * strength}),
            partial(truth.imu_difference, field=axis + field),
            f"{unit} from the second sensor",
            size,
            self._ramp_s(),
        )

    def _gyro_bias(self) -> Fault:
        return self._offset(
            "gyro_bias", "imu", "SIM_GYR1_BIAS", "gyro", self._signed(GYRO_BIAS_RAD_S), "rad/s"
        )

    def _accel_bias(self) -> Fault:
        return self._offset(
            "accel_bias", "imu", "SIM_ACC1_BIAS", "acc", self._signed(ACCEL_BIAS_M_S2), "m/s2"
        )

    def _compass_offset(self) -> Fault:
        return self._offset(
            "mag_offset", "compass", "SIM_MAG1_OFS", "mag", self._signed(COMPASS_OFFSET_MG), "mG", -1
        )

    def _stuck_imu(self) -> Fault:
        sensor, parameter, field = self._random.choice([("gyro", "GYR", "gyro"), ("accel", "ACC", "acc")])
        fields = [axis + field for axis in "xyz"]
        return _frozen(
            f"{sensor}_stuck", "imu", f"{sensor} 1 xyz", f"SIM_{parameter}_FAIL_MSK", "RAW_IMU", fields
        )

    def _silent_compass(self) -> Fault:
        return _frozen(
            "mag_no_data", "compass", "mag 1 xyz", "SIM_MAG1_FAIL", "RAW_IMU", ["xmag", "ymag", "zmag"]
        )

    def _frozen_baro(self) -> Fault:
        return _frozen(
            "baro_freeze", "barometer", "baro 1", "SIM_BARO_FREEZE", "SCALED_PRESSURE", ["press_abs"]
        )

    def _baro_step(self) -> Fault:
        size = self._signed(BARO_STEP_M)
        return _baro_offset("baro_glitch", f"{size:g} m", size, 0)

    def _baro_drift(self) -> Fault:
        rate, ramp_s = self._signed(BARO_DRIFT_M_S), 40
        return _baro_offset("baro_drift", f"{rate:g} m/s", rate * ramp_s, ramp_s)

    def _gps_offset(self) -> Fault:
        ramp_s, bearing = self._ramp_s(), self._random.uniform(0, math.tau)
        size = self._size(GPS_WALK_M if ramp_s else GPS_STEP_M)
        north_m, east_m = size * math.cos(bearing), size * math.sin(bearing)
        return Fault(
            "gps_walk" if ramp_s else "gps_glitch",
            "gps",
            "gps 1 position",
            f"{size:g} m",
            lambda strength, _: Injection(gps_error_m=(north_m * strength, east_m * strength)),
            partial(truth.gps_error_m, bearing=bearing),
            "m from the true position",
            size,
            ramp_s,
        )

    def _gps_outage(self) -> Fault:
        name, parameter = self._random.choice(
            [("gps_lost", "SIM_GPS_DISABLE"), ("gps_jammed", "SIM_GPS_JAM")]
        )
        return Fault(
            name,
            "gps",
            "gps 1",
            "",
            lambda *_: Injection({parameter: 1}),
            truth.share_without_gps,
            "share of the time with no usable fix",
            1,
        )

    def _blocked_pitot(self) -> Fault:
        lost = self._size(AIRSPEED_LOST)
        return Fault(
            "airspeed_scale",
            "airspeed",
            "pitot",
            f"reads x{1 - lost:.2g}",
            lambda strength, _: Injection({"SIM_ARSPD_RATIO": _PITOT_RATIO / (1 - lost * strength) ** 2}),
            partial(truth.airspeed_lost, weather=self._weather),
            "share of the true airspeed missing",
            lost,
            self._ramp_s(),
            "wing",
        )

    def _stuck_pitot(self) -> Fault:
        return Fault(
            "airspeed_stuck",
            "airspeed",
            "pitot",
            "",
            lambda _, onset: Injection({"SIM_ARSPD_FAIL": onset["VFR_HUD"].airspeed}),
            partial(truth.share_repeated, message="SCALED_PRESSURE", fields=["press_diff"]),
            "share of samples repeated",
            1,
            regime="wing",
        )

    def _vibration(self) -> Fault:
        factor = self._size(VIBRATION_FACTOR)
        return Fault(
            "vibration",
            "airframe",
            "airframe (both IMUs)",
            f"amplitude x{factor:g}",
            lambda strength, _: Injection(shaking=factor**strength),
            truth.vibration_db,
            "dB of vibration",
            20 * math.log10(factor),
            self._ramp_s(),
        )


def _frozen(
    name: str, subsystem: str, part: str, parameter: str, message: str, fields: Sequence[str]
) -> Fault:
    measure = partial(truth.share_repeated, message=message, fields=fields)
    return Fault(
        name,
        subsystem,
        part,
        "",
        lambda *_: Injection({parameter: 1}),
        measure,
        "share of samples repeated",
        1,
    )


def _baro_offset(name: str, magnitude: str, size_m: float, ramp_s: float) -> Fault:
    return Fault(
        name,
        "barometer",
        "baro 1",
        magnitude,
        lambda strength, _: Injection({"SIM_BARO_GLITCH": size_m * strength}),
        truth.baro_error_m,
        "m from the true height",
        size_m,
        ramp_s,
    )
