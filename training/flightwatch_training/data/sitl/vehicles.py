"""Random vehicles, within what the stock simulator's models can be told."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from flightwatch_training.data.sitl.simulator import FRAME_FILE

Kind = Literal["multirotor", "plane", "quadplane", "helicopter"]
Firmware = Literal["copter", "plane", "heli"]

GRAVITY = 9.80665
ENGINE_OUTPUT = 3
ENGINE_RPM = 7000
HELI_ROTOR_RPM = 1500
THRUST_EXPO = 0.65
SPIN_MAX = 0.95
# Under the autopilot's 0.15, so that the motors idle as real ones do. The model's stop at this drive.
SPIN_MIN = 0.05


@dataclass(frozen=True)
class Layout:
    model: str
    frame_class: int
    frame_type: int
    bearings_deg: tuple[int, ...]
    """Of each motor from the nose, as the simulator's model has them."""


_QUAD_X = Layout("x", 1, 1, (45, -135, -45, 135))
_LAYOUTS = {
    "quad": (
        _QUAD_X,
        _QUAD_X,
        Layout("+", 1, 0, (90, -90, 0, 180)),
        Layout("bfx", 1, 12, (135, 45, -135, -45)),
        Layout("cwx", 1, 14, (45, 135, -135, -45)),
    ),
    "hexa": (
        Layout("hexax", 2, 1, (90, -90, -30, 150, 30, -150)),
        Layout("hexa", 2, 0, (0, 180, -120, 60, -60, 120)),
    ),
    "octa": (Layout("octa", 3, 0, (0, 180, 45, 135, -45, -135, -90, 90)),),
    "octaquad": (Layout("octa-quad", 4, 1, (45, -45, -135, 135, -45, 45, 135, -135)),),
}
MULTIROTORS = tuple(_LAYOUTS)
AIRFRAME_SHARES = {"quad": 32, "hexa": 11, "octa": 6, "octaquad": 6, "plane": 23, "quadplane": 16, "heli": 6}


@dataclass(frozen=True)
class Rotor:
    forward_m: float
    right_m: float
    thrust: tuple[float, float, float]
    """Its direction, with a length of 1 for a nominal propeller."""


@dataclass(frozen=True)
class Loading:
    """What changes from one flight of a vehicle to the next."""

    payload: float = 0.0
    """As a share of the empty mass."""
    centre: tuple[float, float] = (0.0, 0.0)
    """The centre of gravity, forward and right, as a share of the arm's length."""
    volts_a_cell: float = 4.2


@dataclass(frozen=True)
class Vehicle:
    airframe: str
    kind: Kind
    firmware: Firmware
    model: str
    default_files: tuple[str, ...]
    """Within ArduPilot's Tools/autotest."""
    parameters: dict[str, float]
    vibration_hz: float
    """The motors' speed at full drive."""
    rotors: tuple[Rotor, ...] = ()
    first_rotor_output: int = 1
    mass_kg: float = 3.0
    arm_m: float = 0.35
    hover_thrust: float = 0.39
    cells: int = 3
    watts_a_kg: float = 118.0
    endurance_s: float = 900.0
    sag: float = 0.04
    """The share of the battery's voltage that is lost in a hover."""
    surfaces: dict[str, int] = field(default_factory=dict)
    """The output of each."""
    has_pitot: bool = False

    @property
    def hover_amps(self) -> float:
        return self.watts_a_kg * self.mass_kg / (4.2 * self.cells)

    def rotors_with(self, loading: Loading) -> list[Rotor]:
        """Placed about the centre of gravity."""
        forward_m, right_m = (share * self.arm_m for share in loading.centre)
        return [
            Rotor(each.forward_m - forward_m, each.right_m - right_m, each.thrust) for each in self.rotors
        ]

    def frame_model(self, loading: Loading, thrust_lost: dict[int, float]) -> dict[str, object]:
        """The simulator sizes the motors by the mass, so a payload must be told as a heavier hover."""
        heavier = 1 + loading.payload
        volts, amps = 4.2 * self.cells, self.hover_amps
        inertia = self.mass_kg * self.arm_m**2 / 16
        model: dict[str, object] = {
            "mass": self.mass_kg * heavier,
            "diagonal_size": self.arm_m,
            "moment_inertia": [inertia, inertia, 2 * inertia],
            "hoverThrOut": self.hover_thrust * heavier,
            "refAngle": math.degrees(math.atan(1 / heavier)),
            "refSpd": 18.0,
            "refVoltage": volts,
            "refCurrent": amps * heavier**1.5,
            "maxVoltage": volts,
            "refBatRes": self.sag * volts / amps,
            "battCapacityAh": amps * self.endurance_s / 3600,
            "disc_area": 0.385 * self.mass_kg / 3,
            "propExpo": THRUST_EXPO,
            "spin_min": SPIN_MIN,
            "spin_max": SPIN_MAX,
            "num_motors": len(self.rotors),
        }
        for number, rotor in enumerate(self.rotors_with(loading), 1):
            left = 1 - thrust_lost.get(number, 0.0)
            model[f"motor{number}_position"] = [rotor.forward_m, rotor.right_m, 0.0]
            model[f"motor{number}_vector"] = [left * part for part in rotor.thrust]
        return model


