"""The scoring rules: which alarm finds a fault, and which is false."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert
from flightwatch.evaluation.labels import HEALTHY, Label

LABEL_LAG_S = 0.5
PRECURSOR_S = 10.0


@dataclass(frozen=True)
class Outcome:
    """How one recording's alerts stand against its label."""

    label: Label
    finder: Alert | None
    delay_s: float | None
    false_alarms: list[Alert]
    healthy_s: float

    @property
    def is_named(self) -> bool:
        return self.finder is not None and self.finder.subsystem in self.label.subsystems


@dataclass(frozen=True)
class Figures:
    faults: int
    found: int
    nameable: int
    """Faults that were found and whose label gives a subsystem."""
    named: int
    median_delay_s: float | None
    mean_delay_s: float | None
    false_alarms: int
    healthy_hours: float
    false_alarms_an_hour: float | None


def score(label: Label, alerts: Sequence[Alert], airborne_s: float) -> Outcome:
    """`airborne_s` is the replay's own count, used where a healthy flight's label gives none."""
    alarms = sorted((alert for alert in alerts if alert.is_alarm), key=lambda alert: alert.raised_s)
    if label.fault == HEALTHY:
        return Outcome(
            label, None, None, alarms, airborne_s if label.airborne_s is None else label.airborne_s
        )
    if not label.is_faulty:
        return Outcome(label, None, None, [], 0.0)
    onset_s = label.onset_s
    if label.by_s is not None:
        earliest = -PRECURSOR_S + (label.by_s if onset_s is None else onset_s)
        finders = [alarm for alarm in alarms if earliest <= alarm.raised_s <= label.by_s]
        return Outcome(label, next(iter(finders), None), None, [], 0.0)
    early = [alarm for alarm in alarms if onset_s is not None and alarm.raised_s < onset_s - LABEL_LAG_S]
    finder = next(iter(alarms[len(early) :]), None)
    if finder is not None and label.impact_s is not None and finder.raised_s > label.impact_s:
        finder = None
    delay_s = None if finder is None or onset_s is None else max(0.0, round(finder.raised_s - onset_s, 3))
    return Outcome(label, finder, delay_s, early, onset_s or 0.0)


def summarize(outcomes: Sequence[Outcome]) -> Figures:
    found = [outcome for outcome in outcomes if outcome.finder is not None]
    delays = [outcome.delay_s for outcome in found if outcome.delay_s is not None]
    false_alarms = sum(len(outcome.false_alarms) for outcome in outcomes)
    hours = sum(outcome.healthy_s for outcome in outcomes) / 3600
    return Figures(
        faults=sum(outcome.label.is_faulty for outcome in outcomes),
        found=len(found),
        nameable=sum(bool(outcome.label.subsystems) for outcome in found),
        named=sum(outcome.is_named for outcome in found),
        median_delay_s=round(statistics.median(delays), 3) if delays else None,
        mean_delay_s=round(statistics.mean(delays), 3) if delays else None,
        false_alarms=false_alarms,
        healthy_hours=round(hours, 4),
        false_alarms_an_hour=round(false_alarms / hours, 3) if hours else None,
    )
