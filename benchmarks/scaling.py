"""The engine's cost at ten times the length, the rate and the channel count."""

import math
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.rows import Row
from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.inference.bundle import load_bundle
from tests.detection.simulation import TAKE_OFF_S, copter_flight


def rows(data: Path, quick: bool) -> Iterator[Row]:
    base = {"seconds": 60 if quick else 180, "rate_hz": 25, "channels": 12}
    small = _cost(**base)
    for name, what in (
        ("seconds", "time in the air"),
        ("rate_hz", "message rate"),
        ("channels", "custom channels"),
    ):
        ratio = _cost(**{**base, name: 10 * base[name]}) / small
        yield Row(f"ten times the {what}", f"{ratio:.1f} times the cost", "", "10 times", ratio <= 10)


def _cost(seconds: int, rate_hz: int, channels: int) -> float:
    names, chance = [f"custom.c{number}" for number in range(channels)], random.Random(0)
    samples = copter_flight(TAKE_OFF_S + seconds, rate_hz)
    samples += [
        (tick / 10, name, (math.sin(tick / 50) + chance.gauss(0, 0.1),))
        for tick in range(round(10 * (TAKE_OFF_S + seconds)))
        for name in names
    ]
    samples.sort(key=lambda sample: sample[0])
    bundle = load_bundle()
    manifest = replace(bundle.manifest, channels=[*bundle.manifest.channels, *names])
    return min(_feed(Engine(replace(bundle, manifest=manifest), Config(), "", ""), samples) for _ in range(3))


def _feed(engine: Engine, samples: list) -> float:
    start = time.process_time()
    engine.feed(samples)
    return time.process_time() - start
