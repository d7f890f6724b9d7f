"""The service's state as the statuses of a ROS `diagnostic_msgs/DiagnosticArray`."""

from collections.abc import Mapping
from dataclasses import dataclass

from flightwatch.http.state import ServiceState
from flightwatch.http.verdict import live_verdict, live_watches
from flightwatch.reports.verdict import leading_alarm

NAME = "flightwatch"
OK, WARN, ERROR, STALE = range(4)

_LEVELS = {
    **dict.fromkeys(("healthy", "ready", "watched"), OK),
    **dict.fromkeys(("warning", "partial", "degraded", "muted"), WARN),
    "critical": ERROR,
    **dict.fromkeys(("not_watching", "not_watched"), STALE),
}


@dataclass(frozen=True)
class Diagnostic:
    level: int
    name: str
    message: str
    hardware_id: str
    values: dict[str, str]


def diagnostics(service: ServiceState) -> list[Diagnostic]:
    """One for the whole, then one for each subsystem that the vehicle has."""
    whole = live_verdict(service)
    values = {
        **service.problems,
        "state": whole.state,
        "action": whole.action,
        "notes": ". ".join(whole.notes),
    }
    found = [Diagnostic(_LEVELS[whole.state], NAME, whole.summary, service.vehicle, _given(values))]
    active = [entry.alert for entry in service.alerts.active()]
    for name, watch in live_watches(service).items():
        if alarm := leading_alarm(alert for alert in active if alert.subsystem == name):
            level, message = _LEVELS[alarm.severity], alarm.message
            values = _given({**alarm.to_json(), "channels": ", ".join(alarm.channels)})
        elif watch.applies:
            level, values = (
                _LEVELS[watch.state],
                _given({"score": f"{watch.score:.2f}", "remedy": watch.remedy}),
            )
            message = ": ".join(filter(None, (watch.state.replace("_", " "), watch.reason)))
        else:
            continue
        found.append(Diagnostic(level, f"{NAME}: {name}", message, service.vehicle, values))
    return found


def _given(fields: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items() if value not in (None, "")}
