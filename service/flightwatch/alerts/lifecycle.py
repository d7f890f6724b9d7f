"""An alert's life: symptoms open it, make it worse and, by staying away, close it. One fault is one alert."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from flightwatch.alerts.alert import SEVERITY_RANK, Alert, AlertEvent, Evidence
from flightwatch.alerts.wording import CONSEQUENCES, Certainty, message
from flightwatch.detection.symptom import Symptom
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.streams import Subsystem

CORRECTABLE_S = 2.0
"""For this long after it is raised, an alert may change its subsystem."""
CLOSING_SCORE = 0.5
CLOSING_AFTER_S = 10.0

_REVIEWS_S = (0.5, 1.0, 1.8, 3.0, 5.0, 8.0, 12.0)
"""Ages at which the networks look again, as more of the fault has been seen."""
_WORTH_AN_UPDATE = 1.25
_SELF_CONTAINED: frozenset[Subsystem] = frozenset({"custom", "link"})


@dataclass(frozen=True)
class Review:
    """What the networks make of a symptom."""

    kind: str
    confidence: float
    channels: tuple[str, ...]
    onset: float
    evidence: Evidence | None


class Reviewer(Protocol):
    def __call__(self, symptom: Symptom, now: float) -> Review: ...


@dataclass
class _Incident:
    alert: Alert
    cause: Symptom
    symptoms: list[Symptom]
    raised_at: float
    active_at: float
    peak: float
    confidence: float
    reviews_due: list[float] = field(default_factory=lambda: list(_REVIEWS_S))


class AlertKeeper:
    """Is handed the time and the symptoms that are over their thresholds, and returns what changed."""

    def __init__(self, vehicle: str, run_id: str, bundle: str, clock: Clock, review: Reviewer) -> None:
        self.flight = 0
        self.incidents: list[_Incident] = []
        self._vehicle, self._run_id, self._bundle = vehicle, run_id, bundle
        self._clock, self._review = clock, review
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
        identity = f"{self._run_id}/{self._vehicle}/{self._raised}/{now:.3f}/{fields['kind']}"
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
        incident = next((each for each in self.incidents if _accounts_for(each, symptom, now)), None)
        if incident is None:
            return [self._open(symptom, now)]
        incident.symptoms.append(symptom)
        alert, diagnosis = incident.alert, symptom.diagnosis
        changes: dict[str, Any] = {}
        evidence = None
        if alert.severity == "info" and diagnosis.severity != "info":
            incident.raised_at, incident.reviews_due = now, list(_REVIEWS_S)
            changes = {"raised_s": self._clock.reported(now), "raised_utc": self._clock.utc(now)}
        may_rename = now - incident.raised_at < CORRECTABLE_S or diagnosis.subsystem == alert.subsystem
        if may_rename and _precedence(symptom)[:2] > _precedence(incident.cause)[:2]:
            review = self._review(symptom, now)
            incident.cause, incident.confidence, evidence = symptom, review.confidence, review.evidence
            changes |= self._description(symptom, review, now)
        if SEVERITY_RANK[diagnosis.severity] > SEVERITY_RANK[alert.severity]:
            changes["severity"] = diagnosis.severity
        if diagnosis.certainty == Certainty.OUTCOME and incident.cause is not symptom:
            outcome = diagnosis.headline.format(part=symptom.part)
            changes["message"] = f"{changes.get('message', alert.message)}; then {outcome}"
        return [self._change(incident, evidence, **changes)] if changes else []

    def _open(self, symptom: Symptom, now: float) -> AlertEvent:
        review = self._review(symptom, now)
        alert = self.new_alert(
            now,
            severity=symptom.diagnosis.severity,
            score=round(symptom.score, 2),
            **self._description(symptom, review, now),
        )
        self.incidents.append(
            _Incident(alert, symptom, [symptom], now, now, symptom.score, review.confidence)
        )
        return AlertEvent("opened", alert, review.evidence)

    def _description(self, symptom: Symptom, review: Review, now: float) -> dict[str, Any]:
        return {
            "subsystem": symptom.diagnosis.subsystem,
            "kind": review.kind,
            "channels": review.channels,
            "onset_s": self._clock.reported(min(review.onset, now)),
            "message": message(symptom.diagnosis, symptom.part),
        }

    def _follow(self, incident: _Incident, now: float) -> list[AlertEvent]:
        score = max(symptom.score for symptom in incident.symptoms)
        incident.peak = max(incident.peak, score)
        if score >= CLOSING_SCORE:
            incident.active_at = now
        elif now - incident.active_at >= CLOSING_AFTER_S:
            return [self._close(incident, incident.active_at)]
        if incident.reviews_due and now - incident.raised_at >= incident.reviews_due[0]:
            del incident.reviews_due[0]
            review = self._review(incident.cause, now)
            changes: dict[str, Any] = {}
            if review.confidence > incident.confidence:
                incident.confidence, changes["kind"] = review.confidence, review.kind
            if now - incident.raised_at < CORRECTABLE_S and incident.cause.score >= 1:
                changes["channels"] = review.channels
            return [self._change(incident, review.evidence, **changes)]
        return [self._change(incident)] if incident.peak > incident.alert.score * _WORTH_AN_UPDATE else []

    def _change(self, incident: _Incident, evidence: Evidence | None = None, **changes: Any) -> AlertEvent:
        alert = replace(incident.alert, score=round(incident.peak, 2), **changes)
        incident.alert = alert = replace(alert, onset_s=min(alert.onset_s, alert.raised_s))
        return AlertEvent("updated", alert, evidence)

    def _close(self, incident: _Incident, ended_at: float) -> AlertEvent:
        self.incidents.remove(incident)
        ended_s = max(self._clock.reported(ended_at), incident.alert.raised_s)
        return AlertEvent("closed", self._change(incident, ended_s=ended_s).alert)


def _precedence(symptom: Symptom) -> tuple[bool, int, float]:
    return symptom.diagnosis.severity != "info", symptom.diagnosis.certainty, symptom.score


def _accounts_for(incident: _Incident, symptom: Symptom, now: float) -> bool:
    """Whether a new symptom belongs to an open alert, as its consequence or as a better name for its cause."""
    cause, new = incident.cause.diagnosis, symptom.diagnosis
    if _SELF_CONTAINED & {cause.subsystem, new.subsystem}:
        return cause is new and incident.cause.channels == symptom.channels
    if cause.subsystem == new.subsystem:
        return True
    if cause.severity == "info":
        return False
    if new.certainty == Certainty.OUTCOME or now - incident.raised_at < CORRECTABLE_S:
        return True
    return new.certainty < Certainty.CERTAIN and new.subsystem in CONSEQUENCES[cause.subsystem]
