"""The autoencoder with every other alarm off, on the labelled flights."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from flightwatch.alerts.alert import Alert
from flightwatch.decision.signatures import unusual
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.decision.window import SOURCE
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import FlightScore, score, summarize
from flightwatch.inference.rows import ROWS
from flightwatch_training.experiments.autoencoder.folds import Folds
from flightwatch_training.experiments.runner import markdown_table
from flightwatch_training.train.autoencoder.trainer import evidence_of


def table(folds: Folds) -> str:
    scores: dict[str, list[FlightScore]] = defaultdict(list)
    for label in folds.labels():
        name = folds.set_of(label)
        if name == "alfa":
            name += ", engines" if label.fault == "engine" else ", the rest"
        flights = [(stretch.times_s[0], stretch.times_s[-1]) for stretch in folds.stretches(label)]
        scores[name].append(score(label, list(_alarms(folds, label)), flights))
    rows = []
    for name, each in scores.items():
        figures = summarize(each)
        delay = "" if figures.median_delay_s is None else f"{figures.median_delay_s:.1f} s"
        rows.append(
            [
                name,
                figures.faults,
                figures.found,
                figures.named,
                delay,
                figures.false_alarms,
                f"{figures.healthy_hours:.1f}",
            ]
        )
    return markdown_table(
        ["flights", "faults", "found", "named", "median delay", "false alarms", "healthy hours"], rows
    )


def _alarms(folds: Folds, label: Label) -> Iterator[Alert]:
    """Of two that are raised at once, the stronger comes first, as in the engine."""
    thresholds = folds.bundle(label).manifest.window_thresholds
    rows = {each.subsystem: [row.subsystem == each.subsystem for row in ROWS] for each in ROWS}
    for stretch, log_odds in folds.scores(label):
        evidence = evidence_of(log_odds)
        scores = np.array([evidence[:, own].max(axis=1) / thresholds[name] for name, own in rows.items()]).T
        symptoms = [Symptom(SOURCE, unusual(name)) for name in rows]
        for now, second in zip(
            stretch.times_s[stretch.scored_ends - 1].tolist(), scores.tolist(), strict=True
        ):
            for value, symptom in sorted(zip(second, symptoms, strict=True), key=lambda pair: -pair[0]):
                was_raised = symptom.is_raised
                symptom.follow(now, 1.0, value, value < STIRRING)
                if symptom.is_raised and not was_raised:
                    subsystem = symptom.signature.subsystem
                    yield Alert("", "", 0, None, "", "warning", subsystem, "", (), now, now, None, value, "")
