"""An alert's life: symptoms open it and make it worse, and evidence of health closes it."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from flightwatch.alerts.alert import SEVERITY_RANK, Alert, AlertEvent, Evidence
from flightwatch.alerts.catalogue import CATALOGUE, LAND_NOW, UNCLASSIFIED
from flightwatch.alerts.incident import (
    CORRECTABLE_S,
    Incident,
    OpenFault,
    accounts_for,
    is_marked,
    outranks,
    precedence,
)
from flightwatch.alerts.review import Reviewer
from flightwatch.decision.signatures import SIGNATURES, Certainty
from flightwatch.decision.symptom import STIRRING, Symptom
from flightwatch.decision.watcher import References
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.streams import Subsystem

PROOF_S = 30
"""How long a later flight must show a subsystem sound, to close an alert that is left from an earlier one."""

_REVIEW_AGES_S = (0.5, 1.0, 1.8, 3.0, 5.0, 8.0, 12.0, 16.0, 20.0)
"""When WTDAN looks again, as more of the fault has been seen."""
_EVIDENCE_AGES_S = (1.8, 8.0)
_WITNESS = 0.65
_WORTH_AN_UPDATE = 1.25


class AlertManager:
    """Is handed the time and the symptoms that stir, and returns what changed."""

    def __init__(
        self,
        vehicle: str,
        run_id: str,
        bundle: str,
        clock: Clock,
        reviewer: Reviewer,
        on_outcome: Callable[[float, str], None],
    ) -> None:
        self.flight = 0
        self.incidents: list[Incident] = []
        self._vehicle, self._run_id, self._bundle = vehicle, run_id, bundle
        self._clock, self._reviewer, self._on_outcome = clock, reviewer, on_outcome
        self._raised = 0

    def update(self, now: float, stirring: Sequence[Symptom]) -> list[AlertEvent]:
        events: list[AlertEvent] = []
        for symptom in sorted(
            (each for each in stirring if each.is_raised and not each.is_stale), key=precedence, reverse=True
        ):
            if not self._is_taken(symptom):
                events += self._admit(symptom, stirring, now)
        for incident in [each for each in self.incidents if each.cause is not None]:
            events += self._follow(incident, now)
        return events

    def prove(self, now: float, scores: Mapping[Subsystem, float]) -> list[AlertEvent]:
        """Takes one second of flight, with the scores of the subsystems that are fully watched."""
        events = []
        for incident in [each for each in self.incidents if each.cause is None]:
            score = scores.get(incident.alert.subsystem)
            if score is not None:
                incident.proven_s = incident.proven_s + 1 if score < STIRRING else 0
            if incident.proven_s >= PROOF_S:
                events.append(self._close(incident, now))
        return events

    def end_flight(self, now: float, references: References) -> list[AlertEvent]:
        """Landing is no evidence of health, so an alarm stays open, unless it was already seen to be over."""
        events = []
        for incident in [each for each in self.incidents if each.cause is not None]:
            is_over = all(symptom.is_mending for symptom in incident.own) and not is_marked(incident)
            if is_over or not incident.alert.is_alarm or incident.fault == "descent":
                events.append(self._close(incident, max(symptom.unsound_at for symptom in incident.own)))
            else:
                events.append(self._change(incident))
                incident.references = self._own_references(incident, references)
                incident.cause, incident.own, incident.effects, incident.outcomes = None, [], [], {}
                incident.proven_s = 0
        return events

    def leave_open(self) -> list[AlertEvent]:
        """The data has ended. Gives each open alert its final peak, and no end."""
        return [self._change(incident) for incident in self.incidents]

    def open_faults(self, references: References) -> list[OpenFault]:
        return [
            OpenFault(each.alert, each.fault, each.motor, self._own_references(each, references))
            for each in self.incidents
            if each.alert.is_alarm
        ]

    def reopen(self, fault: OpenFault) -> None:
        if fault.fault in SIGNATURES:
            self.incidents.append(Incident(**vars(fault), peak=fault.alert.score))

    def close_alarms(self, now: float, ids: Collection[str]) -> list[AlertEvent]:
        """As after a repair. A fault that is still there is raised anew."""
        closing = [each for each in self.incidents if each.alert.id in ids]
        for incident in closing:
            incident.effects += incident.own
        return [self._close(incident, now) for incident in closing]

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

    def _own_references(self, incident: Incident, references: References) -> References:
        sources = {symptom.source for symptom in incident.own}
        return incident.references | {
            key: state for key, state in references.items() if key.rpartition("/")[2] in sources
        }

    def _is_taken(self, symptom: Symptom) -> bool:
        return any(symptom in each.own or symptom in each.effects for each in self.incidents)

    def _admit(self, symptom: Symptom, stirring: Sequence[Symptom], now: float) -> list[AlertEvent]:
        if symptom.signature.certainty == Certainty.OUTCOME and symptom.fault != "descent":
            self._on_outcome(now, CATALOGUE[symptom.fault].kind)
        alarms_first = sorted(
            self.incidents,
            key=lambda each: (
                each.alert.severity == "info",
                each.alert.subsystem != symptom.signature.subsystem,
            ),
        )
        incident = next((each for each in alarms_first if accounts_for(each, symptom, now)), None)
        if incident is not None:
            return self._join(incident, symptom, now)
        # Evidence that is not yet enough for an alarm still names the cause of one.
        witnesses = [
            each
            for each in stirring
            if each.score >= _WITNESS and not self._is_taken(each) and outranks(each, symptom)
        ]
        cause = max(witnesses, key=precedence, default=symptom)
        fields, onset, evidence = self._describe(cause, now)
        entry = CATALOGUE[cause.fault]
        alert = self.new_alert(now, severity=entry.severity, score=round(symptom.score, 2), **fields)
        incident = Incident(
            alert, cause.fault, cause.motor, {}, cause, [cause], onset=onset, peak=symptom.score
        )
        self._restart(incident, now)
        self.incidents.append(incident)
        events = [AlertEvent("opened", alert, evidence)]
        if cause is not symptom:
            events += self._join(incident, symptom, now)
            incident.own = [cause, symptom]
        return events

    def _join(self, incident: Incident, symptom: Symptom, now: float) -> list[AlertEvent]:
        alert, entry, signature = incident.alert, CATALOGUE[symptom.fault], symptom.signature
        changes: dict[str, Any] = {}
        evidence = None
        is_promoted = alert.severity == "info" and entry.severity != "info"
        is_same = signature.subsystem == alert.subsystem
        is_recent = now - incident.raised_at < CORRECTABLE_S
        may_rename = (
            is_promoted or is_recent or (is_same and (incident.fault == "descent" or not entry.leaves_a_mark))
        )
        if is_same and entry.kind == UNCLASSIFIED and incident.cause is not None and not is_promoted:
            # The first rule to see a sensor go wrong knows best which; later ones see what follows from it.
            may_rename = incident.cause.signature.certainty == Certainty.UNEXPLAINED
        if is_recent and (incident.fault, symptom.fault) == ("compass_strength", "compass"):
            may_rename = False
            changes["channels"] = symptom.channels  # a strength says little of which axis it is
            evidence = self._reviewer.review(symptom, now).evidence
        if incident.cause is None:  # it is back
            incident.cause = symptom
        elif may_rename and (is_promoted or outranks(symptom, incident.cause)):
            if not is_same:
                incident.own, incident.effects = [], incident.effects + incident.own
            incident.cause, incident.fault, incident.motor = symptom, symptom.fault, symptom.motor
            changes, onset, evidence = self._describe(symptom, now)
            changes["message"] += "".join(alert.message.partition("; then ")[1:])
            if is_same and changes["kind"] == UNCLASSIFIED:
                changes["kind"] = alert.kind
            if is_promoted or changes["onset_s"] < alert.onset_s:
                incident.onset = onset
            else:
                changes["onset_s"] = alert.onset_s
        is_own = symptom is incident.cause or (is_same and symptom.motor in (None, incident.motor))
        (incident.own if is_own else incident.effects).append(symptom)
        if is_promoted:
            self._restart(incident, now)
            changes |= {"raised_s": self._clock.reported(now), "raised_utc": self._clock.utc(now)}
        if SEVERITY_RANK[entry.severity] > SEVERITY_RANK[alert.severity]:
            changes["severity"] = entry.severity
        if incident.cause is not symptom and (entry.severity == "critical" or entry.leaves_a_mark):
            incident.outcomes[symptom.fault] = now
            if (outcome := f"; then {entry.headline}") not in alert.message:
                changes |= {"message": alert.message + outcome, "action": entry.action}
        if (
            alert.severity == "critical"
            and alert.action == LAND_NOW
            and "action" in changes
            and not entry.leaves_a_mark
        ):
            del changes["action"]
        return [self._change(incident, evidence, **changes)] if changes else []

    def _restart(self, incident: Incident, now: float) -> None:
        incident.raised_at, incident.reviews_due = now, list(_REVIEW_AGES_S)

    def _describe(self, symptom: Symptom, now: float) -> tuple[dict[str, Any], float, Evidence | None]:
        review, entry = self._reviewer.review(symptom, now), CATALOGUE[symptom.fault]
        fields = {
            "subsystem": symptom.signature.subsystem,
            "kind": self._kind(symptom, now - review.onset, entry.kind),
            "channels": review.channels,
            "onset_s": self._clock.reported(min(review.onset, now)),
            "message": entry.message(symptom.part),
            "action": entry.action,
            "raised_by": symptom.source,
            **_size(symptom),
        }
        return fields, review.onset, review.evidence

    def _kind(self, symptom: Symptom, since_onset_s: float, so_far: str) -> str:
        is_sensor = symptom.signature.subsystem in ("imu", "compass", "barometer", "airspeed")
        if CATALOGUE[symptom.fault].kind != UNCLASSIFIED or not is_sensor:
            return so_far
        kind, confidence = self._reviewer.classify(symptom, since_onset_s)
        return kind if confidence else so_far

    def _follow(self, incident: Incident, now: float) -> list[AlertEvent]:
        cause, alert = incident.cause, incident.alert
        assert cause is not None
        incident.effects = [symptom for symptom in incident.effects if symptom.is_raised]
        for symptom in (*incident.own, *incident.effects):
            if symptom.score >= 1 and (
                symptom.signature.certainty == Certainty.OUTCOME or symptom.fault == "spin"
            ):
                incident.outcomes[symptom.fault] = now
        if not any(symptom.is_raised for symptom in incident.own) and not is_marked(incident):
            return [self._close(incident, max(symptom.unsound_at for symptom in incident.own))]
        incident.peak = max(incident.peak, *(symptom.score for symptom in incident.own))

        changes: dict[str, Any] = {}
        evidence = None
        if incident.reviews_due and now - incident.raised_at >= incident.reviews_due[0]:
            age_s = incident.reviews_due.pop(0)
            changes["kind"] = self._kind(cause, now - incident.onset, alert.kind)
            if cause.score >= 1:
                changes |= _size(cause)
                if age_s < CORRECTABLE_S:
                    changes["channels"] = self._reviewer.channels(cause)[: len(alert.channels) + 1]
            channels = changes.get("channels", alert.channels)
            if (age_s in _EVIDENCE_AGES_S and alert.is_alarm) or channels[:1] != alert.channels[:1]:
                evidence = self._reviewer.review(cause, now, channels).evidence
        if cause.score >= incident.peak and CATALOGUE[cause.fault].leaves_a_mark:
            changes |= _size(cause)
        changes = {name: value for name, value in changes.items() if getattr(alert, name) != value}
        if changes or evidence or incident.peak > alert.score * _WORTH_AN_UPDATE:
            return [self._change(incident, evidence, **changes)]
        return []

    def _change(self, incident: Incident, evidence: Evidence | None = None, **changes: Any) -> AlertEvent:
        alert = replace(incident.alert, score=round(incident.peak, 2), **changes)
        incident.alert = alert = replace(alert, onset_s=min(alert.onset_s, alert.raised_s))
        return AlertEvent("updated", alert, evidence)

    def _close(self, incident: Incident, ended_at: float) -> AlertEvent:
        self.incidents = [each for each in self.incidents if each is not incident]
        for symptom in incident.effects:
            symptom.is_stale = symptom.is_raised
        ended_s = max(self._clock.reported(ended_at), incident.alert.raised_s)
        return AlertEvent("closed", self._change(incident, ended_s=ended_s).alert)


def _size(symptom: Symptom) -> dict[str, Any]:
    if symptom.size is None or symptom.unit not in ("share", "m", "m/s", "m/s2", "rad", "rad/s", "T"):
        return {"size": None, "unit": None}
    return {"size": float(f"{symptom.size:.2g}"), "unit": symptom.unit}
