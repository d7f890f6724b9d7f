"""One labelled flight, replayed as it is and in each way that tries the detector harder."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import FlightScore, score
from flightwatch.inference.bundle import load_bundle
from flightwatch.replay import replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import FACTS, RECORD_TIME, Batch, Sample
from flightwatch.telemetry.streams import SUBSYSTEMS

AS_FLOWN, GAP, LATE_START = "as flown", "gap", "late start"
GAP_S, LATE_S = 0.5, 3.0
SETTINGS = {
    "every sensitivity at 0.8": Config(sensitivity=dict.fromkeys(SUBSYSTEMS, 0.8)),
    "every sensitivity at 1.25": Config(sensitivity=dict.fromkeys(SUBSYSTEMS, 1.25)),
    "without the autopilot's complaints": Config(muted=frozenset({"autopilot"})),
    "without the autoencoder": Config(muted=frozenset({"autoencoder"})),
}

_bundle = cache(load_bundle)


@dataclass(frozen=True)
class Trial:
    flight_set: str
    label: Label
    scores: dict[str, FlightScore]
    """By the way in which it was replayed."""
    alarms: list[Alert]
    field_t: float
    """The median strength of the magnetic field, or 0."""

    @property
    def flown(self) -> FlightScore:
        return self.scores[AS_FLOWN]


def run_trial(flight_set: str, label: Label, bundle: Path | None, settings: Sequence[str]) -> Trial:
    batches = list(read_recording(label.path, Config(), None))
    alerts: dict[str, list[Alert]] = {}
    scores: dict[str, FlightScore] = {}

    def fly(way: str, flight: list[Batch], config: Config) -> None:
        # WTDAN only names a kind, which is not scored here.
        replays = replay_batches(flight, replace(_bundle(bundle), classifier=None), config)
        alerts[way] = [alert for each in replays for alert in each.alerts]
        scores[way] = score(label, alerts[way], [span for each in replays for span in each.history.flights])

    fly(AS_FLOWN, batches, Config())
    for way in settings:
        fly(way, batches, SETTINGS[way])
    if flight_set == "sitl" and label.onset_s is not None and label.by_s is None and scores[AS_FLOWN].finder:
        fly(GAP, without(batches, label.onset_s - GAP_S / 2, label.onset_s + GAP_S / 2), Config())
        fly(LATE_START, without(batches, -math.inf, label.onset_s + LATE_S), Config())
    fields = [math.hypot(*values) for batch in batches for _, name, values in batch.samples if name == "mag"]
    alarms = [alert for alert in alerts[AS_FLOWN] if alert.is_alarm]
    return Trial(flight_set, label, scores, alarms, statistics.median(fields or [0.0]))


def without(batches: list[Batch], start_s: float, end_s: float) -> list[Batch]:
    """One vehicle's recording with a span cut out, on the scale that alerts use. Nothing of it is kept."""
    kept: list[Sample] = []
    offset_s, is_tied = 0.0, False
    for time, name, values in (sample for batch in batches for sample in batch.samples):
        if name == RECORD_TIME:
            offset_s = values[0] - time
        if not start_s <= time + offset_s < end_s:
            if not is_tied and name not in FACTS:
                kept.insert(0, (time, RECORD_TIME, (time + offset_s,)))
                is_tied = True
            kept.append((time, name, values))
    return [Batch(batches[0].vehicle, kept)]
