"""The one word, and the one line, that sum up a vehicle. What was not watched is never called healthy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from flightwatch.alerts.alert import SEVERITY_RANK, Alert
from flightwatch.config import Config
from flightwatch.decision.status import Watch
from flightwatch.reports.wording import folded, listed, sentence, settings_notes
from flightwatch.telemetry.clock import LONGEST_GAP_S
from flightwatch.telemetry.streams import Subsystem

if TYPE_CHECKING:
    from flightwatch.history import History
    from flightwatch.replay import Replay

State = Literal["critical", "warning", "not_watching", "partial", "ready", "healthy"]
"""Worst first."""

WATCHED_SHARE = 0.9
WARM_UP_S = 5.0
_NAMED_EVENTS = 3


@dataclass(frozen=True)
class Verdict:
    state: State
    summary: str
    action: str = ""
    """What to do about the alarm."""
    notes: tuple[str, ...] = ()
    """What else bears on it: the autopilot's failsafes, muting, a changed sensitivity."""


@dataclass(frozen=True)
class Shortfall:
    """A subsystem that was not watched for enough of a recorded flight."""

    subsystem: Subsystem
    share: float
    watch: Watch
    """Why not, and the remedy."""


NO_TELEMETRY = Verdict("not_watching", "No telemetry from a vehicle")
_LACKS_DATA = Verdict("not_watching", "The telemetry lacks the data to watch anything")
_IN_GAPS = Watch(
    "degraded",
    0.0,
    (),
    "the recording has gaps",
    remedy="use the autopilot's own log, or record on the vehicle",
)


def leading_alarm(alerts: Iterable[Alert]) -> Alert | None:
    """The gravest alarm, and of those the first, which is the likeliest cause of the others."""
    alarms = (alert for alert in alerts if alert.is_alarm)
    return max(alarms, key=lambda alert: (SEVERITY_RANK[alert.severity], -alert.raised_s), default=None)


def by_alarms(alerts: Iterable[Alert]) -> Verdict | None:
    alarm = leading_alarm(alerts)
    if alarm is None:
        return None
    return Verdict("critical" if alarm.severity == "critical" else "warning", alarm.message, alarm.action)


def by_coverage(subsystems: Mapping[Subsystem, Watch], airborne: bool) -> Verdict:
    """Of this moment, with no alarm open."""
    if not any(watch.is_on for watch in subsystems.values()):
        return _LACKS_DATA
    needed = _needed(subsystems)
    lapsed = [name for name in needed if subsystems[name].state != "watched"]
    if not _may_lapse(lapsed):
        reasons = {subsystems[name].reason for name in lapsed}
        why = f": {reasons.pop()}" if len(reasons) == 1 and all(reasons) else ""
        return Verdict("partial", sentence(_naming(lapsed, needed, "is", "are")) + why)
    count = f"{len(needed) - len(lapsed)} of {len(needed)} subsystems"
    but = f", but not {lapsed[0]}" if lapsed else ""
    if airborne:
        return Verdict("healthy", f"{count} watched{but}")
    return Verdict("ready", f"On the ground, with the data to watch {count}{but}")


def _is_enough(watched_s: float, flight_s: float) -> bool:
    return watched_s >= max(WATCHED_SHARE * flight_s - WARM_UP_S, flight_s / 2)


def shortfalls(history: "History") -> list[Shortfall]:
    if not history.airborne_s:
        return []
    missing_s = _missing_s(history)
    found = []
    for name, watch in history.coverage.items():
        watched_s = history.watched_s[name]
        if watch.applies and not _is_enough(watched_s, history.flight_s):
            is_by_gaps = watch.state == "watched" and 2 * missing_s >= history.flight_s - watched_s
            why = _IN_GAPS if is_by_gaps else history.lapses.get(name, watch)
            found.append(Shortfall(name, watched_s / history.flight_s, why))
    return found


def of_replay(result: "Replay", config: Config | None = None) -> Verdict:
    verdict = by_alarms(result.alerts) or _by_record(result.history)
    return replace(verdict, notes=notes(result.history.autopilot_events, config))


def notes(autopilot_events: Iterable[tuple[float, str]], config: Config | None) -> tuple[str, ...]:
    events = [str(event) for event in folded(autopilot_events)]
    if len(events) > _NAMED_EVENTS + 1:
        events[_NAMED_EVENTS:] = [f"and {len(events) - _NAMED_EVENTS} more"]
    reported = [f"The autopilot reported: {'; '.join(events)}"] if events else []
    return (*reported, *(settings_notes(config) if config else ()))


def _by_record(history: "History") -> Verdict:
    if not any(watch.is_on or history.watched_s[name] for name, watch in history.coverage.items()):
        return _LACKS_DATA
    if not history.airborne_s:
        return Verdict("not_watching", "No flight was found in it, so nothing was judged")
    needed = _needed(history.coverage)
    short = [each for each in shortfalls(history) if each.subsystem in needed]
    faults = []
    gaps = [gap for gap in history.gaps if gap.in_flight]
    longest = max(gaps, key=lambda gap: gap.length_s, default=None)
    if longest and (longest.length_s > LONGEST_GAP_S or any(each.watch is _IN_GAPS for each in short)):
        which = "a gap" if len(gaps) == 1 else f"{len(gaps)} gaps, the longest"
        faults.append(
            f"{_missing_s(history):.0f} s of the {history.flight_s:.0f} s flight are missing, "
            f"in {which} from {longest.start_s:.0f} s to {longest.end_s:.0f} s"
        )
    lapsed = [each.subsystem for each in short if each.watch is not _IN_GAPS]
    if not _may_lapse(lapsed):
        faults.append(_naming(lapsed, needed, "was", "were"))
    if edges := ["begins"] * history.begins_in_air + ["ends"] * history.ends_in_air:
        faults.append(f"the recording {listed(edges)} in the air")
    if faults:
        return Verdict("partial", f"No alarm, but {'; '.join(faults)}")
    shares = [history.watched_s[name] / history.flight_s for name in needed if name not in lapsed]
    watched = (
        f"{len(shares)} of {len(needed)} subsystems watched for {int(100 * min(shares))} % of the flight"
    )
    return Verdict("healthy", f"No alarm, with {watched}" + (f", but not {lapsed[0]}" if lapsed else ""))


def _may_lapse(lapsed: Sequence[Subsystem]) -> bool:
    """Many a sound vehicle has no working battery monitor, or logs no vibration. It may lack one."""
    return len(lapsed) <= 1 and set(lapsed) <= {"power", "airframe"}


def _needed(subsystems: Mapping[Subsystem, Watch]) -> list[Subsystem]:
    """A user's own channels are an extra: to log one more must not cost a flight its verdict."""
    return [name for name, watch in subsystems.items() if watch.applies and name != "custom"]


def _missing_s(history: "History") -> float:
    return sum(gap.length_s for gap in history.gaps if gap.in_flight)


def _naming(lapsed: Sequence[Subsystem], needed: Sequence[Subsystem], singular: str, plural: str) -> str:
    """Names whichever are fewer: those that are watched, or those that are not."""
    watched = [name for name in needed if name not in lapsed]
    if not watched:
        return f"nothing {singular} fully watched"
    if len(watched) < len(lapsed):
        return f"only {listed(watched)} {plural if watched[1:] else singular} fully watched"
    return f"{listed(lapsed)} {plural if lapsed[1:] else singular} not fully watched"
