"""Each rule's threshold, fitted up or down to what healthy flights give."""

from collections.abc import Iterable

from flightwatch.decision.rules import RULES
from flightwatch.decision.signatures import SIGNATURES
from flightwatch.history import History

MARGIN = 1.1
"""Over the healthy peak, for the vehicles that were not there."""
LOWEST = 0.95
"""A rule's tolerance is what matters, so a quiet fleet lowers it only a little."""
LOWEST_OF_SENSORS = 1.15
"""Sensors are disturbed in more ways than any fleet shows, and their small errors do little harm."""
HIGHEST = 1.5
"""A flight that would need more is an outlier, or not healthy, and keeps its false alarm."""
SECONDS_AN_ALARM = 10 * 3600
"""The false-alarm budget, which goes to the highest peaks of all the rules together."""

_SENSORS = ("imu", "compass", "barometer", "gps", "airspeed")
_FITTED = {
    rule.name: LOWEST_OF_SENSORS if SIGNATURES[rule.fault].subsystem in _SENSORS else LOWEST
    for rule in RULES
    if rule.pace_s
}
"""With the lowest threshold of each. The rest are plain rules, whose limits are no matter of statistics."""


def healthy_peaks(history: History, healthy_until_s: float, ignored: Iterable[str] = ()) -> dict[str, float]:
    """By rule. `ignored` rules are those of a subsystem that has a standing fault."""
    peaks: dict[str, float] = {}
    for time_s, name, score in history.suspicions:
        if time_s < healthy_until_s:
            peaks[name] = max(score, peaks.get(name, 0.0))
    return {name: peak for name, peak in peaks.items() if name not in set(ignored)}


def fit_thresholds(flights: Iterable[dict[str, float]], healthy_s: float) -> dict[str, float]:
    """From each flight's `healthy_peaks`, and the healthy time in them all."""
    peaks = [(peak, name) for each in flights for name, peak in each.items() if name in _FITTED]
    ranked = sorted((each for each in peaks if MARGIN * each[0] <= HIGHEST), reverse=True)
    conceded = max(0, int(healthy_s // SECONDS_AN_ALARM) - (len(peaks) - len(ranked)))
    thresholds = dict(_FITTED)
    for peak, name in ranked[conceded:]:
        thresholds[name] = max(thresholds[name], round(MARGIN * peak, 3))
    return thresholds
