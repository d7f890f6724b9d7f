"""The one word, and the one line, that sum up a vehicle. What was not watched is never called healthy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from flightwatch.alerts.alert import SEVERITY_RANK, Alert
from flightwatch.decision.status import Watch
from flightwatch.telemetry.streams import Subsystem

if TYPE_CHECKING:
    from flightwatch.replay import Replay

State = Literal["critical", "warning", "not_watching", "healthy"]
"""Worst first."""


@dataclass(frozen=True)
class Verdict:
    state: State
    summary: str


NO_TELEMETRY = Verdict("not_watching", "No telemetry from a vehicle")
_LACKS_DATA = Verdict("not_watching", "The telemetry lacks the data to watch anything")


def is_covered(watch: Watch) -> bool:
    return watch.state in ("watched", "degraded")


def by_alarms(alerts: Iterable[Alert]) -> Verdict | None:
    """By the gravest alarm, and of those the first, which is the likeliest cause of the others."""
    alarms = (alert for alert in alerts if alert.is_alarm)
    worst = max(alarms, key=lambda alert: (SEVERITY_RANK[alert.severity], -alert.raised_s), default=None)
    if worst is None:
        return None
    return Verdict("critical" if worst.severity == "critical" else "warning", worst.message)


def by_coverage(subsystems: Mapping[Subsystem, Watch]) -> Verdict:
    fitted = [watch for watch in subsystems.values() if watch.applies]
    covered = sum(map(is_covered, fitted))
    return Verdict("healthy", f"{covered} of {len(fitted)} subsystems watched") if covered else _LACKS_DATA


def of_replay(result: "Replay") -> Verdict:
    verdict = by_alarms(result.alerts) or by_coverage(result.history.coverage)
    if verdict.state != "healthy":
        return verdict
    if not result.history.airborne_s:
        return Verdict("not_watching", "No flight was found in it, so nothing was judged")
    return Verdict("healthy", f"No alarm, with {verdict.summary}")
