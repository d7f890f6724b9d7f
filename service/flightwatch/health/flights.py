"""A flight as the health record shows it."""

from dataclasses import dataclass
from typing import Any, Literal

from flightwatch.telemetry.streams import Subsystem


@dataclass(frozen=True)
class Finding:
    """A vital that has moved away from this vehicle's earlier flights."""

    subsystem: Subsystem
    channels: tuple[str, ...]
    message: str
    brief: str
    """For the pilot: it fits one STATUSTEXT."""
    vital: str
    kind: Literal["step", "trend"]
    size: float
    unit: str
    flights: int
    """How many flights it has taken, or lasted."""


@dataclass(frozen=True)
class FlightHealth:
    vehicle: str
    number: int
    """Counts this vehicle's flights from 1."""
    started_utc: str | None
    airborne_s: float
    vitals: dict[str, float]
    findings: tuple[Finding, ...] = ()
    alarms: tuple[str, ...] = ()
    """The message of each alarm of this flight."""
    repairs: tuple[str, ...] = ()
    """What was recorded as repaired since the flight before."""
    file: str | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "file"}
        return {
            **({} if self.file is None else {"file": self.file}),
            **fields,
            "findings": [{**vars(each), "channels": list(each.channels)} for each in self.findings],
            "alarms": list(self.alarms),
            "repairs": list(self.repairs),
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "FlightHealth":
        return cls(
            **{
                **fields,
                "findings": tuple(map(finding_from_json, fields["findings"])),
                "alarms": tuple(fields["alarms"]),
                "repairs": tuple(fields["repairs"]),
            }
        )


def finding_from_json(fields: dict[str, Any]) -> Finding:
    return Finding(**{**fields, "channels": tuple(fields["channels"])})
