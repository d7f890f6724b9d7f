"""What to tell the pilot, and when. It is handed the time and sends nothing itself."""

import textwrap
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.alerts.catalogue import PILOT_TEXT_BYTES, pilot_text
from flightwatch.decision.status import Watch
from flightwatch.telemetry.streams import Subsystem

# MAV_SEVERITY. QGroundControl speaks NOTICE and worse, and Mission Planner shows WARNING and worse.
CRITICAL, WARNING, NOTICE = 2, 4, 5

REPEAT_S = 10.0
BURST, TEXTS_PER_S = 4, 1.0
SHRUNK_AFTER_S, REGAINED_AFTER_S = 3.0, 10.0

_NOT, _PARTLY, _FULLY = range(3)
_LEVELS = {"not_watched": _NOT, "degraded": _PARTLY, "watched": _FULLY}
_NAMES = {"imu": "IMU", "barometer": "baro", "gps": "GPS", "propulsion": "motors"}
_PROBLEMS = {
    "bundle": "Flightwatch: bad model, using the default",
    "rates_overridden": "Flightwatch: GCS resets rates, stopped asking",
    "engine_restarted": "Flightwatch: detection restarted",
    "recording": "Flightwatch: not recording, check the disk",
}


@dataclass(frozen=True)
class PilotText:
    severity: int
    text: str


STOPPED = PilotText(WARNING, "Flightwatch stopped: NOT watching")
BLIND = PilotText(WARNING, "Flightwatch NOT watching: no telemetry")
BENCH_TEST = PilotText(WARNING, "TEST from Flightwatch: this is not a fault")


class PilotNotifier:
    def __init__(self) -> None:
        self._alarms: dict[str, Alert] = {}
        self._told: dict[str, tuple[PilotText, float]] = {}
        """By alert id: the last text about it, and when that was sent."""
        self._news: list[PilotText] = []
        self._problems: set[str] = set()
        self._armed_at: float | None = None
        self._coverage: dict[Subsystem, int] | None = None
        """As the pilot knows it, since this arming."""
        self._differs_since: dict[Subsystem, float] = {}
        self._blind = False
        self._tokens, self._refilled_at = float(BURST), 0.0

    def follow(self, events: Iterable[AlertEvent]) -> None:
        for alert in (event.alert for event in events if event.alert.is_alarm):
            if alert.ended_s is None:
                self._alarms[alert.id] = alert
                continue
            self._alarms.pop(alert.id, None)
            if self._told.pop(alert.id, None):
                self._add(PilotText(NOTICE, f"Ended: {pilot_text(alert)}"[:PILOT_TEXT_BYTES]))

    def texts(
        self, now_s: float, armed: bool, watches: Mapping[Subsystem, Watch] | None, problems: Collection[str]
    ) -> list[PilotText]:
        """What to send now. Call it only while texts can be sent. `watches` is None with no telemetry."""
        if not armed:
            self._armed_at = self._coverage = None
        elif self._armed_at is None:
            self._armed_at, self._blind, self._problems = now_s, False, set()
        if self._armed_at is not None:
            self._follow_coverage(now_s, now_s - self._armed_at, watches)
        for name in sorted((_PROBLEMS.keys() & problems) - self._problems):
            self._problems.add(name)
            self._add(PilotText(WARNING, _PROBLEMS[name]))
        return self._release(now_s)

    def _follow_coverage(
        self, now_s: float, armed_s: float, watches: Mapping[Subsystem, Watch] | None
    ) -> None:
        if watches is None:
            if not self._blind and (self._coverage is not None or armed_s >= SHRUNK_AFTER_S):
                self._blind, self._coverage = True, None
                self._add(BLIND)
            return
        if self._blind:
            self._blind, self._armed_at, armed_s = False, now_s, 0.0
        levels = {name: _LEVELS[w.state] for name, w in watches.items() if w.applies and w.state != "muted"}
        if self._coverage is None:
            # Streams that have only just started need a moment to show their rates.
            if armed_s >= SHRUNK_AFTER_S or min(levels.values(), default=_NOT) == _FULLY:
                self._coverage, self._differs_since = levels, {}
                self._list(levels, shrunk=False)
            return
        told = self._coverage
        differing = [name for name, level in levels.items() if level != told.setdefault(name, level)]
        self._differs_since = {name: self._differs_since.get(name, now_s) for name in differing}
        for shrunk, delay_s in ((True, SHRUNK_AFTER_S), (False, REGAINED_AFTER_S)):
            changed = {
                name: levels[name]
                for name, since in self._differs_since.items()
                if now_s - since >= delay_s
                and (levels[name] < told[name] if shrunk else levels[name] > told[name])
            }
            told.update(changed)
            self._list(changed, shrunk)

    def _list(self, levels: Mapping[Subsystem, int], shrunk: bool) -> None:
        for level, lead, severity in (
            (_FULLY, "Flightwatch watching: ", NOTICE),
            (_PARTLY, "Flightwatch partly watching: ", WARNING if shrunk else NOTICE),
            (_NOT, "Flightwatch NOT watching: ", WARNING),
        ):
            names = " ".join(_NAMES.get(name, name) for name in levels if levels[name] == level)
            for line in textwrap.wrap(names, PILOT_TEXT_BYTES - len(lead)) if names else ():
                self._add(PilotText(severity, lead + line))

    def _add(self, text: PilotText) -> None:
        self._news = [*(other for other in self._news[-15:] if other != text), text]

    def _release(self, now_s: float) -> list[PilotText]:
        self._tokens = min(BURST, self._tokens + (now_s - self._refilled_at) * TEXTS_PER_S)
        self._refilled_at = now_s
        due = []
        for alert in self._alarms.values():
            text = PilotText(CRITICAL if alert.severity == "critical" else WARNING, pilot_text(alert))
            last, told_at = self._told.get(alert.id, (None, 0.0))
            if text != last or (text.severity == CRITICAL and now_s - told_at >= REPEAT_S):
                due.append((text == last, text.severity, told_at, alert.id, text))
        released = []
        for *_, alert_id, text in sorted(due)[: int(self._tokens)]:
            self._told[alert_id] = (text, now_s)
            released.append(text)
        while self._news and self._tokens - len(released) >= 2:  # one is always kept for an alarm
            released.append(self._news.pop(0))
        self._tokens -= len(released)
        return released
