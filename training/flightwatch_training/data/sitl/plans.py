"""Everything about a flight that is drawn from its seed, before it is flown."""

from dataclasses import dataclass, replace
from random import Random

from flightwatch_training.data.sitl.conditions import Sensors, Weather, draw_sensors, draw_weather
from flightwatch_training.data.sitl.faults import Fault, FaultDraw
from flightwatch_training.data.sitl.missions import HOVER_MODES, Mission, draw_mission
from flightwatch_training.data.sitl.vehicles import (
    AIRFRAME_SHARES,
    Loading,
    Vehicle,
    draw_loading,
    draw_vehicle,
)

HEALTHY_SHARE = 0.4
HARD_LANDING_SHARE = 0.04
HARD_LANDING_M_S = (3.0, 6.0)

_FIRST_DAY_UTC = 1_735_722_000
_DAY_S = 86_400
# Latitude, longitude and height. The Earth's field differs in strength and dip among them.
_FIELDS = ((-35.36, 149.17, 584), (47.4, 8.55, 488), (37.4, -122.1, 10), (1.35, 103.8, 20), (60.2, 24.9, 30))


@dataclass(frozen=True)
class Release:
    """A payload that is let go in flight."""

    after_s: float
    weight_m_s2: float
    moment_rad_s2: tuple[float, float]
    """In roll and pitch, from hanging off centre."""


@dataclass(frozen=True)
class Plan:
    file: str
    group: str
    seed: str
    start_utc: int
    home: tuple[float, float, float]
    heading_deg: float
    vehicle: Vehicle
    sensors: Sensors
    loading: Loading
    weather: Weather
    mission: Mission
    wait_s: float
    """On the ground, recorded before arming."""
    release: Release | None = None
    fault: Fault | None = None
    fault_after_s: float = 0.0
    """Since take-off. A fault that needs a regime waits for it."""
    hard_landing_m_s: float | None = None


@dataclass(frozen=True)
class Series:
    """One vehicle over many flights. After its sound flights, one motor has lost some of its thrust."""

    seed: int
    airframe: str
    sound_flights: int = 0
    loss: float = 0.0
    loss_a_flight: float = 0.0


def plan_flight(seed: int) -> Plan:
    random = Random(f"flight {seed}")
    airframe = random.choices(list(AIRFRAME_SHARES), list(AIRFRAME_SHARES.values()))[0]
    vehicle = draw_vehicle(random, airframe)
    name = f"{airframe}/flight_{seed:04d}"
    start_utc = _FIRST_DAY_UTC + random.randrange(365 * _DAY_S)
    sensors, home = draw_sensors(random, vehicle), random.choice(_FIELDS)
    plan = _outing(random, name, name, start_utc, home, vehicle, sensors, random.uniform(60, 120))
    if vehicle.kind == "multirotor" and random.random() < 0.12:
        moment = (random.gauss(0, 1), random.gauss(0, 1))
        plan = replace(plan, release=Release(random.uniform(15, 55), random.uniform(0.5, 2), moment))
    chance = random.random()
    if chance < HEALTHY_SHARE:
        return plan
    if chance < HEALTHY_SHARE + HARD_LANDING_SHARE:
        return replace(plan, hard_landing_m_s=random.uniform(*HARD_LANDING_M_S))
    regimes = {"hover" if _hovers(vehicle, spell.mode) else "wing" for spell in plan.mission.spells}
    fault = FaultDraw(random, vehicle, plan.loading, sensors, plan.weather).any(regimes)
    latest_s = (
        plan.mission.spells[0].duration_s
        if fault.regime == "hover" and vehicle.surfaces
        else plan.mission.duration_s
    )
    return replace(plan, fault=fault, fault_after_s=random.uniform(2, 0.75 * latest_s))


def plan_series_flight(series: Series, number: int) -> Plan:
    """`number` counts from 1."""
    random = Random(f"series {series.seed}")
    vehicle = draw_vehicle(random, series.airframe)
    sensors, home = draw_sensors(random, vehicle), random.choice(_FIELDS)
    motor = random.randint(1, len(vehicle.rotors))
    group = f"{series.airframe}_{series.seed:04d}"
    random = Random(f"series {series.seed}, flight {number}")
    name, start_utc = f"{group}/flight_{number:03d}", _FIRST_DAY_UTC + number * _DAY_S
    plan = _outing(random, name, group, start_utc, home, vehicle, sensors, random.uniform(50, 80))
    weak_flights = number - series.sound_flights
    lost = series.loss + series.loss_a_flight * weak_flights
    if weak_flights <= 0 or not lost:
        return plan
    return replace(
        plan, fault=FaultDraw(random, vehicle, plan.loading, sensors, plan.weather).weak_motor(motor, lost)
    )


def _hovers(vehicle: Vehicle, mode: str) -> bool:
    return not vehicle.surfaces or mode in HOVER_MODES


def _outing(
    random: Random,
    name: str,
    group: str,
    start_utc: int,
    home: tuple[float, float, float],
    vehicle: Vehicle,
    sensors: Sensors,
    duration_s: float,
) -> Plan:
    weather = draw_weather(random, vehicle)
    # A wing needs longer to get anywhere.
    mission = draw_mission(random, vehicle, duration_s + 30 * bool(vehicle.surfaces), weather.wind_from_deg)
    return Plan(
        file=f"{name}.tlog",
        group=group,
        seed=name,
        start_utc=start_utc,
        home=home,
        heading_deg=weather.wind_from_deg if vehicle.surfaces else random.uniform(0, 360),
        vehicle=vehicle,
        sensors=sensors,
        loading=draw_loading(random, vehicle),
        weather=weather,
        mission=mission,
        wait_s=random.uniform(3, 7),
    )
