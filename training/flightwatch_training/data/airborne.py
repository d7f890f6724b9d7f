"""The healthy, airborne part of a labelled flight."""

import math
from collections import defaultdict
from dataclasses import dataclass

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import RECORD_TIME, Sample


@dataclass(frozen=True)
class Flight:
    vehicle: str
    samples: list[Sample]
    """From the recording's start, so that an engine sees the take-off."""
    airborne: slice
    """Which samples make its longest stretch in the air."""


def read_flight(label: Label, until_s: float) -> Flight:
    """The busiest vehicle's samples up to `until_s`, on the scale that labels use."""
    by_vehicle: dict[str, list[Sample]] = defaultdict(list)
    for batch in read_recording(label.path, Config()):
        by_vehicle[batch.vehicle] += batch.samples
    vehicle, samples = max(by_vehicle.items(), key=lambda item: len(item[1]), default=("", []))
    offset_s = -math.inf
    for place, (time, name, values) in enumerate(samples):
        if name == RECORD_TIME:
            offset_s = values[0] - time
        if time + offset_s > until_s:
            del samples[place:]
            break
    return Flight(vehicle, samples, _longest_airborne(samples))


def _longest_airborne(samples: list[Sample]) -> slice:
    """By the vehicle's word; failing that while it is armed, and failing that all of it."""
    for state in ("airborne", "armed"):
        reports = [(place, values[0]) for place, (_, name, values) in enumerate(samples) if name == state]
        if not reports:
            continue
        longest, start = slice(0, 0), None
        for place, is_on in [*reports, (len(samples), 0)]:
            if is_on and start is None:
                start = place
            elif not is_on and start is not None:
                longest = max(longest, slice(start, place), key=lambda span: span.stop - span.start)
                start = None
        return longest
    return slice(0, len(samples))
