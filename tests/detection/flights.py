"""Made-up flights of every airframe. Each sensor is worked out from one path, so they all agree.

A flight is `fly(vehicle, *edits, **path)`. The path says how the vehicle really moved, and every sensor feels
that. An edit changes only what a stream reads.
"""

import math
from functools import lru_cache

import numpy as np

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.telemetry.samples import AIRFRAME, REGIME
from tests.detection import simulation
from tests.detection.simulation import FIELD, NO_NETWORKS, TAKE_OFF_S, G

ONSET_S = 30.0
"""By now every vehicle is settled in its flight."""
CRUISE = 18.0
METRES_A_DEGREE = 111_320.0
_RATE_HZ = 20
_TRANSITION_S = 11.0
_AIRFRAMES = {
    "copter": "multirotor",
    "helicopter": "helicopter",
    "plane": "plane",
    "vtol": "vtol",
    "hovering vtol": "vtol",
    "tailsitter": "tailsitter",  # its IMU's x runs along the nose
    "upright tailsitter": "tailsitter",  # its IMU is level in a hover
}
VEHICLES = tuple(_AIRFRAMES)


def rise(size, start_s=ONSET_S, over_s=1.0):
    """A smooth step, as a function of time."""
    return lambda time: size * (1 - np.cos(math.pi * np.clip((time - start_s) / over_s, 0, 1))) / 2


def pulse(size, length_s, start_s=ONSET_S, over_s=1.0):
    return lambda time: rise(size, start_s, over_s)(time) - rise(size, start_s + length_s, over_s)(time)


def spoilt(stream, change, start_s=ONSET_S, end_s=math.inf):
    return lambda samples: simulation.spoil(samples, stream, change, start_s, end_s)


def plus(*sizes):
    return lambda values, _: tuple(map(sum, zip(values, (*sizes, *[0] * 16), strict=False)))


def times(*factors):
    return lambda values, _: tuple(map(math.prod, zip(values, (*factors, *[1] * 16), strict=False)))


def growing(change, over_s):
    """The same change, built up evenly."""
    return lambda values, seconds: tuple(
        old + (new - old) * min(seconds / over_s, 1)
        for old, new in zip(values, change(values, seconds), strict=True)
    )


def reads(*values):
    return lambda *_: values


def lost(*_):
    return None


def frozen(stream, start_s=ONSET_S, end_s=math.inf, axes=(0, 1, 2)):
    return lambda samples: simulation.spoil(samples, stream, simulation.freeze(*axes), start_s, end_s)


def without(*streams):
    return lambda samples: [sample for sample in samples if sample[1] not in streams]


def gap(start_s, end_s):
    return lambda samples: [sample for sample in samples if not start_s <= sample[0] < end_s]


def slowed(stream, rate_hz, start_s=0.0):
    every = round(_RATE_HZ / rate_hz)
    return lambda samples: [
        (time, name, values)
        for time, name, values in samples
        if name != stream or time < start_s or round(time * _RATE_HZ) % every == 0
    ]


def told(name, *values):
    return lambda samples: [(samples[0][0], name, values), *samples]


def fly(vehicle, *edits, **path):
    samples = _flight(vehicle, **path)
    for edit in edits:
        samples = edit(samples)
    return samples


def replayed(samples, config=None):
    """By the rules alone."""
    return simulation.run(samples, config, NO_NETWORKS)


def alarms(samples, config=None):
    return simulation.alarms(samples, config, NO_NETWORKS)


def new_engine(config=None):
    return Engine(NO_NETWORKS, config or Config(), "test", "run")


def _nothing(time):
    return 0 * time


def _about(axis, angles):
    first, second = (axis + 1) % 3, (axis + 2) % 3
    turn = np.tile(np.eye(3), (len(angles), 1, 1))
    turn[:, first, first] = turn[:, second, second] = np.cos(angles)
    turn[:, second, first], turn[:, first, second] = np.sin(angles), -np.sin(angles)
    return turn


def _angles(rotation):
    down = rotation[:, 2]
    return np.c_[
        np.arctan2(down[:, 1], down[:, 2]),
        -np.arcsin(np.clip(down[:, 0], -1, 1)),
        np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0]),
    ]


