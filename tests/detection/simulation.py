"""Small made-up flights whose streams agree with each other, and ways to spoil them."""

import math
import random
from functools import cache

from flightwatch.config import Config
from flightwatch.inference.bundle import Bundle, Manifest, load_bundle
from flightwatch.replay import replay_batches
from flightwatch.telemetry.samples import AIRFRAME, Batch

G = 9.80665
FIELD = (2.2e-5, 0.0, 4.5e-5)
TAKE_OFF_S = 4.0
NO_NETWORKS = Bundle(Manifest("checks", 0, [], 10, 1024, [], {}, {}, {}), None, None)
default_bundle = cache(load_bundle)


def copter_flight(seconds=60, rate_hz=50, seed=0, climb_m=12.0, shake=0.3):
    """Arms at 2 s, climbs from 4 s, and hovers while it turns slowly."""
    chance = random.Random(seed)

    def noisy(values, spread):
        return tuple(value + chance.gauss(0, spread) for value in values)

    samples = []
    for tick in range(round(seconds * rate_hz)):
        time = tick / rate_hz
        flown = max(0.0, time - TAKE_OFF_S)
        angle = math.pi * min(flown / 8, 1.0)
        height, climb = climb_m * (1 - math.cos(angle)) / 2, climb_m * math.pi / 16 * math.sin(angle)
        lift = climb_m * math.pi**2 / 128 * math.cos(angle) if 0 < flown < 8 else 0.0
        yaw, armed = math.remainder(0.1 * flown, math.tau), time >= 2
        field = (FIELD[0] * math.cos(yaw), -FIELD[0] * math.sin(yaw), FIELD[2])
        streams = {
            "accel": noisy((0, 0, -G - lift), shake if flown else 0.01),
            "gyro": noisy((0, 0, 0.1 * bool(flown)), 0.005),
            "mag": noisy(field, 2e-7),
            "attitude": (*noisy((0, 0), 1e-4), yaw),
            "attitude_target": noisy((0, 0), 1e-4),
            "output": noisy([0.5 if flown else 0.1] * 4, 0.003),
            "throttle": noisy([0.4], 0.003) if flown else (0.0,),
            "height": noisy([height], 0.01),
            "velocity": noisy((0, 0, -climb), 0.01),
            "baro": noisy([101325 * math.exp(-height / 8434)], 2),
        }
        if tick % max(1, round(rate_hz / 5)) == 0:
            streams |= {
                AIRFRAME: ("multirotor",),
                "armed": (float(armed),),
                "airborne": (float(flown > 0),),
                "gps": (*noisy((47, 8), 1e-6), 400 + height + chance.gauss(0, 0.1)),
                "gps_velocity": noisy((0, 0), 0.05),
                "gps_quality": (3.0, 12.0, 0.9),
                "vibration": noisy([10 * shake] * 3, shake / 3),
                "voltage": noisy([16.4 - 0.6 * bool(flown) - flown / 600], 0.01),
                "current": noisy([15 if flown else 0.5], 0.2),
            }
        samples += [(time, name, values) for name, values in streams.items()]
    return samples


def spoil(samples, stream, change, start_s, end_s=math.inf):
    """`change(values, seconds since the start)` gives new values, or None to drop the sample."""
    spoilt = []
    for time, name, values in samples:
        if name == stream and start_s <= time < end_s:
            values = change(values, time - start_s)
        if values is not None:
            spoilt.append((time, name, values))
    return spoilt


def offset(axis, size):
    return lambda values, _: tuple(value + size * (index == axis) for index, value in enumerate(values))


def freeze(*axes):
    first = []

    def change(values, _):
        first[:] = first or values
        return tuple(first[index] if index in axes else value for index, value in enumerate(values))

    return change


def later(samples, seconds):
    return [(time + seconds, name, values) for time, name, values in samples]


def run(samples, config=None, bundle=None, **options):
    (result,) = replay_batches(
        [Batch("test", samples)], bundle or default_bundle(), config or Config(), **options
    )
    return result


def alarms(samples, config=None, bundle=None):
    return [alert for alert in run(samples, config, bundle).alerts if alert.is_alarm]
