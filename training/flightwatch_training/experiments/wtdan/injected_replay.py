"""One fault in one inertial or magnetic axis of a real flight: does replay name its channel and its kind?"""

import csv
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch.inference.bundle import Bundle, load_bundle
from flightwatch.inference.fault_features import MIN_SAMPLES
from flightwatch.replay import replay_batches
from flightwatch.telemetry.samples import RECORD_TIME, Batch, Sample
from flightwatch_training.data.airborne import Flight, read_flight
from flightwatch_training.data.corpus import healthy_until_s, shared_labels, short_name
from flightwatch_training.data.injection import (
    FAULT_KINDS,
    Fault,
    FaultKind,
    channel_signal,
    draw_length,
    draw_size,
    inject_samples,
    unit_of,
)
from flightwatch_training.data.signals import is_usable
from flightwatch_training.experiments.runner import Run, markdown_table
from flightwatch_training.experiments.wtdan.domains import INERTIAL

SIZES = (10.0, 40.0)
ONSETS_S = (15.0, 60.0)
"""After take-off. A later onset would only make the replay longer."""
AFTERMATH_S = 13.0
EARLY_S = 0.5
FAULTS_PER_KIND = {"alfa": 1, "field": 2}
"""For each flight, by folder. Each field flight is nearly a vehicle of its own."""


@dataclass(frozen=True)
class Trial:
    channel: str
    fault: Fault
    unit: float
    rate_hz: float
    onset_s: float
    """On the scale that alerts use."""
    samples: list[Sample]


@dataclass(frozen=True)
class Outcome:
    file: str
    channel: str
    kind: str
    size: float
    rate_hz: float
    onset_s: float
    duration_s: float
    alerted: bool
    right_channel: bool
    right_kind: bool
    """The right channel and the right kind, in one alert."""
    alerts: str