def drive_at(pwm_us: float) -> float:
    return min(1.0, max(0.0, (pwm_us / 1000 - 1 - SPIN_MIN) / (SPIN_MAX - SPIN_MIN)))


def thrust_at(pwm_us: float) -> float:
    """As a share of a motor's full thrust."""
    drive = drive_at(pwm_us)
    return (1 - THRUST_EXPO) * drive + THRUST_EXPO * drive**2


def pwm_for(thrust: float) -> float:
    linear = 1 - THRUST_EXPO
    drive = (math.sqrt(linear**2 + 4 * THRUST_EXPO * thrust) - linear) / (2 * THRUST_EXPO)
    return 1000 * (1 + SPIN_MIN + drive * (SPIN_MAX - SPIN_MIN))


def draw_vehicle(random: Random, airframe: str) -> Vehicle:
    if airframe in _LAYOUTS:
        return _multirotor(random, airframe)
    return {"plane": _plane, "quadplane": _quadplane, "heli": _helicopter}[airframe](random)


def draw_loading(random: Random, vehicle: Vehicle) -> Loading:
    volts_a_cell = random.uniform(4.0, 4.2)
    if not vehicle.rotors:
        return Loading(volts_a_cell=volts_a_cell)
    payload = random.choice([0.0, random.uniform(0, 0.25 if vehicle.kind == "multirotor" else 0.08)])
    return Loading(payload, (random.gauss(0, 0.03), random.gauss(0, 0.015)), volts_a_cell)


def _rotors(random: Random, layout: Layout, arm_m: float) -> tuple[Rotor, ...]:
    """No two propellers are alike, and no arm is quite straight."""
    mismatch, twist = random.uniform(0.005, 0.03), random.uniform(0, 0.002)
    rotors = []
    for bearing in map(math.radians, layout.bearings_deg):
        lean = random.gauss(0, twist)
        thrust = (
            -lean * math.sin(bearing),
            lean * math.cos(bearing),
            random.uniform(-mismatch, mismatch) - 1,
        )
        rotors.append(Rotor(arm_m * math.cos(bearing), arm_m * math.sin(bearing), thrust))
    return tuple(rotors)


