"""The scoring rules: which alarm finds a fault, and which is false."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert
from flightwatch.evaluation.labels import HEALTHY, Label

LABEL_LAG_S = 0.5
PRECURSOR_S = 10.0


@dataclass(frozen=True)
class FlightScore:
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


def score(label: Label, alerts: Sequence[Alert], flights: Sequence[tuple[float, float]]) -> FlightScore:
    """`flights` holds each take-off and landing, as `History.flights` does. It sets the healthy time."""
    alarms = [alert for alert in alerts if alert.is_alarm and alert.subsystem not in label.ignored]
    alarms.sort(key=lambda alert: alert.raised_s)
    if label.fault == HEALTHY:
        healthy_s = _airborne_s(flights, math.inf) if label.airborne_s is None else label.airborne_s
        return FlightScore(label, None, None, alarms, healthy_s)
    if not label.is_faulty:
        return FlightScore(label, None, None, [], 0.0)
    onset_s = label.onset_s
    if label.by_s is not None:
        earliest = -PRECURSOR_S + (label.by_s if onset_s is None else onset_s)
        finders = [alarm for alarm in alarms if earliest <= alarm.raised_s <= label.by_s]
        return FlightScore(label, next(iter(finders), None), None, [], 0.0)
    early = [alarm for alarm in alarms if onset_s is not None and alarm.raised_s < onset_s - LABEL_LAG_S]
    finder = next(iter(alarms[len(early) :]), None)
    if finder is not None and label.impact_s is not None and finder.raised_s > label.impact_s:
        finder = None
    delay_s = None if finder is None or onset_s is None else max(0.0, round(finder.raised_s - onset_s, 3))
    healthy_s = 0.0 if onset_s is None else _airborne_s(flights, onset_s)
    if label.airborne_s is not None:
        healthy_s = min(healthy_s, label.airborne_s)
    return FlightScore(label, finder, delay_s, early, healthy_s)


def _airborne_s(flights: Sequence[tuple[float, float]], until_s: float) -> float:
    return sum(max(0.0, min(landing_s, until_s) - take_off_s) for take_off_s, landing_s in flights)


def summarize(scores: Sequence[FlightScore]) -> Figures:
    found = [each for each in scores if each.finder is not None]
    delays = [each.delay_s for each in found if each.delay_s is not None]
    false_alarms = sum(len(each.false_alarms) for each in scores)
    hours = sum(each.healthy_s for each in scores) / 3600
    return Figures(
        faults=sum(each.label.is_faulty for each in scores),
        found=len(found),
        nameable=sum(bool(each.label.subsystems) for each in found),
        named=sum(each.is_named for each in found),
        median_delay_s=round(statistics.median(delays), 3) if delays else None,
        mean_delay_s=round(statistics.mean(delays), 3) if delays else None,
        false_alarms=false_alarms,
        healthy_hours=round(hours, 4),
        false_alarms_an_hour=round(false_alarms / hours, 3) if hours else None,
    )
