"""What a flight sets out to do: a random mission, and spells of hand flying that interrupt it."""

import math
from dataclasses import dataclass
from random import Random

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch_training.data.sitl.vehicles import Vehicle

HOVER_MODES = ("QLOITER", "QHOVER")


@dataclass(frozen=True)
class Item:
    command: int
    values: tuple[float, ...] = ()
    place: tuple[float, float] | None = None
    """Metres north and east of home. None is where the vehicle is."""
    height_m: float = 0.0


@dataclass(frozen=True)
class Spell:
    mode: str
    duration_s: float


@dataclass(frozen=True)
class Mission:
    items: tuple[Item, ...]
    """Numbered from 1: the take-off, legs that repeat for ever, and the landing."""
    landing_item: int
    spells: tuple[Spell, ...]
    """From arming until the landing begins."""
    height_m: float
    boldness: float
    """The share of the sticks' travel that the pilot uses."""
    parameters: dict[str, float]

    @property
    def duration_s(self) -> float:
        return sum(spell.duration_s for spell in self.spells)


def draw_mission(random: Random, vehicle: Vehicle, duration_s: float, into_wind_deg: float) -> Mission:
    if vehicle.kind == "plane":
        return _plane(random, duration_s, into_wind_deg)
    if vehicle.kind == "quadplane":
        return _quadplane(random, duration_s)
    return _copter(random, vehicle, duration_s)


def _towards(bearing_deg: float, distance_m: float) -> tuple[float, float]:
    return distance_m * math.cos(math.radians(bearing_deg)), distance_m * math.sin(math.radians(bearing_deg))


def _repeat(items: list[Item]) -> list[Item]:
    return [*items, Item(mavlink.MAV_CMD_DO_JUMP, (2, -1))]


def _copter(random: Random, vehicle: Vehicle, duration_s: float) -> Mission:
    uniform = random.uniform
    height_m, reach_m = 3 * 12 ** random.random(), uniform(15, 120)
    items = [Item(mavlink.MAV_CMD_NAV_TAKEOFF, height_m=height_m)]
    for _ in range(8):
        items.append(Item(mavlink.MAV_CMD_DO_CHANGE_SPEED, (1, uniform(2, 14), -1)))
        command = random.choice([mavlink.MAV_CMD_NAV_WAYPOINT] * 3 + [mavlink.MAV_CMD_NAV_SPLINE_WAYPOINT])
        place = _towards(uniform(0, 360), reach_m * uniform(0.2, 1))
        hold_s = random.choice([0, 0, random.randint(1, 10)])
        items.append(Item(command, (hold_s,), place, height_m * uniform(0.7, 1.4)))
        if random.random() < 0.3:
            items.append(Item(mavlink.MAV_CMD_CONDITION_YAW, (uniform(0, 360), uniform(20, 90))))
    items = [*_repeat(items), Item(mavlink.MAV_CMD_NAV_LAND)]
    assisted = ["LOITER", "ALT_HOLD", "POSHOLD"]
    by_hand = assisted + ["STABILIZE"] * (vehicle.kind == "multirotor")
    modes = random.choice(
        [
            ["AUTO"],
            ["AUTO", random.choice(by_hand), "AUTO"],
            [random.choice(assisted), random.choice(by_hand)],
        ]
    )
    parameters = {
        "AUTO_OPTIONS": 3,  # take off without the throttle stick
        "DISARM_DELAY": 0,
        "WPNAV_ACCEL": uniform(150, 400),
        "WPNAV_SPEED_UP": uniform(150, 400),
        "WPNAV_SPEED_DN": uniform(120, 250),
        "PILOT_SPEED_UP": uniform(200, 400),
        "PILOT_SPEED_DN": uniform(150, 250),
        "LAND_SPEED": uniform(40, 90),
        "LAND_ALT_LOW": uniform(400, 800),
    }
    spells = tuple(Spell(mode, duration_s / len(modes)) for mode in modes)
    return Mission(tuple(items), len(items), spells, height_m, uniform(0.25, 1), parameters)


def _wing_legs(random: Random, height_m: float) -> list[Item]:
    items, bearing_deg = [], random.uniform(0, 360)
    for _ in range(6):
        bearing_deg += random.choice([-1, 1]) * random.uniform(70, 180)
        place, leg_height_m = (
            _towards(bearing_deg, random.uniform(200, 450)),
            height_m * random.uniform(0.8, 1.3),
        )
        if random.random() < 0.2:
            radius_m = random.choice([-1, 1]) * random.uniform(70, 130)
            items.append(Item(mavlink.MAV_CMD_NAV_LOITER_TURNS, (1, 0, radius_m), place, leg_height_m))
        else:
            items.append(Item(mavlink.MAV_CMD_NAV_WAYPOINT, (), place, leg_height_m))
    return items


def _plane(random: Random, duration_s: float, into_wind_deg: float) -> Mission:
    height_m = random.uniform(55, 100)
    items = [Item(mavlink.MAV_CMD_NAV_TAKEOFF, (random.uniform(10, 18),), height_m=30)]
    for leg in _wing_legs(random, height_m):
        items += [Item(mavlink.MAV_CMD_DO_CHANGE_SPEED, (0, random.uniform(17, 27), -1)), leg]
    items = _repeat(items)
    landing = [
        Item(mavlink.MAV_CMD_DO_CHANGE_SPEED, (0, 18, -1)),
        Item(mavlink.MAV_CMD_NAV_WAYPOINT, (), _towards(into_wind_deg + 160, 400), 45),
        Item(mavlink.MAV_CMD_NAV_WAYPOINT, (), _towards(into_wind_deg + 180, 220), 35),
        Item(mavlink.MAV_CMD_NAV_LAND, (), _towards(into_wind_deg, 180)),
    ]
    spells = random.choice(
        [
            (Spell("AUTO", duration_s),),
            (Spell("AUTO", 0.35 * duration_s), Spell(random.choice(["FBWA", "CRUISE"]), 0.65 * duration_s)),
        ]
    )
    parameters = {"LAND_DISARMDELAY": 3.0}
    return Mission((*items, *landing), len(items) + 1, spells, height_m, random.uniform(0.3, 1), parameters)


def _quadplane(random: Random, duration_s: float) -> Mission:
    height_m = random.uniform(35, 55)
    items = _repeat([Item(mavlink.MAV_CMD_NAV_VTOL_TAKEOFF, height_m=30), *_wing_legs(random, height_m)])
    items.append(Item(mavlink.MAV_CMD_NAV_VTOL_LAND, place=(0.0, 0.0)))
    hover = random.choice(HOVER_MODES)
    spells = random.choice(
        [
            (Spell("AUTO", duration_s),),
            (Spell("AUTO", 0.55 * duration_s), Spell("CRUISE", 0.45 * duration_s)),
            (Spell(hover, 0.4 * duration_s), Spell("AUTO", 0.6 * duration_s)),
            (Spell(hover, duration_s),),
        ]
    )
    parameters = {"Q_LAND_FINAL_SPD": random.uniform(0.4, 0.8), "Q_PILOT_SPD_DN": 1.5}
    return Mission(tuple(items), len(items), spells, height_m, random.uniform(0.3, 0.9), parameters)
