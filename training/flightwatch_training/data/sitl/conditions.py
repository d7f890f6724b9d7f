"""The sensors' noise, the vibration and the weather. Stock SITL has next to none of them."""

import math
from dataclasses import dataclass
from random import Random
from typing import Literal

from flightwatch_training.data.sitl.frames import Snapshot
from flightwatch_training.data.sitl.vehicles import ENGINE_OUTPUT, HELI_ROTOR_RPM, Vehicle, drive_at

METRES_A_DEGREE = 111_319.5
_GPS_WANDER_S = 60.0
_ESC_TELEMETRY: tuple[Literal["none", "speed", "full"], ...] = ("none", "none", "none", "speed", "full")


@dataclass(frozen=True)
class Sensors:
    """They stay with the vehicle."""

    parameters: dict[str, float]
    accel_vibration: tuple[float, float]
    """For each IMU, at full drive, in m/s²."""
    gyro_vibration: tuple[float, float]
    """In degrees a second."""
    tones_hz: tuple[float, float, float]
    esc_telemetry: Literal["none", "speed", "full"]
    sends_second_imu: bool


@dataclass(frozen=True)
class Weather:
    wind_m_s: float
    wind_from_deg: float
    turbulence: float
    gps_wander_m: float


def draw_sensors(random: Random, vehicle: Vehicle) -> Sensors:
    uniform = random.uniform
    velocity_error = uniform(0.04, 0.15)
    parameters = {
        "SIM_MAG_RND": uniform(3, 12),
        "SIM_BARO_RND": uniform(0.1, 0.45),
        "SIM_BAR2_RND": uniform(0.1, 0.45),
        "SIM_GPS_NOISE": uniform(0.3, 1.5),
        "SIM_GPS_NUMSATS": random.randint(9, 24),
        "SIM_GPS_ACC": uniform(0.3, 1.2),
        "SIM_GPS_VERR_X": velocity_error,
        "SIM_GPS_VERR_Y": velocity_error,
        "SIM_GPS_VERR_Z": 1.5 * velocity_error,
        "SIM_ARSPD_RND": uniform(2, 6),
        "SIM_VIB_MOT_MAX": vehicle.vibration_hz,
        "INS_FAST_SAMPLE": 0,  # eight samples for each one would double the cost of a flight
    }
    for axis in "XYZ":
        parameters |= {f"SIM_ACC{imu}_BIAS_{axis}": uniform(-0.08, 0.08) for imu in (1, 2)}
        parameters |= {f"SIM_GYR{imu}_BIAS_{axis}": uniform(-0.002, 0.002) for imu in (1, 2)}
        # A compass is never calibrated exactly, and it feels the motors' current.
        calibration = uniform(-60, 60)
        parameters[f"SIM_MAG1_OFS_{axis}"] = calibration + uniform(-12, 12)
        parameters[f"COMPASS_OFS_{axis}"] = calibration
        parameters[f"SIM_MAG_MOT_{axis}"] = uniform(-0.4, 0.4)
    if vehicle.kind == "multirotor":
        airflow = random.choice([0.0, uniform(0, 0.25)])
        for side in ("FWD", "BAK", "RGT", "LFT"):
            parameters[f"SIM_BARO_WCF_{side}"] = parameters[f"SIM_BAR2_WCF_{side}"] = (
                -airflow * random.random()
            )
    accel, gyro = {
        "multirotor": (4 * 6 ** random.random(), uniform(5, 20)),
        "quadplane": (uniform(5, 16), uniform(6, 20)),
        "plane": (uniform(4, 14), uniform(4, 12)),
        "helicopter": (uniform(0.5, 1.2), uniform(1, 3)),
    }[vehicle.kind]
    x, y, z = (vehicle.vibration_hz * uniform(0.4, 0.6) for _ in range(3))
    return Sensors(
        parameters,
        (accel, accel * uniform(0.8, 1.2)),
        (gyro, gyro * uniform(0.8, 1.2)),
        (x, y, z),
        esc_telemetry="none" if vehicle.kind == "helicopter" else random.choice(_ESC_TELEMETRY),
        sends_second_imu=random.random() < 0.5,
    )


