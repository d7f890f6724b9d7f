"""An alert, its evidence, and the events of its life."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from flightwatch.telemetry.streams import Subsystem

Severity = Literal["info", "warning", "critical"]
SEVERITY_RANK: dict[Severity, int] = {"info": 0, "warning": 1, "critical": 2}


@dataclass(frozen=True)
class Alert:
    id: str
    vehicle: str
    flight: int
    raised_utc: str | None
    bundle: str
    severity: Severity
    subsystem: Subsystem
    kind: str
    channels: tuple[str, ...]
    onset_s: float
    raised_s: float
    ended_s: float | None
    score: float
    message: str
    action: str = ""
    """What the pilot should do: "land now", "land soon", "do not trust the compass", and so on."""
    size: float | None = None
    """How large the fault is, in `unit`, where physics gives a size."""
    unit: str | None = None
    raised_by: str = ""
    """The residual's name, or `autoencoder`."""

    @property
    def is_alarm(self) -> bool:
        return self.severity != "info" and self.subsystem != "link"

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "channels": list(self.channels)}


@dataclass(frozen=True)
class Evidence:
    """What the engine saw around the onset. Each matrix has a row per channel and a column per time."""

    times_s: list[float]
    channels: list[str]
    """The most suspect first."""
    units: list[str]
    signals: list[list[float]]
    reconstruction: list[list[float]]
    """What the autoencoder expected, in the signals' units."""
    loss: list[list[float]]
    edges: list[list[float]]
    limits: list[float | None] = field(default_factory=list)
    """For each channel, the size of its signal at which the alarm is raised. Only a residual has one."""


@dataclass(frozen=True)
class AlertEvent:
    change: Literal["opened", "updated", "closed"]
    alert: Alert
    evidence: Evidence | None = None
    """Replaces the alert's earlier evidence. None leaves that as it is."""
