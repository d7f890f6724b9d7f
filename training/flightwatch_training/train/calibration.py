"""Each rule's threshold, fitted up or down to what healthy flights give."""

from collections import defaultdict
from collections.abc import Iterable

from flightwatch.decision.rules import RULES
from flightwatch.history import History

MARGIN = 1.25
"""Over the healthy peak, for the vehicles that were not there."""
LOWEST = 0.85
"""A rule's tolerance is what matters, so a quiet fleet lowers it only a little."""
HIGHEST = 2.0
SECONDS_AN_ALARM = 10 * 3600
"""The false-alarm budget. Each rule may pass over one healthy flight for each such span of flying."""

_FITTED = [rule.name for rule in RULES if rule.pace_s]
"""The rest are plain rules, whose limits are no matter of statistics."""


def healthy_peaks(history: History, healthy_until_s: float, ignored: Iterable[str] = ()) -> dict[str, float]:
    """By rule. `ignored` rules are those of a subsystem that has a standing fault."""
    peaks: dict[str, float] = {}
    for time_s, name, score in history.suspicions:
        if time_s < healthy_until_s:
            peaks[name] = max(score, peaks.get(name, 0.0))
    return {name: peak for name, peak in peaks.items() if name not in set(ignored)}


def fit_thresholds(flights: Iterable[dict[str, float]], healthy_s: float) -> dict[str, float]:
    """From each flight's `healthy_peaks`, and the healthy time in them all."""
    by_rule: dict[str, list[float]] = defaultdict(list)
    for peaks in flights:
        for name, peak in peaks.items():
            by_rule[name].append(peak)
    passed_over = int(healthy_s // SECONDS_AN_ALARM)
    thresholds = {}
    for name in _FITTED:
        peak = max(sorted(by_rule[name], reverse=True)[passed_over:], default=0.0)
        thresholds[name] = round(min(max(MARGIN * peak, LOWEST), HIGHEST), 3)
    return thresholds
