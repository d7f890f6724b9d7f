"""What the API says, as typed JSON documents. The OpenAPI description is made from these."""

from dataclasses import dataclass, replace
from typing import Literal

from flightwatch import __version__
from flightwatch.alerts.alert import Alert
from flightwatch.decision.status import Status, Watch
from flightwatch.health.flights import Finding, FlightHealth
from flightwatch.http.state import LinkStats, Liveness, ServiceState
from flightwatch.http.verdict import live_verdict, live_watches
from flightwatch.reports.evidence import Series
from flightwatch.reports.verdict import State
from flightwatch.telemetry.samples import Airframe, Regime
from flightwatch.telemetry.streams import Subsystem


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
class Flight:
    time_s: float
    number: int
    airframe: Airframe
    firmware: str
    mode: str
    armed: bool | None
    airborne: bool
    regime: Regime
    windows_scored: int
    window_score: float | None
    """The autoencoder's, where 1 is the threshold. Null while it scores nothing."""


@dataclass(frozen=True)
class HealthSummary:
    vehicle: str
    flights: int
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class HealthFlights:
    """Oldest first."""

    flights: list[FlightHealth]


@dataclass(frozen=True)
class ServiceStatus:
    """`flight` is null, and `subsystems` is empty, until telemetry has come."""

    state: State
    summary: str
    action: str
    notes: tuple[str, ...]
    vehicle: str
    version: str
    bundle: str
    engine: Liveness
    problems: dict[str, str]
    link: LinkStats
    flight: Flight | None
    subsystems: dict[Subsystem, Watch]
    rates_hz: dict[str, float]
    health: HealthSummary | None
    """Null until the vehicle has a flight on record."""
    muted: list[str]
    sensitivity: dict[str, float]


@dataclass(frozen=True)
class Scores:
    times_s: list[float]
    scores: dict[Subsystem, Series]
    window_scores: Series


@dataclass(frozen=True)
class Recording:
    name: str
    bytes: int
    modified_utc: str


@dataclass(frozen=True)
class Recordings:
    recordings: list[Recording]


def health(service: ServiceState) -> Health:
    liveness, problems = service.liveness, sorted(service.problems)
    if liveness != "running":
        return Health(liveness, problems)
    return Health("degraded" if problems else "ok", problems)


def service_status(service: ServiceState) -> ServiceStatus:
    now, latest = service.status, service.health.latest
    return ServiceStatus(
        **vars(live_verdict(service)),
        vehicle=service.vehicle,
        version=__version__,
        bundle=service.bundle,
        engine=service.liveness,
        problems=service.problems,
        link=service.link,
        flight=_flight(now, service.is_hearing) if now else None,
        subsystems={name: _rounded(watch) for name, watch in live_watches(service).items()},
        rates_hz={name: round(rate, 1) for name, rate in now.rates_hz.items()} if now else {},
        health=HealthSummary(latest.vehicle, latest.number, service.health.findings) if latest else None,
        muted=sorted(service.config.muted),
        sensitivity=dict(service.config.sensitivity),
    )


def recent_scores(service: ServiceState) -> Scores:
    history = list(service.history)
    scores: dict[Subsystem, Series] = {}
    for name in history[-1].subsystems if history else ():
        watches = (status.subsystems.get(name) for status in history)
        scores[name] = [round(watch.score, 2) if watch and watch.is_on else None for watch in watches]
    times_s = [round(status.time_s, 1) for status in history]
    return Scores(times_s, scores, list(map(window_score, history)))


def window_score(status: Status) -> float | None:
    return round(status.window_score, 2) if status.airborne and status.windows_scored else None


def _flight(now: Status, is_heard: bool) -> Flight:
    return Flight(
        time_s=round(now.time_s, 1),
        number=now.flight,
        airframe=now.airframe,
        firmware=now.firmware,
        mode=now.mode,
        armed=now.armed,
        airborne=now.airborne,
        regime=now.regime,
        windows_scored=now.windows_scored,
        window_score=window_score(now) if is_heard else None,
    )


def _rounded(watch: Watch) -> Watch:
    return replace(watch, score=round(watch.score, 2))
