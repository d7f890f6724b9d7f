"""Where the runner posts what it knows and the HTTP server reads it. No call waits for a disk or a client."""

import logging
import math
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from flightwatch.alerts.alert import AlertEvent, Severity
from flightwatch.alerts.store import STORE_FILE, AlertStore
from flightwatch.config import Config
from flightwatch.decision.status import Status
from flightwatch.health.keeper import HealthKeeper
from flightwatch.http.alert_feed import AlertFeed

RECORDINGS_FOLDER = "recordings"
DEAD_AFTER_S = 5.0
HISTORY_S = 120
_GAP_S = 3.0
_SAME_FLIGHT_S = 5.0
"""After a gap the engine takes a moment to see that the vehicle is still in the air."""

Liveness = Literal["starting", "running", "dead"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LinkStats:
    """Counts are since the start."""

    up: bool = False
    """Telemetry is arriving."""
    messages: int = 0
    lost_messages: int = 0
    """By the gaps in sequence numbers."""
    corrupt_messages: int = 0
    reconnects: int = 0


@dataclass(frozen=True)
class Scoring:
    seconds: float = 0.0
    batches: int = 0
    skipped: int = 0
    lag_s: float = 0.0


@dataclass(frozen=True)
class FlightSoFar:
    """The flight under way, or the last one."""

    since_s: float = 0.0
    """When the flight before it was over."""
    flown_s: float = 0.0
    missing_s: float = 0.0
    """Of those, the seconds for which no telemetry came."""
    had_alarm: bool = False


class ServiceState:
    """One thread posts, and any may read. Each posted value is replaced whole, never changed in place."""

    def __init__(self, folder: Path | None, bundle: str, vehicle: str = "") -> None:
        """With no state `folder`, alerts are kept in memory only."""
        self.folder = folder
        self.bundle = bundle
        self.vehicle = vehicle
        self.config = Config()
        self.replay_options: list[str] = []
        """What makes `flightwatch replay` judge a recording as this service does."""
        self.link = LinkStats()
        self.scoring = Scoring()
        self.status: Status | None = None
        self.history: deque[Status] = deque(maxlen=HISTORY_S)
        """About one a second."""
        self.flight = FlightSoFar()
        self.resumed_s = 0.0
        """When the data began, or came back after a jump of the clock."""
        self.raised: Counter[Severity] = Counter()
        """How many alerts of this run have reached each severity, link alerts aside."""
        self._counted: dict[str, Severity] = {}
        self._problems: dict[str, str] = {}
        self._landed_s = -math.inf
        self._beat_at: float | None = None
        self._stopped = False
        self.alerts = AlertFeed(AlertStore(folder / STORE_FILE) if folder else None, self.set_problem)
        self.health = HealthKeeper(folder, self.alerts, self.set_problem)

    def __enter__(self) -> "ServiceState":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped = True
        self.health.close()
        self.alerts.close()

    def publish(self, events: Sequence[AlertEvent]) -> None:
        if not events:
            return
        self.alerts.publish(events, self.status.time_s if self.status else 0.0)
        for alert in (event.alert for event in events):
            if alert.subsystem != "link" and self._counted.get(alert.id) != alert.severity:
                self._counted[alert.id] = alert.severity
                self.raised[alert.severity] += 1
        if any(event.alert.is_alarm for event in events):
            self.flight = replace(self.flight, had_alarm=True)
        for event in events:
            if event.alert.ended_s is not None:
                self._counted.pop(event.alert.id, None)

    def set_status(self, status: Status) -> None:
        self._follow_flight(status)
        self.status = status
        if self.history and status.time_s < self.history[-1].time_s:
            self.history.clear()
        if not self.history or int(status.time_s) != int(self.history[-1].time_s):
            self.history.append(status)

    def _follow_flight(self, status: Status) -> None:
        last, flight = self.status, self.flight
        if last is None:
            return
        if status.segments != last.segments or status.time_s < last.time_s:
            self.resumed_s = status.time_s
        if last.airborne:
            step_s = max(status.time_s - last.time_s, 0.0)
            missing_s = flight.missing_s + step_s * (step_s > _GAP_S)
            self.flight = replace(flight, flown_s=flight.flown_s + step_s, missing_s=missing_s)
            self._landed_s = status.time_s
        elif status.airborne and not 0 <= status.time_s - self._landed_s < _SAME_FLIGHT_S:
            self.flight = FlightSoFar(since_s=self._landed_s if self._landed_s < status.time_s else 0.0)

    def add_scoring(self, seconds: float, lag_s: float = 0.0, skipped: int = 0) -> None:
        """One batch: the time it took, how long it had waited, and what was dropped to catch up."""
        total = self.scoring
        self.scoring = Scoring(total.seconds + seconds, total.batches + 1, total.skipped + skipped, lag_s)

    def set_problem(self, name: str, text: str | None) -> None:
        """Something is wrong that detection survives. None clears it. Any thread may call this."""
        if text is None:
            self._problems.pop(name, None)
            return
        if name not in self._problems:
            log.warning("%s", text)
        self._problems[name] = text

    def beat(self) -> None:
        """The source is being listened to and the engine works. Call it at least once a second."""
        self._beat_at = time.monotonic()
        self.alerts.show_overdue()

    def stop(self, reason: str) -> None:
        """The engine will score no more."""
        self._stopped = True
        self.set_problem("engine", reason)

    @property
    def problems(self) -> dict[str, str]:
        return self._problems.copy()

    @property
    def liveness(self) -> Liveness:
        if self._stopped:
            return "dead"
        if self._beat_at is None:
            return "starting"
        return "running" if time.monotonic() - self._beat_at < DEAD_AFTER_S else "dead"

    @property
    def is_hearing(self) -> bool:
        """Whether `status` is of the present."""
        return self.status is not None and self.link.up and self.liveness != "dead"

    @property
    def recordings(self) -> Path | None:
        return self.folder / RECORDINGS_FOLDER if self.folder else None
