"""A flight as it was measured, or as much of one as came with no break in the data."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.health.balance import MotorLayout

_LONGEST_BREAK_S = 600.0


@dataclass(frozen=True)
class FlightPart:
    started_utc: str | None
    airborne_s: float
    vitals: dict[str, float]
    layout: MotorLayout
    airframe: str
    alarms: dict[str, tuple[Subsystem, str]]
    """By alert id: the subsystem and the message."""
    begins_in_air: bool = False
    ends_in_air: bool = False

    def is_continued_by(self, later: "FlightPart") -> bool:
        if not (self.ends_in_air and later.begins_in_air):
            return False
        if self.started_utc is None or later.started_utc is None:
            return True
        return (
            0 <= _seconds(later.started_utc) - _seconds(self.started_utc) < self.airborne_s + _LONGEST_BREAK_S
        )

    def joined(self, later: "FlightPart") -> "FlightPart":
        """Each vital is that of the longer part."""
        shorter, longer = sorted((self, later), key=lambda part: part.airborne_s)
        return replace(
            longer,
            started_utc=self.started_utc or later.started_utc,
            airborne_s=round(self.airborne_s + later.airborne_s, 1),
            vitals=(shorter.vitals if shorter.layout.outputs == longer.layout.outputs else {})
            | longer.vitals,
            alarms=self.alarms | later.alarms,
            begins_in_air=self.begins_in_air,
            ends_in_air=later.ends_in_air,
        )

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "layout": vars(self.layout)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "FlightPart":
        alarms = {key: tuple(alarm) for key, alarm in fields["alarms"].items()}
        return cls(**{**fields, "layout": layout_from_json(fields["layout"]), "alarms": alarms})


def layout_from_json(fields: dict[str, Any]) -> MotorLayout:
    return MotorLayout(tuple(fields["outputs"]), tuple(fields["names"]), tuple(map(tuple, fields["places"])))


def _seconds(utc: str) -> float:
    return datetime.fromisoformat(utc.replace("Z", "+00:00")).timestamp()
