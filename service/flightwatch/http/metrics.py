"""The service's state as Prometheus metrics. Nothing is computed until a scrape asks."""

import time
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from types import SimpleNamespace
from typing import get_args

from prometheus_client import Metric, generate_latest

from flightwatch import __version__
from flightwatch.alerts.alert import SEVERITY_RANK
from flightwatch.decision.status import Status
from flightwatch.http.state import ServiceState
from flightwatch.http.verdict import live_verdict, live_watches
from flightwatch.reports.table import printable
from flightwatch.reports.verdict import State

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_FAMILIES = {
    # name: (label names, help). A name that ends in _total is a counter, and any other is a gauge.
    "build_info": (("version",), "The running release."),
    "bundle_info": (("bundle",), "The model that judges."),
    "vehicle_info": (("name", "airframe", "firmware"), "The vehicle that is watched."),
    "state": (("state",), "1 for the state that the page shows."),
    "engine_up": ((), "1 while detection runs."),
    "problems": ((), "Problems of the service itself."),
    "problem": (("name",), "1 for each problem of the service itself."),
    "armed": ((), "1 if the vehicle was armed when last heard."),
    "airborne": ((), "1 if the vehicle was in the air when last heard."),
    "score": (("subsystem",), "Evidence of a fault, where 1 is the threshold."),
    "window_score": ((), "The autoencoder's score of the newest window, where 1 is the threshold."),
    "windows_scored_total": ((), "Windows that the autoencoder has scored."),
    "sensitivity": (("subsystem",), "The factor on each score that the config file changes."),
    "muted": (("name",), "1 for each channel, stream or subsystem that the config file mutes."),
    "health_findings": (("subsystem", "vital"), "Standing findings of the health record."),
    "vital": (("name",), "Each vital of the last flight, in SI units or as a share of 1."),
    "recorded_flights": ((), "Flights in this vehicle's health record."),
    "coverage": (("subsystem",), "1 if watched, 0.5 if degraded, 0 if muted or not watched."),
    "active_alerts": (("severity",), "Open alerts."),
    "alert_active": (("severity", "subsystem", "kind"), "Open alerts of each sort that has any."),
    "alerts_total": (("severity",), "Alerts of this run that reached each severity, link alerts aside."),
    "message_rate_hertz": (("stream",), "The recent rate of each stream."),
    "link_up": ((), "1 while telemetry arrives."),
    "link_messages_total": ((), "Messages received."),
    "link_lost_messages_total": ((), "Messages missing from the sequence."),
    "link_corrupt_messages_total": ((), "Messages that failed their checksum."),
    "link_reconnects_total": ((), "Times that the link was opened again."),
    "dropped_samples_total": (("reason",), "Samples that the engine could not use."),
    "scoring_seconds_total": ((), "Time spent scoring."),
    "scoring_batches_total": ((), "Batches scored."),
    "scoring_skipped_total": ((), "Samples skipped in order to catch up."),
    "scoring_lag_seconds": ((), "How long the last batch waited to be scored."),
    "process_cpu_seconds_total": ((), "CPU time of the whole service."),
}
_COVERAGE = {"watched": 1.0, "degraded": 0.5, "muted": 0.0, "not_watched": 0.0}

Reading = tuple[str, dict[tuple[str, ...], float]]
"""A family's name, and its values by label values."""


def render(service: ServiceState) -> str:
    """prometheus_client words each line once. A scrape only fills in the numbers."""
    return "".join(
        _template(name, tuple(values)) % tuple(values.values()) for name, values in _readings(service)
    )


@lru_cache(maxsize=256)
def _template(name: str, series: tuple[tuple[str, ...], ...]) -> str:
    labels, description = _FAMILIES[name]
    kind = "counter" if name.endswith("_total") else "gauge"
    family = Metric(f"flightwatch_{name.removesuffix('_total')}", description, kind)
    for label_values in series:
        family.add_sample(
            f"flightwatch_{name}", dict(zip(labels, map(printable, label_values), strict=True)), 0
        )
    text = generate_latest(SimpleNamespace(collect=lambda: [family])).decode()
    return text.replace("%", "%%").replace(" 0.0\n", " %.10g\n")


def _readings(service: ServiceState) -> Iterator[Reading]:
    state = live_verdict(service).state
    problems, link, scoring = service.problems, service.link, service.scoring
    active = [entry.alert for entry in service.alerts.active()]
    yield "build_info", {(__version__,): 1}
    yield "bundle_info", {(service.bundle,): 1}
    yield "state", {(name,): name == state for name in get_args(State)}
    yield "engine_up", {(): service.liveness == "running"}
    yield "problems", {(): len(problems)}
    yield "problem", {(name,): 1 for name in problems}
    yield "active_alerts", {(name,): sum(a.severity == name for a in active) for name in SEVERITY_RANK}
    yield "alert_active", dict(Counter((a.severity, a.subsystem, a.kind) for a in active))
    yield "alerts_total", {(name,): service.raised[name] for name in SEVERITY_RANK}
    yield "link_up", {(): link.up}
    yield "link_messages_total", {(): link.messages}
    yield "link_lost_messages_total", {(): link.lost_messages}
    yield "link_corrupt_messages_total", {(): link.corrupt_messages}
    yield "link_reconnects_total", {(): link.reconnects}
    yield "scoring_seconds_total", {(): scoring.seconds}
    yield "scoring_batches_total", {(): scoring.batches}
    yield "scoring_skipped_total", {(): scoring.skipped}
    yield "scoring_lag_seconds", {(): scoring.lag_s}
    yield "process_cpu_seconds_total", {(): time.process_time()}
    yield "sensitivity", {(name,): factor for name, factor in service.config.sensitivity.items()}
    yield "muted", {(name,): 1 for name in sorted(service.config.muted)}
    latest = service.health.latest
    yield "health_findings", dict(Counter((each.subsystem, each.vital) for each in service.health.findings))
    yield "vital", {(name,): value for name, value in latest.vitals.items()} if latest else {}
    yield "recorded_flights", {(): latest.number if latest else 0}
    status = service.status
    yield "windows_scored_total", {(): status.windows_scored if status else 0}
    yield "window_score", {(): round(status.window_score, 3) if status and service.is_hearing else 0}
    if status is not None:
        yield from _vehicle_readings(service, status)


def _vehicle_readings(service: ServiceState, status: Status) -> Iterator[Reading]:
    fitted = {name: watch for name, watch in live_watches(service).items() if watch.applies}
    yield "vehicle_info", {(service.vehicle, status.airframe, status.firmware): 1}
    yield "armed", {(): status.airborne if status.armed is None else status.armed}
    yield "airborne", {(): status.airborne}
    yield "score", {(name,): round(watch.score, 3) for name, watch in fitted.items()}
    yield "coverage", {(name,): _COVERAGE[watch.state] for name, watch in fitted.items()}
    yield "message_rate_hertz", {(name,): round(rate, 1) for name, rate in status.rates_hz.items()}
    yield "dropped_samples_total", {("late",): status.late_samples, ("invalid",): status.invalid_samples}
