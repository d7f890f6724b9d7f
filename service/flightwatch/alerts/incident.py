"""An open alert with its evidence, and which new symptoms belong to it."""

from dataclasses import dataclass, field

from flightwatch.alerts.alert import SEVERITY_RANK, Alert
from flightwatch.alerts.catalogue import CATALOGUE
from flightwatch.decision.signatures import SIGNATURES, Certainty, explains
from flightwatch.decision.symptom import Symptom
from flightwatch.decision.watcher import References

CORRECTABLE_S = 2.0
"""For this long after it is raised, an alert may change its subsystem."""
_AFTERMATH_S = 10.0
"""For this long after a crash or an upset, whatever the sensors say is its effect."""


@dataclass
class OpenFault:
    """An open alert, and what it takes to go on judging it in a later flight or after a restart."""

    alert: Alert
    fault: str
    motor: int | None = None
    references: References = field(default_factory=dict)


@dataclass
class Incident(OpenFault):
    cause: Symptom | None = None
    """None once the flight that raised it is over, until its evidence is seen again."""
    own: list[Symptom] = field(default_factory=list)
    """It stays open while any of these is raised."""
    effects: list[Symptom] = field(default_factory=list)
    outcomes: dict[str, float] = field(default_factory=dict)
    """What it has led to, and when that was last seen."""
    raised_at: float = -1e18
    onset: float = 0.0
    peak: float = 0.0
    reviews_due: list[float] = field(default_factory=list)
    proven_s: int = 0


def precedence(symptom: Symptom) -> tuple[bool, int, int, float]:
    severity = CATALOGUE[symptom.fault].severity
    return severity != "info", symptom.signature.certainty, SEVERITY_RANK[severity], symptom.score


def outranks(symptom: Symptom, other: Symptom) -> bool:
    """Whether the one is the better name for what the other shows."""
    # Whatever the sensors say at a blow is its effect, not its cause.
    if CATALOGUE[other.fault].leaves_a_mark:
        return symptom.fault == "impact" != other.fault
    if CATALOGUE[symptom.fault].leaves_a_mark:
        is_jarred = other.signature.subsystem not in ("propulsion", "control", "power")
        return is_jarred and other.signature.certainty < Certainty.CERTAIN
    if CATALOGUE[symptom.fault].severity == "info" or not explains(symptom.fault, other.fault):
        return False
    is_mutual = explains(other.fault, symptom.fault)
    return not is_mutual or symptom.signature.certainty > other.signature.certainty


def is_marked(incident: Incident) -> bool:
    return any(CATALOGUE[fault].leaves_a_mark for fault in (incident.fault, *incident.outcomes))


def accounts_for(incident: Incident, symptom: Symptom, now: float) -> bool:
    """Whether a new symptom belongs to an open alert, as its effect or as a better name for its cause."""
    alert, age_s = incident.alert, now - incident.raised_at
    is_same = alert.subsystem == symptom.signature.subsystem
    if any(now - at < _AFTERMATH_S and fault != "descent" for fault, at in incident.outcomes.items()):
        return symptom.signature.subsystem != "custom"
    if None not in (incident.motor, symptom.motor) and incident.motor != symptom.motor:
        is_lesser = symptom.signature.certainty < SIGNATURES[incident.fault].certainty
        return age_s < CORRECTABLE_S or (is_lesser and incident.cause is not None)
    if SIGNATURES[incident.fault].certainty == Certainty.OUTCOME and age_s >= CORRECTABLE_S:
        return (
            incident.fault == symptom.fault and incident.cause is not None and not is_marked(incident)
        ) or (incident.fault == "descent" and is_same)
    if incident.cause is None and CATALOGUE[symptom.fault].severity == "info":
        return False
    if incident.fault == symptom.fault == "battery" and symptom.channels[:1] != alert.channels[:1]:
        return age_s < CORRECTABLE_S
    if incident.cause is None or alert.severity == "info":
        return is_same and symptom.signature.certainty != Certainty.OUTCOME
    if symptom.signature.certainty == Certainty.OUTCOME:  # long after, it is news of its own
        return age_s < _AFTERMATH_S
    if symptom.signature.subsystem == "propulsion" and not is_same and age_s > _AFTERMATH_S:
        return False  # too grave to put down to an old fault
    return explains(incident.fault, symptom.fault) or (
        age_s < CORRECTABLE_S and explains(symptom.fault, incident.fault)
    )