def report(run: Run) -> str:
    bundle = load_bundle(run.bundle)
    version = zlib.crc32(repr(bundle.manifest).encode())
    trained_on = {label.group for label in shared_labels(run.data) if _trained(label, bundle)}
    outcomes, left_out = [], set()
    for label, repeats in real_flights(run):
        compute = partial(_try_flight, label, repeats, bundle)
        outcomes += [Outcome(**row) for row in run.cached(f"{version:x} {short_name(label)}", compute)]
        if label.group not in trained_on:
            left_out.add(short_name(label))
    if not outcomes:
        raise FlightwatchError(f"{run.data} has no real flight with room for a fault")
    with (run.out / "trials.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, asdict(outcomes[0]))
        writer.writeheader()
        writer.writerows(map(asdict, outcomes))
    return _table(
        outcomes,
        lambda _: "all",
        lambda outcome: _rate_band(outcome.rate_hz),
        lambda outcome: (
            f"{'left out of training' if outcome.file in left_out else 'trained on'}, "
            + _rate_band(outcome.rate_hz)
        ),
        lambda outcome: outcome.kind,
        lambda outcome: outcome.channel.partition(".")[0],
    )


def real_flights(run: Run) -> list[tuple[Label, int]]:
    """Those with a healthy part, each with its number of faults of a kind."""
    flights = [
        (label, repeats)
        for label in shared_labels(run.data)
        if (repeats := FAULTS_PER_KIND.get(label.path.relative_to(run.data).parts[0]))
        and healthy_until_s(label) > ONSETS_S[0]
    ]
    return flights[:1] if run.quick else flights


def draw_trials(label: Label, repeats: int) -> Iterator[Trial]:
    """The same on every run. A flight that is too short, or has no such sensor, gives none."""
    rng = np.random.default_rng(zlib.crc32(short_name(label).encode()))
    flight = _once_climbing(read_flight(label, healthy_until_s(label)))
    airborne = flight.samples[flight.airborne]
    channels = [
        channel for channel in INERTIAL if is_usable(channel_signal(airborne, channel)[1], MIN_SAMPLES)
    ]
    for kind in FAULT_KINDS * repeats if channels else ():
        if trial := _draw_trial(flight, channels[rng.integers(len(channels))], kind, rng):
            yield trial


def judge(file: str, trial: Trial, alerts: Sequence[Alert]) -> Outcome:
    """An alert counts if it was raised from the onset on and is an alarm; a spike's may be `info`."""
    fault = trial.fault
    recent = [alert for alert in alerts if alert.raised_s >= trial.onset_s - EARLY_S]
    counted = [
        alert for alert in recent if alert.is_alarm or (fault.kind == "instant" and alert.subsystem != "link")
    ]
    located = [alert for alert in counted if alert.channels[:1] == (trial.channel,)]
    return Outcome(
        file,
        trial.channel,
        fault.kind,
        size=round(fault.size, 1),
        rate_hz=round(trial.rate_hz, 1),
        onset_s=round(trial.onset_s, 2),
        duration_s=round(fault.length / trial.rate_hz, 2),
        alerted=bool(counted),
        right_channel=bool(located),
        right_kind=any(alert.kind == fault.kind for alert in located),
        alerts="; ".join(
            f"{alert.raised_s - trial.onset_s:+.1f} s {alert.severity} {alert.kind} "
            + " ".join(alert.channels)
            for alert in alerts
        ),
    )


def _once_climbing(flight: Flight) -> Flight:
    """A plane may stand armed for minutes, so a flight starts with the climb to its greatest height."""
    places = range(flight.airborne.start, flight.airborne.stop)
    heights = {place: flight.samples[place][2][0] for place in places if flight.samples[place][1] == "height"}
    peak = max(heights, key=heights.__getitem__, default=0)
    low = [place for place, height in heights.items() if place < peak and height < 0.1 * heights[peak]]
    start = max(low, default=places.start)
    return replace(flight, airborne=slice(start, places.stop))


def _draw_trial(flight: Flight, channel: str, kind: FaultKind, rng: np.random.Generator) -> Trial | None:
    times, healthy = channel_signal(flight.samples[flight.airborne], channel)
    rate_hz = float((len(times) - 1) / (times[-1] - times[0]))
    length = draw_length(kind, rng, rate_hz)
    earliest, latest = (round(onset_s * rate_hz) for onset_s in ONSETS_S)
    latest = min(latest, len(times) - length - round(2 * rate_hz))
    if latest < earliest:
        return None
    start = int(rng.integers(earliest, latest + 1))
    on_ground = len(channel_signal(flight.samples[: flight.airborne.start], channel)[0])
    fault = Fault(kind, on_ground + start, length, draw_size(kind, rng, SIZES))
    end = times[start + length] + AFTERMATH_S
    offset_s, stop = 0.0, flight.airborne.stop
    for place, (time, name, values) in enumerate(flight.samples[:stop]):
        if name == RECORD_TIME and (place < flight.airborne.start or time <= times[start]):
            offset_s = values[0] - time
        if place >= flight.airborne.start and time > end:
            stop = place
            break
    unit = unit_of(healthy)
    samples = inject_samples(flight.samples[:stop], channel, fault, unit)
    return Trial(channel, fault, unit, rate_hz, float(times[start] + offset_s), samples)


def _try_flight(label: Label, repeats: int, bundle: Bundle) -> list[dict[str, Any]]:
    outcomes = []
    for trial in draw_trials(label, repeats):
        (result,) = replay_batches([Batch("vehicle", trial.samples)], bundle, Config())
        outcomes.append(asdict(judge(short_name(label), trial, result.alerts)))
    return outcomes


def _trained(label: Label, bundle: Bundle) -> bool:
    return short_name(label) in bundle.manifest.training_data


def _rate_band(rate_hz: float) -> str:
    return "under 4 Hz" if rate_hz < 3.5 else "4 Hz and up"


def _table(outcomes: Sequence[Outcome], *groupings: Callable[[Outcome], str]) -> str:
    groups: dict[str, list[tuple[bool, ...]]] = defaultdict(list)
    for grouping in groupings:
        for outcome in sorted(outcomes, key=grouping):
            groups[grouping(outcome)].append((outcome.alerted, outcome.right_channel, outcome.right_kind))
    return markdown_table(
        ["", "faults", "alerted", "right channel", "right channel and kind"],
        (
            [name, len(rows), *(f"{100 * share:.1f} %" for share in np.mean(rows, axis=0))]
            for name, rows in groups.items()
        ),
    )
