"""How far a sensor or an actuator is from the simulator's truth, on average over some snapshots."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from flightwatch_training.data.sitl.conditions import METRES_A_DEGREE, Weather
from flightwatch_training.data.sitl.frames import Snapshot
from flightwatch_training.data.sitl.vehicles import (
    ENGINE_OUTPUT,
    ENGINE_RPM,
    GRAVITY,
    HELI_ROTOR_RPM,
    Rotor,
    thrust_at,
)

Snapshots = Sequence[Snapshot]
SPARE_OUTPUT = 16
"""Carries the autopilot's command to a surface whose own output is made to disobey it."""

_SCALE_HEIGHT_M = 8434
_SEA_LEVEL_HPA = 1013.25


def thrust_lost(snapshots: Snapshots, rotors: Sequence[Rotor], first_output: int, motor: int) -> float:
    """The share of a motor's commanded thrust that must be missing, for the moments to balance."""
    outputs = [now.outputs_us()[first_output - 1 :] for now in snapshots]
    thrusts = [
        -rotor.thrust[2] * fmean(thrust_at(row[i]) for row in outputs) for i, rotor in enumerate(rotors)
    ]
    own = rotors[motor - 1]
    moment = sum(
        thrust * (rotor.forward_m * own.forward_m + rotor.right_m * own.right_m)
        for thrust, rotor in zip(thrusts, rotors, strict=True)
    )
    return moment / (own.forward_m**2 + own.right_m**2) / max(thrusts[motor - 1], 1e-3)


def engine_speed_lost(snapshots: Snapshots) -> float:
    commanded = fmean(now.outputs_us()[ENGINE_OUTPUT - 1] / 1000 - 1 for now in snapshots) * ENGINE_RPM
    return 1 - fmean(now["RPM"].rpm1 for now in snapshots) / commanded if commanded else 0.0


def rotor_speed_lost(snapshots: Snapshots) -> float:
    return 1 - fmean(now["RPM"].rpm1 for now in snapshots) / HELI_ROTOR_RPM


def surface_error_us(snapshots: Snapshots, output: int) -> float:
    rows = [now.outputs_us() for now in snapshots]
    return math.sqrt(fmean((row[output - 1] - row[SPARE_OUTPUT - 1]) ** 2 for row in rows))


def imu_difference(snapshots: Snapshots, field: str) -> float:
    """The first IMU or compass less the second: in rad/s, m/s² or mG."""
    scale = {"gyro": 1e-3, "acc": GRAVITY * 1e-3, "mag": 1.0}[field[1:]]
    return scale * fmean(
        getattr(now["RAW_IMU"], field) - getattr(now["SCALED_IMU2"], field) for now in snapshots
    )


def share_repeated(snapshots: Snapshots, message: str, fields: Sequence[str]) -> float:
    messages = [now[message] for now in snapshots]
    return fmean(all(getattr(a, name) == getattr(b, name) for name in fields) for a, b in pairwise(messages))


def baro_error_m(snapshots: Snapshots) -> float:
    return fmean(
        44330.8 * (1 - (now["SCALED_PRESSURE"].press_abs / _SEA_LEVEL_HPA) ** 0.190263) - now["SIM_STATE"].alt
        for now in snapshots
    )


def gps_error_m(snapshots: Snapshots, bearing: float) -> float:
    """Along a bearing in radians. The receiver's lag averages out as the vehicle turns."""
    errors = []
    for now in snapshots:
        gps, truth = now["GPS_RAW_INT"], now["SIM_STATE"]
        east = (gps.lon - truth.lon_int) * math.cos(math.radians(truth.lat_int * 1e-7))
        errors.append((gps.lat - truth.lat_int) * math.cos(bearing) + east * math.sin(bearing))
    return fmean(errors) * 1e-7 * METRES_A_DEGREE


def share_without_gps(snapshots: Snapshots) -> float:
    receivers = [now["GPS_RAW_INT"] for now in snapshots]
    return fmean(gps.fix_type < 3 or gps.h_acc > 10_000 for gps in receivers)


def airspeed_lost(snapshots: Snapshots, weather: Weather) -> float:
    """The share by which the pitot reads low, taking the wind at its mean."""
    bearing, shares = math.radians(weather.wind_from_deg), []
    for now in snapshots:
        truth = now["SIM_STATE"]
        north, east = (
            truth.vn + weather.wind_m_s * math.cos(bearing),
            truth.ve + weather.wind_m_s * math.sin(bearing),
        )
        true_m_s = math.hypot(north, east, truth.vd) * math.exp(-truth.alt / _SCALE_HEIGHT_M / 2)
        shares.append(1 - now["VFR_HUD"].airspeed / max(true_m_s, 5))
    return fmean(shares)


def vibration_db(snapshots: Snapshots) -> float:
    return 20 * math.log10(fmean(now["VIBRATION"].vibration_z for now in snapshots))
