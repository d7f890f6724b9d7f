"""An alert with its evidence, as the API and the report give it."""

import json
import math
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert, Evidence

Series = list[float | None]


@dataclass(frozen=True)
class EvidencePlots:
    """Each matrix has a row per channel, the most suspect first, and a column per time."""

    times_s: list[float]
    channels: list[str]
    units: list[str]
    signals: list[Series]
    reconstruction: list[Series]
    loss: list[Series]
    edges: list[Series]
    limits: Series
    """For each channel, the size at which it raises an alarm. Only a residual has one."""


@dataclass(frozen=True, kw_only=True)
class AlertDetail(Alert):
    evidence: EvidencePlots | None


def to_json(document: object) -> str:
    return json.dumps(document, default=vars, separators=(",", ":"))


def alert_detail(alert: Alert, evidence: Evidence | None) -> AlertDetail:
    if evidence is None:
        return AlertDetail(**vars(alert), evidence=None)
    limits = evidence.limits or [None] * len(evidence.channels)
    plots = EvidencePlots(
        times_s=[round(time_s, 3) for time_s in evidence.times_s],
        channels=evidence.channels,
        units=evidence.units,
        signals=[_as_plotted(row, row) for row in evidence.signals],
        reconstruction=list(map(_as_plotted, evidence.reconstruction, evidence.signals)),
        loss=[shortened(row, 3) for row in evidence.loss],
        edges=[shortened(row, 3) for row in evidence.edges],
        limits=shortened([math.nan if limit is None else limit for limit in limits], 4),
    )
    return AlertDetail(**vars(alert), evidence=plots)


def shortened(values: list[float], digits: int) -> Series:
    """JSON has no NaN, and a radio link has no room for 17 digits."""
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values]


def _as_plotted(values: list[float], signal: list[float]) -> Series:
    """Keeps four digits of the signal's swing, however large its level: a barometer moves in its sixth."""
    known = [value for value in signal if math.isfinite(value)] or [0.0]
    swing, level = max(known) - min(known), max(map(abs, known))
    return shortened(values, 4 + round(math.log10(max(level / swing, 1))) if swing else 9)
