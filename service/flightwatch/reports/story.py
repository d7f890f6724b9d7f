"""What happened in a recording, in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from flightwatch.alerts.alert import Alert
from flightwatch.history import History
from flightwatch.reports.wording import folded, listed, sentence

_OUTCOMES = {"loss_of_control": "Loss of control", "impact": "Impact", "hard_landing": "Hard landing"}
_NEAR_S = 4.0
_MOST_GAPS = 5


@dataclass(frozen=True)
class Step:
    time_s: float
    kind: Literal["phase", "gap", "autopilot", "sign", "alarm", "outcome"]
    title: str
    detail: str = ""


def story(history: History, alerts: Sequence[Alert]) -> list[Step]:
    alarms = [alert for alert in alerts if alert.is_alarm]
    outcomes = _outcomes(history, alarms)
    steps = [*_alarm_steps(alarms), *outcomes, *_gap_steps(history), *_phase_steps(history, outcomes)]
    for event in folded(history.autopilot_events):
        repeats = f", {event.count} times until {event.last_s:.0f} s" * (event.count > 1)
        steps.append(Step(event.first_s, "autopilot", "Autopilot", event.text + repeats))
    return sorted(steps, key=lambda step: step.time_s)


def _alarm_steps(alarms: Sequence[Alert]) -> Iterator[Step]:
    for alarm in alarms:
        if alarm.onset_s < alarm.raised_s:
            yield Step(
                alarm.onset_s, "sign", "First sign", f"in {listed(alarm.channels[:1] or [alarm.subsystem])}"
            )
        headline = alarm.message.partition(": ")[0].partition("; then ")[0]
        yield Step(alarm.raised_s, "alarm", "Alarm", headline)
        if alarm.ended_s is not None:
            yield Step(alarm.ended_s, "phase", "Alarm over", headline)


def _outcomes(history: History, alarms: Sequence[Alert]) -> list[Step]:
    """A tumble hits the ground more than once, and is told once."""
    own = [(alarm.raised_s, alarm.kind) for alarm in alarms if alarm.kind in _OUTCOMES]
    last_s: dict[str, float] = {}
    steps = []
    impacts = [time_s for time_s, kind in history.outcomes + own if kind == "impact"]
    for time_s, kind in sorted(history.outcomes + own):
        if kind == "hard_landing" and any(abs(time_s - impact) < _NEAR_S for impact in impacts):
            continue
        if kind not in last_s or time_s - last_s[kind] > _NEAR_S:
            steps.append(Step(time_s, "outcome", _OUTCOMES.get(kind) or sentence(kind.replace("_", " "))))
        last_s[kind] = time_s
    return steps


def _gap_steps(history: History) -> Iterator[Step]:
    gaps = sorted((gap for gap in history.gaps if gap.in_flight), key=lambda gap: -gap.length_s)
    for gap in gaps[:_MOST_GAPS]:
        if gap.length_s >= 1:
            yield Step(gap.start_s, "gap", "No data", f"for {gap.length_s:.0f} s")
        else:
            yield Step(gap.start_s, "gap", "Splice", "the vehicle's clock jumped")


def _phase_steps(history: History, outcomes: Sequence[Step]) -> Iterator[Step]:
    """The edge of a gap is no take-off, and the end of a crash is no landing."""
    gaps = [gap for gap in history.gaps if gap.in_flight]
    struck = [step.time_s for step in outcomes if step.title != _OUTCOMES["loss_of_control"]]
    for number, (start_s, end_s) in enumerate(history.flights, 1):
        if number == 1 and history.begins_in_air:
            yield Step(start_s, "gap", "The recording begins", "already in the air")
        elif not any(abs(start_s - gap.end_s) < _NEAR_S for gap in gaps):
            yield Step(start_s, "phase", "Take-off")
        has_struck = any(start_s <= time_s for time_s in struck if time_s < end_s + _NEAR_S)
        if number == len(history.flights) and history.ends_in_air:
            last_s = max([end_s, *struck])
            yield Step(last_s, "gap", "The recording ends", "" if has_struck else "still in the air")
        elif not (has_struck or any(abs(end_s - gap.start_s) < _NEAR_S for gap in gaps)):
            yield Step(end_s, "phase", "Landing")
