"""What to tell the pilot, and when. It is handed the time and sends nothing itself."""

import math
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.decision.status import Watch
from flightwatch.runtime.pilot_text import (
    CRITICAL,
    ERROR,
    TEXT_BYTES,
    WARNING,
    PilotText,
    alarm_text,
    ended_text,
)
from flightwatch.telemetry.streams import Subsystem

REPEAT_S, BLIND_REPEAT_S = 10.0, 30.0
BURST, TEXTS_PER_S = 4, 1.0
SHRUNK_AFTER_S, CHANGED_AFTER_S = 3.0, 10.0
"""For a subsystem that is lost, and for any other change: each take-off degrades most for a moment."""

STOPPED = PilotText(ERROR, "Flightwatch stopped: NOT watching")
BLIND = PilotText(ERROR, "Flightwatch NOT watching: no telemetry")
OVERLOADED = PilotText(ERROR, "Flightwatch NOT watching: computer overloaded")
TWO_AUTOPILOTS = PilotText(ERROR, "Flightwatch NOT watching: two autopilots on link")
BENCH_TEST = PilotText(ERROR, "TEST from Flightwatch: this is not a fault")

_MUTED, _NOT, _PARTLY, _FULLY = range(4)
_LEVELS = {"muted": _MUTED, "not_watched": _NOT, "degraded": _PARTLY, "watched": _FULLY}
_LEADS = {
    _FULLY: (WARNING, "Flightwatch watching: "),
    _MUTED: (WARNING, "Flightwatch muted: "),
    _PARTLY: (WARNING, "Flightwatch partly watching: "),
    _NOT: (ERROR, "Flightwatch NOT watching: "),
}
_NAMES = {"imu": "IMU", "barometer": "baro", "gps": "GPS", "propulsion": "motors"}
_PROBLEMS = {
    "bundle": "Flightwatch: bad model, using the default",
    "rates_overridden": "Flightwatch: GCS resets rates, stopped asking",
    "engine_restarted": "Flightwatch: detection restarted",
    "recording": "Flightwatch: not recording, check the disk",
}
_MOST_NEWS = 24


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
        self._briefing: list[PilotText] | None = None
        """What is still to be told of this arming's."""
        self._outage: PilotText | None = None
        self._outage_told_at = -math.inf
        self._has_spoken = False
        self._tokens, self._refilled_at = float(BURST), 0.0

    def follow(self, events: Iterable[AlertEvent]) -> None:
        for alert in (event.alert for event in events if event.alert.is_alarm):
            if alert.ended_s is None:
                self._alarms[alert.id] = alert
                continue
            self._alarms.pop(alert.id, None)
            if self._told.pop(alert.id, None):
                self._add(ended_text(alert))

    def forget_alarms(self) -> None:
        """They are no longer followed, which is not to say that they have ended."""
        self._alarms, self._told = {}, {}

    def fall_silent(self) -> bool:
        """Whether the pilot has heard from us, and so must be told. All is said afresh afterwards."""
        has_spoken, self._has_spoken = self._has_spoken, False
        self._armed_at = self._coverage = None
        self._news, self._told = [], {}
        return has_spoken

    def texts(
        self,
        now_s: float,
        armed: bool,
        coverage: Mapping[Subsystem, Watch] | PilotText,
        problems: Collection[str],
        briefing: Callable[[], list[tuple[bool, str]]] = list,
    ) -> list[PilotText]:
        """What to send now. Call it only while texts can be sent.

        `armed` is true too while that cannot be known. While nothing is watched, `coverage` says why.
        `briefing` gives the texts for an arming, each with whether it is a warning.
        """
        if not armed:
            if self._outage is not None and not isinstance(coverage, PilotText):
                self._add(PilotText(WARNING, "Flightwatch: telemetry is back"))
            self._armed_at = self._coverage = self._outage = self._briefing = None
        elif self._armed_at is None:
            self._armed_at, self._outage, self._problems, self._told = now_s, None, set(), {}
        if self._armed_at is not None:
            if isinstance(coverage, PilotText):
                self._follow_outage(now_s, now_s - self._armed_at, coverage)
            else:
                if self._outage is not None:
                    self._outage, self._armed_at = None, now_s
                if self._briefing is None:
                    self._briefing = [
                        PilotText(ERROR if warns else WARNING, text) for warns, text in briefing()
                    ]
                self._follow_coverage(now_s, now_s - self._armed_at, coverage)
        for name in sorted((_PROBLEMS.keys() & problems) - self._problems):
            self._problems.add(name)
            self._add(PilotText(WARNING, _PROBLEMS[name]))
        return self._release(now_s)

    def _follow_outage(self, now_s: float, armed_s: float, outage: PilotText) -> None:
        """It is repeated, since a failing link may well lose it."""
        if self._outage is None and self._coverage is None and armed_s < SHRUNK_AFTER_S:
            return
        if outage != self._outage or now_s - self._outage_told_at >= BLIND_REPEAT_S:
            self._outage, self._outage_told_at, self._coverage = outage, now_s, None
            self._news = [text for text in self._news if " watching: " not in text.text]
            self._add(outage)

    def _follow_coverage(self, now_s: float, armed_s: float, watches: Mapping[Subsystem, Watch]) -> None:
        levels = {name: _LEVELS[watch.state] for name, watch in watches.items() if watch.applies}
        if self._coverage is None:
            # Streams that have only just started need a moment to show their rates.
            if armed_s >= SHRUNK_AFTER_S or (levels and {*levels.values()} <= {_FULLY, _MUTED}):
                self._coverage, self._differs_since = levels, {}
                self._list(levels, self._briefing or [])
                self._briefing = []
            return
        told = self._coverage
        differing = [name for name, level in levels.items() if level != told.setdefault(name, _NOT)]
        self._differs_since = {name: self._differs_since.get(name, now_s) for name in differing}
        changed = {
            name: levels[name]
            for name, since in self._differs_since.items()
            if now_s - since >= (SHRUNK_AFTER_S if levels[name] == _NOT else CHANGED_AFTER_S)
        }
        if changed:
            told.update(changed)
            self._list(changed)

    def _list(self, levels: Mapping[Subsystem, int], others: Iterable[PilotText] = ()) -> None:
        texts = list(others)
        for level, (severity, lead) in _LEADS.items():
            names = " ".join(_NAMES.get(name, name) for name in levels if levels[name] == level)
            texts += [
                PilotText(severity, lead + line) for line in textwrap.wrap(names, TEXT_BYTES - len(lead))
            ]
        # The worst comes last, since Mission Planner shows only the newest text.
        for text in sorted(texts, key=lambda text: -text.severity):
            self._add(text)

    def _add(self, text: PilotText) -> None:
        self._news = [*(other for other in self._news[-_MOST_NEWS:] if other != text), text]

    def _release(self, now_s: float) -> list[PilotText]:
        self._tokens = min(BURST, self._tokens + (now_s - self._refilled_at) * TEXTS_PER_S)
        self._refilled_at = now_s
        due = []
        for alert in self._alarms.values():
            text = alarm_text(alert)
            last, told_at = self._told.get(alert.id, (None, 0.0))
            is_urgent = text.severity == CRITICAL and self._armed_at is not None and self._outage is None
            if text != last or (is_urgent and now_s - told_at >= REPEAT_S):
                due.append((text == last, text.severity, told_at, alert.id, text))
        released = []
        for *_, alert_id, text in sorted(due)[: int(self._tokens)]:
            self._told[alert_id] = (text, now_s)
            released.append(text)
        while self._news and self._tokens - len(released) >= 2:  # one is always kept for an alarm
            released.append(self._news.pop(0))
        self._tokens -= len(released)
        self._has_spoken |= bool(released)
        return released
