"""The checks' thresholds and an airframe's profile, from replays of healthy flying.

Both take pairs of a history, made with `keep_grid`, and the time until which that recording is healthy.
"""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from flightwatch.alerts.catalogue import DIAGNOSES
from flightwatch.history import History

MARGIN = 1.1
RECORDINGS_PER_OUTLIER = 40
"""Among this many recordings that are called healthy, one may hide a real fault."""


def calibrate_checks(histories: Sequence[tuple[History, float]]) -> dict[str, float]:
    """By symptom: a margin over the strongest healthy evidence, and never under the check's floor of 1."""
    peaks: dict[str, list[float]] = defaultdict(list)
    for history, healthy_until_s in histories:
        strongest: dict[str, float] = defaultdict(float)
        for time_s, name, evidence in history.suspicions:
            if time_s < healthy_until_s and DIAGNOSES[name].severity != "info":
                strongest[name] = max(strongest[name], evidence)
        for name, evidence in strongest.items():
            peaks[name].append(evidence)
    outliers = min(1, len(histories) // RECORDINGS_PER_OUTLIER)
    trusted = {name: sorted(values, reverse=True)[outliers:] for name, values in sorted(peaks.items())}
    return {name: round(max(1.0, MARGIN * values[0]), 3) for name, values in trusted.items() if values}


def profile_airframe(histories: Sequence[tuple[History, float]]) -> dict[str, float]:
    """The median of each trait, and the level that it stays under nine seconds in ten."""
    measured: dict[str, list[float]] = defaultdict(list)
    for history, healthy_until_s in histories:
        for time_s, traits in history.traits:
            if time_s < healthy_until_s:
                for name, value in traits.items():
                    measured[name].append(value)
    profile: dict[str, float] = {}
    for name, values in sorted(measured.items()):
        if len(values) >= 10:
            deciles = statistics.quantiles(values, n=10)
            profile |= {name: round(deciles[4], 4), f"{name}.high": round(deciles[8], 4)}
    return profile