def _multirotor(random: Random, airframe: str) -> Vehicle:
    layout = random.choice(_LAYOUTS[airframe])
    mass_kg = len(layout.bearings_deg) * 0.3 * 5 ** random.random()
    arm_m = 0.35 * (mass_kg / 3) ** 0.4 * random.uniform(0.85, 1.2)
    hover_thrust, cells = random.uniform(0.22, 0.42), 4 if mass_kg < 3 else 6 if mass_kg < 7 else 10
    # The stock gains suit the stock frame. A tuner would scale them so, and not exactly.
    gain = arm_m / 0.35 * hover_thrust / 0.39 * random.uniform(0.8, 1.15)
    parameters = {
        "FRAME_CLASS": layout.frame_class,
        "FRAME_TYPE": layout.frame_type,
        "MOT_THST_HOVER": hover_thrust,
        "MOT_BAT_VOLT_MAX": 4.2 * cells,
        "MOT_BAT_VOLT_MIN": 3.3 * cells,
        "ANGLE_MAX": random.choice([2500, 3000, 3000, 4000]),
        "ATC_INPUT_TC": random.uniform(0.1, 0.3),
        "PSC_ACCZ_P": hover_thrust,
        "PSC_ACCZ_I": 2 * hover_thrust,
        "ATC_RAT_YAW_P": 0.3 * gain,
        "ATC_RAT_YAW_I": 0.03 * gain,
    }
    for axis in ("RLL", "PIT"):
        for term, stock in (("P", 0.135), ("I", 0.135), ("D", 0.0036)):
            parameters[f"ATC_RAT_{axis}_{term}"] = stock * gain
    return Vehicle(
        airframe,
        "multirotor",
        "copter",
        f"{layout.model}:{FRAME_FILE}",
        ("default_params/copter.parm",),
        parameters,
        vibration_hz=random.uniform(150, 260),
        rotors=_rotors(random, layout, arm_m),
        mass_kg=mass_kg,
        arm_m=arm_m,
        hover_thrust=hover_thrust,
        cells=cells,
        watts_a_kg=random.uniform(110, 160),
        endurance_s=random.uniform(700, 1800),
        sag=random.uniform(0.02, 0.06),
    )


def _plane(random: Random) -> Vehicle:
    model, files, surfaces = random.choices(
        [
            ("plane", (), {"aileron": 1, "elevator": 2, "rudder": 4}),
            ("plane-elevon", ("default_params/plane-elevons.parm",), {"elevon 1": 1, "elevon 2": 2}),
            ("plane-vtail", ("default_params/plane-vtail.parm",), {"aileron": 1, "v-tail 1": 2}),
        ],
        [4, 1, 1],
    )[0]
    has_pitot = random.random() < 0.8
    parameters = {
        "SCHED_LOOP_RATE": 100,
        "AIRSPEED_CRUISE": random.uniform(18, 24),
        "ROLL_LIMIT_DEG": random.uniform(35, 60),
        "NAVL1_PERIOD": random.uniform(14, 20),
        "SIM_SERVO_SPEED": random.uniform(0.08, 0.16),
        **({} if has_pitot else {"ARSPD_TYPE": 0, "ARSPD_USE": 0}),
    }
    files = ("models/plane.parm", *files)
    return Vehicle(
        "plane", "plane", "plane", model, files, parameters, 117, surfaces=surfaces, has_pitot=has_pitot
    )


def _quadplane(random: Random) -> Vehicle:
    parameters = {
        "BATT_MONITOR": 4,
        "AIRSPEED_CRUISE": random.uniform(22, 26),
        "ROLL_LIMIT_DEG": random.uniform(35, 55),
        "Q_M_BAT_VOLT_MAX": 16.8,
        "Q_M_BAT_VOLT_MIN": 13.2,
    }
    return Vehicle(
        "quadplane",
        "quadplane",
        "plane",
        f"quadplane:{FRAME_FILE}",
        ("default_params/quadplane.parm",),
        parameters,
        vibration_hz=random.uniform(150, 260),
        rotors=_rotors(random, _QUAD_X, 0.35),
        first_rotor_output=5,
        mass_kg=random.uniform(2.6, 3.2),
        hover_thrust=random.uniform(0.26, 0.34),
        cells=4,
        endurance_s=random.uniform(1200, 2000),
        sag=random.uniform(0.02, 0.04),
        surfaces={"aileron": 1, "elevator": 2, "rudder": 4},
        has_pitot=True,
    )


def _helicopter(random: Random) -> Vehicle:
    files = ("default_params/copter-heli.parm",)
    return Vehicle(
        "heli", "helicopter", "heli", "heli", files, {"ATC_INPUT_TC": random.uniform(0.15, 0.3)}, 25
    )
