"""What the API and the report say, as typed JSON documents. The OpenAPI description is made from these."""

import json
import math
from dataclasses import dataclass
from typing import Literal

from flightwatch import __version__
from flightwatch.alerts.alert import Alert, Evidence
from flightwatch.decision.status import Status, Watch
from flightwatch.http.state import LinkStats, Liveness, ServiceState
from flightwatch.reports.verdict import NO_TELEMETRY, State, Verdict, by_alarms, by_coverage, is_covered
from flightwatch.telemetry.samples import Airframe
from flightwatch.telemetry.streams import Subsystem

Series = list[float | None]


@dataclass(frozen=True)
class Refusal:
    detail: str


@dataclass(frozen=True)
class Health:
    status: Literal["ok", "degraded", "starting", "dead"]
    problems: list[str]


@dataclass(frozen=True)
class AlertPage:
    """Oldest first. `next_cursor` is there only if older alerts are left."""

    alerts: list[Alert]
    next_cursor: str = ""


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


@dataclass(frozen=True, kw_only=True)
class AlertDetail(Alert):
    evidence: EvidencePlots | None


@dataclass(frozen=True)
class Flight:
    time_s: float
    number: int
    airframe: Airframe
    firmware: str
    mode: str
    armed: bool | None
    airborne: bool


@dataclass(frozen=True)
class ServiceStatus:
    """`flight` is null, and `subsystems` is empty, until telemetry has come."""

    state: State
    summary: str
    vehicle: str
    version: str
    bundle: str
    engine: Liveness
    problems: dict[str, str]
    link: LinkStats
    flight: Flight | None
    subsystems: dict[Subsystem, Watch]
    rates_hz: dict[str, float]


@dataclass(frozen=True)
class Scores:
    times_s: list[float]
    scores: dict[Subsystem, Series]


@dataclass(frozen=True)
class Recording:
    name: str
    bytes: int
    modified_utc: str


@dataclass(frozen=True)
class Recordings:
    recordings: list[Recording]


def to_json(document: object) -> str:
    return json.dumps(document, default=vars, separators=(",", ":"))


def health(service: ServiceState) -> Health:
    liveness, problems = service.liveness, sorted(service.problems)
    if liveness != "running":
        return Health(liveness, problems)
    return Health("degraded" if problems else "ok", problems)


def live_verdict(service: ServiceState) -> Verdict:
    if service.liveness == "dead":
        return Verdict("not_watching", service.problems.get("engine", "Detection has stopped"))
    heard = service.status is not None and service.link.up
    if alarmed := by_alarms(entry.alert for entry in service.alerts.active()):
        return alarmed if heard else Verdict(alarmed.state, f"{alarmed.summary}. Telemetry has since stopped")
    if not heard:
        return NO_TELEMETRY
    covered = by_coverage(live_watches(service))
    if service.raised["warning"] or service.raised["critical"]:
        return Verdict(covered.state, f"{covered.summary}. An earlier alarm has ended")
    return covered


def live_watches(service: ServiceState) -> dict[Subsystem, Watch]:
    """The engine's last word on coverage holds only while it runs and telemetry comes."""
    watches = service.status.subsystems if service.status else {}
    if service.liveness != "dead" and service.link.up:
        return watches
    reason = "Detection has stopped" if service.liveness == "dead" else "No telemetry"
    return {name: Watch("not_watched", 0.0, (), reason, watch.applies) for name, watch in watches.items()}


def service_status(service: ServiceState) -> ServiceStatus:
    now = service.status
    return ServiceStatus(
        **vars(live_verdict(service)),
        vehicle=service.vehicle,
        version=__version__,
        bundle=service.bundle,
        engine=service.liveness,
        problems=service.problems,
        link=service.link,
        flight=_flight(now) if now else None,
        subsystems={name: _rounded(watch) for name, watch in live_watches(service).items()},
        rates_hz={name: round(rate, 1) for name, rate in now.rates_hz.items()} if now else {},
    )


def recent_scores(service: ServiceState) -> Scores:
    history = list(service.history)
    scores: dict[Subsystem, Series] = {}
    for name in history[-1].subsystems if history else ():
        watches = (status.subsystems.get(name) for status in history)
        scores[name] = [round(watch.score, 2) if watch and is_covered(watch) else None for watch in watches]
    return Scores([round(status.time_s, 1) for status in history], scores)


def alert_detail(alert: Alert, evidence: Evidence | None) -> AlertDetail:
    if evidence is None:
        return AlertDetail(**vars(alert), evidence=None)
    plots = EvidencePlots(
        times_s=[round(time_s, 3) for time_s in evidence.times_s],
        channels=evidence.channels,
        units=evidence.units,
        signals=[_as_plotted(row, row) for row in evidence.signals],
        reconstruction=list(map(_as_plotted, evidence.reconstruction, evidence.signals)),
        loss=[shortened(row, 3) for row in evidence.loss],
        edges=[shortened(row, 3) for row in evidence.edges],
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


def _flight(now: Status) -> Flight:
    return Flight(
        round(now.time_s, 1), now.flight, now.airframe, now.firmware, now.mode, now.armed, now.airborne
    )


def _rounded(watch: Watch) -> Watch:
    return Watch(watch.state, round(watch.score, 2), watch.lacking, watch.reason, watch.applies)
