"""The live state: what the page, `/status`, `/metrics` and ROS diagnostics all say."""

from dataclasses import replace

from flightwatch.decision.status import Watch
from flightwatch.http.state import ServiceState
from flightwatch.reports.verdict import NO_TELEMETRY, Verdict, by_alarms, by_coverage, notes
from flightwatch.telemetry.clock import LONGEST_GAP_S
from flightwatch.telemetry.streams import Subsystem

_PHASE_KNOWN_S = 3.0


def live_verdict(service: ServiceState) -> Verdict:
    events = service.status.autopilot_events if service.status else ()
    of_this_flight = [event for event in events if event[0] >= service.flight.since_s]
    findings = tuple(finding.message for finding in service.health.findings)
    verdict = _judge(service)
    is_grounded = service.status is not None and not service.status.airborne
    is_due = findings and is_grounded and verdict.state in ("ready", "partial")
    action = "inspect before the next flight" if is_due else verdict.action
    return Verdict(verdict.state, verdict.summary, action, findings + notes(of_this_flight, service.config))


def live_watches(service: ServiceState) -> dict[Subsystem, Watch]:
    """The engine's last word on coverage holds only while it runs and telemetry comes."""
    watches = service.status.subsystems if service.status else {}
    if service.is_hearing:
        return watches
    reason = "Detection has stopped" if service.liveness == "dead" else "No telemetry"
    return {name: Watch("not_watched", 0.0, (), reason, watch.applies) for name, watch in watches.items()}


def _judge(service: ServiceState) -> Verdict:
    if service.liveness == "dead":
        return Verdict("not_watching", service.problems.get("engine", "Detection has stopped"))
    status, flight = service.status, service.flight
    alarmed = by_alarms(entry.alert for entry in service.alerts.active())
    if status is None or not service.link.up:
        if alarmed and status:
            return replace(alarmed, summary=f"{alarmed.summary}. Telemetry has since stopped")
        return alarmed or NO_TELEMETRY
    if alarmed:
        return alarmed
    verdict = by_coverage(status.subsystems, status.airborne)
    is_unsure = status.armed is not False and 0 <= status.time_s - service.resumed_s < _PHASE_KNOWN_S
    if verdict.state == "ready" and is_unsure:
        return Verdict("partial", "The data has only just come, and the vehicle may be in the air")
    state, sentences = verdict.state, [verdict.summary]
    if flight.missing_s > LONGEST_GAP_S:
        which = "this" if status.airborne else "the last"
        sentences.append(f"{flight.missing_s:.0f} s of {which} flight went unwatched")
        if state == "healthy" and 2 * flight.missing_s > flight.flown_s:
            state = "partial"
    if flight.had_alarm:
        sentences.append("An earlier alarm has ended")
    return Verdict(state, ". ".join(sentences))