def draw_weather(random: Random, vehicle: Vehicle) -> Weather:
    has_wing = bool(vehicle.surfaces)
    wind_m_s = random.triangular(0, 10, 2)
    turbulence = random.uniform(0.02, 0.24) if has_wing else random.uniform(0.1, 0.3) + 0.08 * wind_m_s
    return Weather(wind_m_s, random.uniform(0, 360), turbulence, random.uniform(0.3, 0.8))


def tone_parameters(sensors: Sensors) -> dict[str, float]:
    """Fixed tones in place of each motor's own, since a stopped motor's would become a steady bias."""
    tones = {f"SIM_VIB_FREQ_{axis}": hz for axis, hz in zip("XYZ", sensors.tones_hz, strict=True)}
    return {"SIM_VIB_MOT_HMNC": 0, **tones}


class Surroundings:
    """What changes by itself during a flight, as the simulator's parameters."""

    def __init__(self, random: Random, vehicle: Vehicle, sensors: Sensors, weather: Weather) -> None:
        self._random, self._vehicle, self._sensors, self._weather = random, vehicle, sensors, weather
        self._gust: dict[str, float] = {}
        self._next_gust_s = self._next_wander_s = 0.0
        self._wander_m = [0.0, 0.0]

    def parameters(self, now: Snapshot, shaking: float, gps_error_m: tuple[float, float]) -> dict[str, float]:
        """`shaking` multiplies the vibration, and `gps_error_m` adds to the wander, north and east."""
        random, weather = self._random, self._weather
        if now.time_s >= self._next_gust_s:
            self._next_gust_s = now.time_s + random.uniform(3, 9)
            self._gust = {
                "SIM_WIND_SPD": max(0.0, weather.wind_m_s * random.gauss(1, 0.25)),
                "SIM_WIND_DIR": random.gauss(weather.wind_from_deg, 15) % 360,
            }
        if now.time_s >= self._next_wander_s:
            self._next_wander_s = now.time_s + 1
            step_m = weather.gps_wander_m * math.sqrt(2 / _GPS_WANDER_S)
            self._wander_m = [m * (1 - 1 / _GPS_WANDER_S) + random.gauss(0, step_m) for m in self._wander_m]
        north_m, east_m = (sum(parts) for parts in zip(self._wander_m, gps_error_m, strict=True))
        latitude = math.radians(now["SIM_STATE"].lat_int * 1e-7)
        # The stock amplitude is the same at any speed. A real one grows with its square.
        speed = round(self._motor_speed(now) * 20) / 20
        parameters = {
            **self._gust,
            "SIM_GPS_GLITCH_X": north_m / METRES_A_DEGREE,
            "SIM_GPS_GLITCH_Y": east_m / METRES_A_DEGREE / round(math.cos(latitude), 3),
        }
        for imu in (0, 1):
            parameters[f"SIM_ACC{imu + 1}_RND"] = shaking * self._sensors.accel_vibration[imu] * speed**2
            parameters[f"SIM_GYR{imu + 1}_RND"] = shaking * self._sensors.gyro_vibration[imu] * speed
        return parameters

    def _motor_speed(self, now: Snapshot) -> float:
        """As a share of the full speed."""
        vehicle, outputs = self._vehicle, now.outputs_us()
        if vehicle.kind == "helicopter":
            return float(max(0.0, now["RPM"].rpm1) / HELI_ROTOR_RPM)
        lift = outputs[vehicle.first_rotor_output - 1 :][: len(vehicle.rotors)]
        speeds = [sum(map(drive_at, lift)) / len(lift)] if lift else []
        return max([*speeds, drive_at(outputs[ENGINE_OUTPUT - 1])] if vehicle.surfaces else speeds)
