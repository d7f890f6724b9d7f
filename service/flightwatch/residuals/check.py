"""What all checks have in common."""

from dataclasses import dataclass
from typing import ClassVar, get_args

from flightwatch.decision.symptom import Symptom
from flightwatch.telemetry.samples import Airframe
from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.vehicle import Vehicle

ANY_AIRFRAME: frozenset[Airframe] = frozenset(get_args(Airframe))
MULTIROTOR: frozenset[Airframe] = frozenset({"multirotor"})
NOT_MULTIROTOR = ANY_AIRFRAME - MULTIROTOR
PLANE: frozenset[Airframe] = frozenset({"plane"})


@dataclass(frozen=True)
class Need:
    stream: str
    least_hz: float
    """Below this rate the check does not run."""
    full_hz: float
    """Below this rate its subsystem shows as degraded."""
    must_move: bool = True
    """A reading that has never changed is taken to come from no sensor."""


class Check:
    """Is made at take-off, or when its streams first come, and learns the vehicle from then on."""

    subsystem: ClassVar[Subsystem]
    airframes: ClassVar[frozenset[Airframe]] = ANY_AIRFRAME
    needs: ClassVar[tuple[Need, ...]]
    """`update` is called after each hop that brought a sample of the first."""
    is_extra: ClassVar[bool] = False
    """Its subsystem counts as fully watched without it."""
    spans_outages: ClassVar[bool] = False
    """It compares no reading with the one just before, so a gap in the data does it no harm."""

    symptoms: tuple[Symptom, ...]

    def __init__(self, flight: Vehicle, now: float) -> None:
        self.flight = flight
        self.phase = flight.phase
        self.started_at = now

    def update(self, now: float) -> None:
        raise NotImplementedError

    def hindrance(self, now: float) -> str:
        """Why it can find nothing at present although its streams come, if that is so."""
        return ""

    @property
    def outlasts_gaps(self) -> bool:
        """A check that began again would learn a fault that it has found as normal."""
        return self.spans_outages or any(symptom.score >= 1 for symptom in self.symptoms)

    def rest(self) -> None:
        for symptom in self.symptoms:
            symptom.evidence = 0.0
