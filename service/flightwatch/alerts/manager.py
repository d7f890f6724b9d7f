"""An alert's life: symptoms open it, make it worse and, by staying away, close it. One fault is one alert."""

import bisect
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from flightwatch.alerts.alert import SEVERITY_RANK, Alert, AlertEvent, Evidence
from flightwatch.alerts.catalogue import CONSEQUENCES, UNCLASSIFIED, Certainty, Diagnosis, message
from flightwatch.decision.symptom import Symptom
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.streams import Subsystem

CORRECTABLE_S = 2.0
"""For this long after it is raised, an alert may change its subsystem."""
CLOSING_SCORE = 0.5
CLOSING_AFTER_S = 10.0

_EVIDENCE_AGES_S = (1.8, 8.0)
"""When the autoencoder looks again, as more of the fault has been seen."""
_KIND_AGES_S = (0.5, 1.0, 1.8, 3.0, 5.0, 8.0, 12.0, 16.0, 20.0)
"""When WTDAN does. It also looks when the fault ends, which is what tells some kinds apart."""
_AFTERMATH_S = 10.0
_WORTH_AN_UPDATE = 1.25
_SELF_CONTAINED: frozenset[Subsystem] = frozenset({"custom", "link"})


@dataclass(frozen=True)
class Review:
    """What the autoencoder makes of a symptom."""

    channels: tuple[str, ...]
    onset: float
    evidence: Evidence | None


class Reviewer(Protocol):
    def locate(self, symptom: Symptom, now: float) -> Review: ...

    def classify(self, channel: str) -> tuple[str, float]:
        """The kind of a sensor's fault and the confidence in it, which is 0 if it looks normal."""


@dataclass
class _Incident:
    alert: Alert
    cause: Symptom
    symptoms: list[Symptom]
    raised_at: float
    active_at: float
    peak: float
    confidence: float = 0.0
    is_fading: bool = False
    evidence_due: list[float] = field(default_factory=list)
    kind_due: list[float] = field(default_factory=list)

    def restart(self, now: float) -> None:
        self.raised_at = now
        self.evidence_due = [now + age for age in _EVIDENCE_AGES_S if self.cause.diagnosis.severity != "info"]
        self.kind_due = [now + age for age in _KIND_AGES_S]