def _slope(values):
    return np.gradient(values, 1 / _RATE_HZ, axis=0)


def _integral(values):
    return (np.cumsum(values, axis=0) - values / 2) / _RATE_HZ


def _land(time, climb, start_s, sink, touch, ground_m):
    """Rewrites `climb`, and returns the time of the touchdown."""
    first = round(start_s * _RATE_HZ)
    above = _integral(climb)[first] - ground_m
    climb[first:] = 0
    for tick in range(first, len(time)):
        climb[tick] = -rise(1, start_s, 2)(time[tick]) * (
            touch + (sink - touch) * np.clip(above / 5 - 0.2, 0, 1)
        )
        above += climb[tick] / _RATE_HZ
        if above <= 0:
            return time[tick]
    raise AssertionError("the flight is too short for this landing")


@lru_cache(maxsize=24)
def _flight(
    vehicle,
    *,
    seconds=42,
    seed=0,
    motors=4,
    roll=_nothing,
    pitch=_nothing,
    yaw_rate=_nothing,
    climb=_nothing,
    speed=_nothing,
    wind=_nothing,
    throttle=_nothing,
    is_asked=True,
    landing=None,
):
    """The functions of time add to the usual path. `is_asked` says whether the targets go along.

    `landing` is when it starts down, its sink, its sink at the end, and the height of the ground there.
    """
    time, airframe = np.arange(seconds * _RATE_HZ) / _RATE_HZ, _AIRFRAMES[vehicle]
    is_plane, has_wing = vehicle == "plane", airframe not in ("multirotor", "helicopter")
    wing_s = {"plane": TAKE_OFF_S, "hovering vtol": 1e9}.get(vehicle, _TRANSITION_S if has_wing else 1e9)
    on_wing = rise(1, wing_s, 5)(time)

    climbing = _slope(rise(40, 7, 14)(time) if is_plane else rise(20, TAKE_OFF_S, 10)(time)) + climb(time)
    down_s = _land(time, climbing, *landing) if landing else 1e9
    is_up, height = (time > TAKE_OFF_S) & (time <= down_s), _integral(climbing)
    settled = rise(1, 13, 4)(time) - rise(1, down_s - 7, 4)(time)
    winged = np.ones_like(time) if is_plane else on_wing

    # A wing banks to and fro about a steady turn. A rotorcraft drifts round a circle.
    bank = settled * (0.2 * on_wing + (0.03 + 0.25 * on_wing) * np.sin(time / 1.6))
    turning = 0.1 * settled * (1 - on_wing) + on_wing * G * np.tan(bank + roll(time)) / (CRUISE + speed(time))
    yaw = _integral(turning + yaw_rate(time))
    course = _integral(turning)
    airspeed = CRUISE * on_wing * (1 - rise(1, down_s, 6)(time)) + 1.5 * settled * (1 - on_wing) + speed(time)
    north = np.sqrt(np.maximum(airspeed**2 - (winged * climbing) ** 2, 0)) * np.cos(course)
    east = np.sqrt(np.maximum(airspeed**2 - (winged * climbing) ** 2, 0)) * np.sin(course)
    velocity = np.c_[north + 2 * settled * on_wing + wind(time), east, -climbing]
    nose = winged * climbing / CRUISE * (1 - rise(1, down_s - 1)(time)) + 0.02 * settled * np.sin(time / 2.1)

    tipped = {"tailsitter": 1 - on_wing, "upright tailsitter": -on_wing}.get(vehicle, 0 * time) * math.pi / 2

    def lying(rolled, pitched):
        return _about(2, yaw) @ _about(1, pitched) @ _about(0, rolled) @ _about(1, tipped)

    rotation = lying(bank + roll(time), nose + pitch(time))
    asked_roll, asked_pitch = bank + is_asked * roll(time), nose + is_asked * pitch(time)
    target = lying(asked_roll + winged * _slope(asked_roll) / 1.2, asked_pitch)
    spinning = rotation.transpose(0, 2, 1) @ _slope(rotation)
    rates = np.c_[spinning[:, 2, 1], spinning[:, 0, 2], spinning[:, 1, 0]]
    force = _slope(velocity) - (0, 0, G)
    felt = np.einsum("tji,tj->ti", rotation, force)
    forward = np.einsum("tij,tj->ti", _about(1, tipped), felt)[:, 0]

    hover = np.clip(0.4 * (1 + _slope(climbing) / G), 0.1, 0.6)
    setting = np.clip((1 - winged) * hover + winged * (0.5 + forward / 6) + throttle(time), 0, 1) * is_up
    drive = np.where(is_up, (0.1 + hover) * (1 - on_wing), 0.1)[:, None] * np.ones(motors)
    amps = 0.5 + 80 * setting**2
    place = _integral(velocity)[:, :2]
    generator = np.random.default_rng(seed)
    shake = np.where(is_up, 0.25, 0.01)[:, None]
    ones = np.ones((len(time), 1))

    def noisy(values, spread):
        values = np.reshape(values, (len(time), -1))
        return values + generator.normal(size=values.shape) * spread

    drive = noisy(drive, 0.003 * (drive > 0.01))
    surfaces = noisy(0.5 * ones * np.ones(4), 0.01 * winged[:, None])
    streams = {  # by name: how many ticks lie between samples, and the values
        "accel": (1, noisy(felt, shake)),
        "gyro": (1, noisy(rates, 0.004)),
        "attitude": (2, noisy(_angles(rotation), 1e-4)),
        "attitude_target": (2, noisy(_angles(target)[:, :2], 1e-4)),
        "rate": (1, noisy(rates, 0.002)),
        "rate_target": (2, noisy(rates - np.outer((not is_asked) * yaw_rate(time), (0, 0, 1)), 0.002)),
        "accel2": (2, noisy(felt, shake / 2)),
        "gyro2": (2, noisy(rates, 0.004)),
        "mag": (2, noisy(np.einsum("tji,j->ti", rotation, FIELD), 2e-7)),
        "baro": (2, noisy(101325 * np.exp(-height / 8434), 2)),
        "height": (2, noisy(height, 0.01)),
        "velocity": (2, noisy(velocity, 0.01)),
        "position": (4, noisy(place, 0.01)),
        "throttle": (2, noisy(setting, 0.002 * is_up[:, None])),
        "output": (2, np.c_[surfaces, drive] if airframe == "vtol" else surfaces if is_plane else drive),
        "armed": (4, 1.0 * ((time >= 2) & (time < down_s + 7))[:, None]),
        "airborne": (4, 1.0 * ((time > TAKE_OFF_S) & (time < down_s + 6))[:, None]),
        "gps": (
            4,
            noisy(
                np.c_[place / METRES_A_DEGREE / (1, math.cos(math.radians(47))), height]
                + np.array([47, 8, 400]),
                (1e-6, 1e-6, 0.1),
            ),
        ),
        "gps_velocity": (4, noisy(velocity[:, :2], 0.05)),
        "gps_quality": (4, ones * (3, 14, 0.9)),
        "innovation": (4, noisy(ones * np.full(5, 0.1), 0.01)),
        "vibration": (4, noisy(np.outer(0.1 + 7 * setting, (1, 1, 1)), 0.05)),
        "voltage": (4, noisy(16.4 - 0.03 * amps - time / 600, 0.01)),
        "current": (4, noisy(amps, 0.1)),
    }
    if has_wing:
        streams["pitot"] = (2, noisy(1.225 / 2 * airspeed**2, 2))
        streams["airspeed"] = (2, np.sqrt(2 * np.abs(streams["pitot"][1]) / 1.225))

    rows = [(name, every, list(map(tuple, values.tolist()))) for name, (every, values) in streams.items()]
    samples = []
    for tick, now in enumerate(time.tolist()):
        if tick % _RATE_HZ == 0:
            samples.append((now, AIRFRAME, (airframe,)))
            if has_wing and not is_plane:
                regime = "hover" if now < wing_s else "transition" if now < wing_s + 5 else "wing"
                samples.append((now, REGIME, (regime,)))
        samples += [(now, name, values[tick]) for name, every, values in rows if tick % every == 0]
    return samples


def beside(stream, name, change=lambda values, _: values):
    """Adds a stream that is made from another."""

    def edit(samples):
        edited = []
        for sample in samples:
            edited.append(sample)
            if sample[1] == stream:
                edited.append((sample[0], name, change(sample[2], sample[0])))
        return edited

    return edit
