"""flightwatch beside itself without its networks, and beside other detectors, on the same folds."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import FlightScore, score, summarize
from flightwatch.history import Grid
from flightwatch.inference.bundle import Bundle
from flightwatch.replay import replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.evaluate.folds import Fold
from flightwatch_training.evaluate.peers import PEERS, alarms, choose_threshold
from flightwatch_training.experiments.runner import markdown_table

_KINDS = {
    "bias": ("accel_bias", "gyro_bias", "mag_offset", "baro_glitch", "airspeed_scale"),
    "constant": ("accel_stuck", "gyro_stuck", "mag_stuck", "mag_no_data", "baro_freeze", "airspeed_stuck"),
    "drift": ("baro_drift",),
}
_KIND_OF_FAULT = {fault: kind for kind, faults in _KINDS.items() for fault in faults}


def compare(folds: Sequence[Fold], data: Path) -> dict[str, list[FlightScore]]:
    """The outcomes of every detector but the whole of flightwatch."""
    outcomes: dict[str, list[FlightScore]] = defaultdict(list)
    grids: dict[Path, Grid] = {}
    for fold in folds:
        without_wtdan = replace(fold.bundle, classifier=None)
        variants = {
            "without WTDAN": without_wtdan,
            "the residuals alone": replace(without_wtdan, autoencoder=None),
        }
        for label in fold.tested:
            for name, outcome, grid in _ablate(label, variants):
                outcomes[name].append(outcome)
                if grid is not None:
                    grids[label.path] = grid
    for fold in folds:
        for family in sorted({_family(label, data) for label in fold.tested}):
            trained = [
                label for label in fold.trained if _family(label, data) == family and label.path in grids
            ]
            training = [(grids[label.path], until) for label in trained if (until := healthy_until_s(label))]
            for name, fit in PEERS.items() if training else ():
                scorer = fit(training, fold.bundle)
                threshold = choose_threshold(scorer, training)
                for label in fold.tested:
                    if _family(label, data) == family:
                        raised = alarms(scorer(grids[label.path]), threshold) if label.path in grids else []
                        outcomes[name].append(score(label, raised, ()))
    return outcomes


def comparison_table(outcomes: dict[str, list[FlightScore]]) -> str:
    header = (
        "detector",
        "found",
        "named",
        "false alarms",
        "an hour",
        "median delay",
        "mean delay",
        "kind right",
        "onset error",
    )
    return markdown_table(header, (_row(name, own) for name, own in outcomes.items()))


def _ablate(label: Label, variants: dict[str, Bundle]) -> Iterator[tuple[str, FlightScore, Grid | None]]:
    batches = list(read_recording(label.path, Config()))
    for name, bundle in variants.items():
        replays = replay_batches(batches, bundle, Config(), keep_grid=bundle.autoencoder is None)
        alerts = [alert for result in replays for alert in result.alerts]
        yield name, score(label, alerts, ()), replays[0].history.grid if replays else None


def _family(label: Label, data: Path) -> str:
    """A peer gets a model and a threshold for each airframe that has a folder of its own."""
    parts = label.path.relative_to(data).parts
    return parts[0] if parts[0] == "field" else "/".join(parts[:2])


def _row(name: str, outcomes: list[FlightScore]) -> list[str]:
    def seconds(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f} s"

    figures, is_ours = summarize(outcomes), name not in PEERS
    found = [(outcome.label, outcome.finder) for outcome in outcomes if outcome.finder]
    kinds = [
        alert.kind == _KIND_OF_FAULT[label.fault] for label, alert in found if label.fault in _KIND_OF_FAULT
    ]
    errors = [
        abs(alert.onset_s - label.onset_s) for label, alert in found if label.onset_s and not label.by_s
    ]
    return [
        name,
        f"{figures.found}/{figures.faults}",
        f"{figures.named}/{figures.nameable}" if is_ours else "-",
        str(figures.false_alarms),
        f"{figures.false_alarms_an_hour or 0:.1f}",
        seconds(figures.median_delay_s),
        seconds(figures.mean_delay_s),
        f"{sum(kinds)}/{len(kinds)}" if is_ours and kinds else "-",
        seconds(statistics.mean(errors) if is_ours and errors else None),
    ]
