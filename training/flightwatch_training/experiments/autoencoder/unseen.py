"""The whole engine on families of corruption that its network never saw, with the autoencoder and without."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from flightwatch.alerts.alert import Alert
from flightwatch.alerts.incident import CORRECTABLE_S
from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import FlightScore, score
from flightwatch.inference.bundle import Bundle
from flightwatch.telemetry.samples import Sample
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import fold_of, is_simulated
from flightwatch_training.data.corruptions import UNUSUAL
from flightwatch_training.data.material import families_of_fold
from flightwatch_training.data.sensors import SENSORS, SensorTables
from flightwatch_training.experiments.autoencoder.clips import FAULT_S, clips
from flightwatch_training.experiments.autoencoder.folds import Folds
from flightwatch_training.experiments.runner import markdown_table

_MOST_OF_A_GROUP = 12
_BATCH = 500


class Trial(TypedDict):
    """Each list has the rules alone first, and then the rules with the autoencoder."""

    family: str
    sensor: str
    is_real: bool
    found: list[bool]
    named: list[bool]
    channel_is_right: list[bool]
    onset_error_s: list[float]


def run_trials(folds: Folds) -> list[Trial]:
    return list(_corrupted(folds))


def run_labelled(folds: Folds) -> list[Trial]:
    return [
        _trial(
            label, read_flight(label, label.by_s or label.impact_s or math.inf).samples, folds.bundle(label)
        )
        for label in folds.labels()
        if label.is_faulty
    ]


def _corrupted(folds: Folds) -> Iterator[Trial]:
    """One fault a clip, in a sensor drawn evenly from those that it has. Families take turns."""
    used: Counter[str] = Counter()
    for clip in clips(folds, _thinned(folds.labels()), 1):
        label, tables, end_s = clip.label, SensorTables(clip.samples), clip.onset_s + FAULT_S
        live = [
            name
            for name, sensor in SENSORS.items()
            if tables.is_live(name, clip.onset_s, end_s)
            and sensor.subsystem not in label.ignored
            and (clip.is_winged or name != "airspeed")
        ]
        family = min(families_of_fold(fold_of(label)), key=used.__getitem__)
        for stream in clip.rng.permutation(live).tolist():
            if fault := tables.corrupt(stream, [family], clip.onset_s, end_s, clip.rng):
                used[family] += 1
                faulty = replace(
                    label,
                    fault=family,
                    subsystems=(fault.subsystem,),
                    onset_s=fault.onset_s,
                    by_s=None,
                    impact_s=None,
                )
                yield _trial(faulty, tables.samples, folds.bundle(label), stream, fault.faulty)
                break


def _thinned(labels: Sequence[Label]) -> list[Label]:
    """No vehicle may make up much of the test."""
    groups: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.group].append(label)
    return [label for group in groups.values() for label in group[:_MOST_OF_A_GROUP]]


def _trial(
    label: Label, samples: list[Sample], bundle: Bundle, sensor: str = "", channels: Sequence[str] = ()
) -> Trial:
    scores = [
        _score(label, samples, replace(bundle, autoencoder=network, classifier=None))
        for network in (None, bundle.autoencoder)
    ]
    alarms = [each.finder for each in scores]
    return Trial(
        family=label.fault,
        sensor=sensor,
        is_real=not is_simulated(label),
        found=[alarm is not None for alarm in alarms],
        named=[each.is_named for each in scores],
        channel_is_right=[
            alarm is not None and any(name in channels for name in alarm.channels[:1]) for alarm in alarms
        ],
        onset_error_s=[abs(alarm.onset_s - (label.onset_s or 0)) if alarm else math.nan for alarm in alarms],
    )


def _score(label: Label, samples: list[Sample], bundle: Bundle) -> FlightScore:
    """The replay stops once an alarm has found the fault and can no longer be corrected."""
    engine = Engine(bundle, Config(), "", "")
    alerts: dict[str, Alert] = {}
    scored = score(label, [], [])
    for first in range(0, len(samples), _BATCH):
        alerts |= {event.alert.id: event.alert for event in engine.feed(samples[first : first + _BATCH])}
        scored = score(label, list(alerts.values()), [])
        if scored.finder and engine.status().time_s > scored.finder.raised_s + CORRECTABLE_S:
            break
    return scored


def tables(corrupted: Sequence[Trial], labelled: Sequence[Trial]) -> str:
    def row(name: str, trials: Sequence[Trial]) -> list[object]:
        counts = [
            (sum(each["found"][way] for each in trials), sum(each["named"][way] for each in trials))
            for way in (0, 1)
        ]
        return [name, len(trials), *counts[0], *counts[1]]

    header = ["", "faults", "rules alone: found", "named", "with the autoencoder: found", "named"]
    totals = [
        row("unseen families", corrupted),
        row("of them, in real flights", [trial for trial in corrupted if trial["is_real"]]),
        row("labelled faults", labelled),
        row("all", [*corrupted, *labelled]),
    ]
    families = [row(name, [each for each in corrupted if each["family"] == name]) for name in UNUSUAL]
    sensors = [row(name, [each for each in corrupted if each["sensor"] == name]) for name in SENSORS]
    parts = [markdown_table(header, rows) for rows in (totals, families, sensors)]
    if both := [trial for trial in corrupted if all(trial["named"])]:
        located = [
            [
                name,
                len(both),
                sum(each["channel_is_right"][way] for each in both),
                f"{statistics.median(each['onset_error_s'][way] for each in both):.2f} s",
            ]
            for way, name in enumerate(("rules alone", "with the autoencoder"))
        ]
        parts.append(
            markdown_table(
                ["alerts", "named both ways", "first channel right", "median onset error"], located
            )
        )
    return "\n\n".join(parts)
