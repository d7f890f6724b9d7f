"""The whole engine on families of corruption that its network never saw, with the autoencoder and without."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import score
from flightwatch.inference.bundle import Bundle
from flightwatch.replay import replay_batches
from flightwatch.telemetry.samples import Batch, Sample
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import fold_of, is_simulated
from flightwatch_training.data.material import families_of_fold
from flightwatch_training.data.sensors import SENSORS, SensorTables
from flightwatch_training.experiments.autoencoder.clips import FAULT_S, clips
from flightwatch_training.experiments.autoencoder.folds import Folds
from flightwatch_training.experiments.runner import markdown_table

_MOST_OF_A_GROUP = 12
LABELLED = "labelled faults"


@dataclass(frozen=True)
class Trial:
    family: str
    sensor: str
    is_real: bool
    found: bool
    named: bool
    found_by_rules: bool
    named_by_rules: bool


def run_trials(folds: Folds) -> list[dict[str, Any]]:
    return [asdict(trial) for trial in _corrupted(folds)]


def run_labelled(folds: Folds) -> list[dict[str, Any]]:
    return [
        asdict(
            _trial(
                LABELLED,
                "",
                label,
                read_flight(label, label.by_s or float("inf")).samples,
                folds.bundle(label),
            )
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
                yield _trial(family, stream, faulty, tables.samples, folds.bundle(label))
                break


def _thinned(labels: Sequence[Label]) -> list[Label]:
    """No vehicle may make up much of the test."""
    groups: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.group].append(label)
    return [label for group in groups.values() for label in group[:_MOST_OF_A_GROUP]]


def _trial(family: str, sensor: str, label: Label, samples: list[Sample], bundle: Bundle) -> Trial:
    outcome: list[bool] = []
    for network in (bundle.autoencoder, None):
        results = replay_batches([Batch("", samples)], Bundle(bundle.manifest, network, None), Config())
        scored = score(label, [alert for result in results for alert in result.alerts], [])
        outcome += (scored.finder is not None, scored.is_named)
    return Trial(family, sensor, not is_simulated(label), *outcome)


def tables(corrupted: Sequence[Trial], labelled: Sequence[Trial]) -> str:
    def row(name: str, trials: Sequence[Trial]) -> list[object]:
        counts = [
            sum(getattr(trial, key) for trial in trials)
            for key in ("found_by_rules", "named_by_rules", "found", "named")
        ]
        return [name, len(trials), *counts]

    header = ["", "faults", "rules alone: found", "named", "with the autoencoder: found", "named"]
    totals = [
        row("unseen families", corrupted),
        row("of them, in real flights", [trial for trial in corrupted if trial.is_real]),
        row(LABELLED, labelled),
        row("all", [*corrupted, *labelled]),
    ]
    parts = [totals]
    for key in ("family", "sensor"):
        names = sorted({getattr(trial, key) for trial in corrupted})
        parts.append(
            [row(name, [each for each in corrupted if getattr(each, key) == name]) for name in names]
        )
    return "\n\n".join(markdown_table(header, rows) for rows in parts)