class AlertKeeper:
    """Is handed the time and the symptoms that are over their thresholds, and returns what changed."""

    def __init__(self, vehicle: str, run_id: str, bundle: str, clock: Clock, reviewer: Reviewer) -> None:
        self.flight = 0
        self.incidents: list[_Incident] = []
        self._vehicle, self._run_id, self._bundle = vehicle, run_id, bundle
        self._clock, self._reviewer = clock, reviewer
        self._raised = 0

    def update(self, now: float, firing: Sequence[Symptom]) -> list[AlertEvent]:
        events: list[AlertEvent] = []
        for symptom in sorted(firing, key=_precedence, reverse=True):
            if not any(symptom in incident.symptoms for incident in self.incidents):
                events += self._admit(symptom, now)
        for incident in list(self.incidents):
            events += self._follow(incident, now)
        return events

    def close_all(self, now: float) -> list[AlertEvent]:
        return [self._close(incident, now) for incident in list(self.incidents)]

    def leave_open(self) -> list[AlertEvent]:
        """The data has ended. Gives each open alert its final peak, and no end."""
        return [self._change(incident) for incident in self.incidents]

    def new_alert(self, now: float, **fields: Any) -> Alert:
        self._raised += 1
        identity = f"{self._run_id}/{self._vehicle}/{self._raised}/{now:.3f}/{self._clock.utc(now)}/{fields}"
        raised_s = self._clock.reported(now)
        return Alert(
            **{
                "id": hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:20],
                "vehicle": self._vehicle,
                "flight": self.flight,
                "raised_utc": self._clock.utc(now),
                "bundle": self._bundle,
                "channels": (),
                "onset_s": raised_s,
                "raised_s": raised_s,
                "ended_s": None,
                "score": 1.0,
                **fields,
            }
        )

    def _admit(self, symptom: Symptom, now: float) -> list[AlertEvent]:
        alarms_first = sorted(self.incidents, key=lambda each: each.alert.severity == "info")
        incident = next((each for each in alarms_first if _accounts_for(each, symptom, now)), None)
        if incident is None:
            return [self._open(symptom, now)]
        incident.symptoms.append(symptom)
        alert, diagnosis = incident.alert, symptom.diagnosis
        changes: dict[str, Any] = {}
        evidence = None
        is_promoted = alert.severity == "info" and diagnosis.severity != "info"
        may_rename = now - incident.raised_at < CORRECTABLE_S or diagnosis.subsystem == alert.subsystem
        if _is_contact(incident.cause.diagnosis):
            may_rename = _is_contact(diagnosis)
        if may_rename and _precedence(symptom)[:3] > _precedence(incident.cause)[:3]:
            incident.cause = symptom
            changes, incident.confidence, evidence = self._describe(symptom, now)
            if not is_promoted:
                changes["onset_s"] = min(changes["onset_s"], alert.onset_s)
        if is_promoted:
            incident.restart(now)
            changes |= {"raised_s": self._clock.reported(now), "raised_utc": self._clock.utc(now)}
        if SEVERITY_RANK[diagnosis.severity] > SEVERITY_RANK[alert.severity]:
            changes["severity"] = diagnosis.severity
        outcome = f"; then {diagnosis.headline}"
        if (
            (diagnosis.severity == "critical" or _is_contact(diagnosis))
            and incident.cause is not symptom
            and outcome not in alert.message
        ):
            changes["message"] = alert.message + outcome
        return [self._change(incident, evidence, **changes)] if changes else []

    def _open(self, symptom: Symptom, now: float) -> AlertEvent:
        fields, confidence, evidence = self._describe(symptom, now)
        alert = self.new_alert(
            now, severity=symptom.diagnosis.severity, score=round(symptom.score, 2), **fields
        )
        self.incidents.append(_Incident(alert, symptom, [symptom], now, now, symptom.score, confidence))
        self.incidents[-1].restart(now)
        return AlertEvent("opened", alert, evidence)

    def _describe(self, symptom: Symptom, now: float) -> tuple[dict[str, Any], float, Evidence | None]:
        review, kind, confidence = self._reviewer.locate(symptom, now), symptom.diagnosis.kind, 0.0
        if kind == UNCLASSIFIED and symptom.diagnosis.subsystem != "custom":
            kind, confidence = self._reviewer.classify(review.channels[0])
        fields = {
            "subsystem": symptom.diagnosis.subsystem,
            "kind": kind,
            "channels": review.channels,
            "onset_s": self._clock.reported(min(review.onset, now)),
            "message": message(symptom.diagnosis, symptom.part),
        }
        return fields, confidence, review.evidence

    def _follow(self, incident: _Incident, now: float) -> list[AlertEvent]:
        score, cause = max([symptom.score for symptom in incident.symptoms]), incident.cause
        if score > incident.peak:
            incident.peak = score
        if score >= CLOSING_SCORE:
            incident.active_at, incident.is_fading = now, False
        elif now - incident.active_at >= CLOSING_AFTER_S:
            return [self._close(incident, incident.active_at)]
        elif not incident.is_fading:
            incident.is_fading = True
            bisect.insort(incident.kind_due, now + 0.3)

        changes: dict[str, Any] = {}
        evidence = None
        if incident.evidence_due and now >= incident.evidence_due[0]:
            del incident.evidence_due[0]
            review = self._reviewer.locate(cause, now)
            evidence = review.evidence
            if now - incident.raised_at < CORRECTABLE_S and cause.score >= 1:
                changes["channels"] = review.channels
                changes["message"] = message(cause.diagnosis, cause.part) + "".join(
                    incident.alert.message.partition("; then ")[1:]
                )
        if incident.kind_due and now >= incident.kind_due[0]:
            del incident.kind_due[0]
            if cause.diagnosis.kind == UNCLASSIFIED and cause.diagnosis.subsystem != "custom":
                kind, confidence = self._reviewer.classify(
                    changes.get("channels", incident.alert.channels)[0]
                )
                if confidence > incident.confidence:
                    incident.confidence, changes["kind"] = confidence, kind
        changes = {name: value for name, value in changes.items() if getattr(incident.alert, name) != value}
        if changes or evidence or incident.peak > incident.alert.score * _WORTH_AN_UPDATE:
            return [self._change(incident, evidence, **changes)]
        return []

    def _change(self, incident: _Incident, evidence: Evidence | None = None, **changes: Any) -> AlertEvent:
        alert = replace(incident.alert, score=round(incident.peak, 2), **changes)
        incident.alert = alert = replace(alert, onset_s=min(alert.onset_s, alert.raised_s))
        return AlertEvent("updated", alert, evidence)

    def _close(self, incident: _Incident, ended_at: float) -> AlertEvent:
        self.incidents.remove(incident)
        ended_s = max(self._clock.reported(ended_at), incident.alert.raised_s)
        return AlertEvent("closed", self._change(incident, ended_s=ended_s).alert)


def _precedence(symptom: Symptom) -> tuple[bool, int, int, float]:
    diagnosis = symptom.diagnosis
    return diagnosis.severity != "info", diagnosis.certainty, SEVERITY_RANK[diagnosis.severity], symptom.score


def _is_contact(diagnosis: Diagnosis) -> bool:
    """Whatever the sensors say after the ground is met is the blow's effect, not its cause."""
    return diagnosis.subsystem == "airframe" and diagnosis.certainty == Certainty.OUTCOME


def _accounts_for(incident: _Incident, symptom: Symptom, now: float) -> bool:
    """Whether a new symptom belongs to an open alert, as its effect or as a better name for its cause."""
    cause, new = incident.cause.diagnosis, symptom.diagnosis
    if _SELF_CONTAINED & {cause.subsystem, new.subsystem}:
        return cause is new
    if cause.subsystem == new.subsystem or _is_contact(cause):
        return True
    if cause.severity == "info":
        return False
    if new.certainty == Certainty.OUTCOME or now - incident.raised_at < CORRECTABLE_S:
        return True
    if incident.is_fading and new.subsystem != "imu":  # the autopilot's estimates settle after a fault ends
        return False
    if new.subsystem == "propulsion" and now - incident.raised_at > _AFTERMATH_S:  # the pilot must hear of it
        return False
    return new.certainty < Certainty.CERTAIN and new.subsystem in CONSEQUENCES[cause.subsystem]
