"""The service's state as the statuses of a ROS `diagnostic_msgs/DiagnosticArray`."""

from dataclasses import dataclass

from flightwatch.alerts.alert import Alert
from flightwatch.http.documents import live_verdict, live_watches
from flightwatch.http.state import ServiceState
from flightwatch.reports.verdict import by_alarms

NAME = "flightwatch"
OK, WARN, ERROR, STALE = range(4)

_LEVELS = {"healthy": OK, "warning": WARN, "critical": ERROR, "not_watching": STALE}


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
    found = [Diagnostic(_LEVELS[whole.state], NAME, whole.summary, service.vehicle, service.problems)]
    active = [entry.alert for entry in service.alerts.active()]
    for name, watch in live_watches(service).items():
        own = [alert for alert in active if alert.subsystem == name]
        if verdict := by_alarms(own):
            alarm = next(alert for alert in own if alert.message == verdict.summary)
            level, message, values = _LEVELS[verdict.state], verdict.summary, _fields(alarm)
        elif watch.applies:
            level, values = STALE if watch.state == "not_watched" else OK, {"score": f"{watch.score:.2f}"}
            message = ": ".join(filter(None, (watch.state.replace("_", " "), watch.reason)))
        else:
            continue
        found.append(Diagnostic(level, f"{NAME}: {name}", message, service.vehicle, values))
    return found


def _fields(alarm: Alert) -> dict[str, str]:
    fields = {**alarm.to_json(), "channels": ", ".join(alarm.channels)}
    return {name: str(value) for name, value in fields.items() if value is not None}
