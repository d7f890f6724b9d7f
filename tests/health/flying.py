"""A made-up quadcopter whose motors balance its load and its drag, and ways to run it."""

import math
import random
from dataclasses import replace

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.health.memory import Memory
from flightwatch.inference.bundle import load_bundle
from flightwatch.telemetry.samples import AIRFRAME, BOARD_ID, UTC

G = 9.80665
TAKE_OFF_S = 4.0
NO_NETWORKS = replace(load_bundle(), autoencoder=None, classifier=None)
# For ArduPilot's X frame: each motor's right, forward and spin.
_MIXER = ((1, 1, -1), (-1, -1, -1), (-1, 1, 1), (1, -1, 1))


def flight(seed, *, seconds=40, weak=None, shake=3.0, ohms=0.02, cells=4, load=None, board=None, lands=True):
    """`weak` is the share of thrust lost, by motor number. The load and the wind come from the seed."""
    chance = random.Random(seed)
    right, forward = load or (chance.gauss(0, 0.02), chance.gauss(0, 0.04))
    drive, wind = chance.uniform(0.48, 0.56), chance.uniform(0, math.tau)

    def noisy(values, spread):
        return tuple(value + chance.gauss(0, spread) for value in values)

    samples = [(0.0, AIRFRAME, ("multirotor",)), (0.0, UTC, (1.7e9 + 3600 * seed,))]
    samples += [(0.0, BOARD_ID, (board,))] if board else []
    for tick in range(10 * (seconds + 8 * lands)):
        time = tick / 10
        flown, length = time - TAKE_OFF_S, seconds - TAKE_OFF_S
        is_up = 0 < flown < length
        phase = math.pi * min(flown, (length - flown) / 2 if lands else 4, 4) / 4 if is_up else 0.0
        height = 2.5 * (1 - math.cos(phase))
        climb = 2.5 * math.pi / 4 * math.sin(phase) * (1 if flown < 4 else -0.5)
        gust = 0.5 * math.sin(flown / 3) * is_up
        drag = (gust * math.cos(wind), gust * math.sin(wind))
        yaw = 0.5 * (right * drag[0] - forward * drag[1])
        drives = [
            drive * math.sqrt((1 + right * y + forward * x + yaw * spin) / (1 - (weak or {}).get(number, 0)))
            for number, (y, x, spin) in enumerate(_MIXER, 1)
        ]
        amps = 15 + 3 * math.sin(flown) if is_up else 0.5
        streams = {
            "accel": noisy((*drag, -G), 0.2 if is_up else 0.02),
            "gyro": noisy((0, 0, 0), 0.003),
            "attitude": noisy((drag[1] / -G, drag[0] / G, 0), 1e-4),
            "output": noisy(drives if is_up else [0.1] * 4, 0.001),
            "throttle": noisy([0.4], 0.003) if is_up else (0.0,),
            "height": noisy([height], 0.01),
            "velocity": noisy((0, 0, -climb), 0.01),
            "vibration": noisy([shake if is_up else 0.2] * 3, 0.03),
            "voltage": noisy([4.1 * cells - amps * ohms - time / 600], 0.003),
            "current": noisy([amps], 0.05),
            "armed": (float(2 < time < seconds + 1),),
        }
        samples += [(time, name, values) for name, values in streams.items()]
    return samples


def standing(seconds=20, **changes):
    """Disarmed. Each change is a function of the time and the sound values, by stream."""
    chance = random.Random(0)
    sound = {
        "accel": ((0, 0, -G), 0.03),
        "accel2": ((0, 0, -G), 0.03),
        "gyro": ((0, 0, 0), 0.002),
        "gyro2": ((0, 0, 0), 0.002),
        "mag": ((2.2e-5, 0, 4.5e-5), 2e-7),
        "baro": ((101325,), 2),
        "armed": ((0,), 0),
    }
    samples = [(0.0, AIRFRAME, ("multirotor",))]
    for time in (tick / 10 for tick in range(10 * seconds)):
        for name, (values, spread) in sound.items():
            values = tuple(value + chance.gauss(0, spread) for value in values)
            samples.append((time, name, tuple(changes[name](time, values)) if name in changes else values))
    return samples


def new_engine(bundle=NO_NETWORKS, config=None):
    return Engine(bundle, config or Config(), "mav1", str(random.getrandbits(64)))


def alarms_of(events):
    return list({event.alert.id: event.alert for event in events if event.alert.is_alarm}.values())


def fly(memory, samples):
    """Returns the flight as it is recorded, and its alarms."""
    engine = new_engine()
    engine.remember(memory.normal())
    events = engine.feed(samples)
    (part,) = engine.take_flights()
    (recorded,) = memory.add(part)
    return recorded, alarms_of(events)


def measured(samples):
    engine = new_engine()
    engine.feed(samples)
    (part,) = engine.take_flights()
    return part


def memory_of(parts):
    memory = Memory("key", "mav1")
    for part in parts:
        memory.add(part)
    return memory
