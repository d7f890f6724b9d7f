"""The loop that feeds the engine from a source, and passes on what it finds."""

import logging
import math
import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.config import Config
from flightwatch.engine import LINK_TIMEOUT_S, Engine
from flightwatch.http.state import ServiceState
from flightwatch.inference.bundle import Bundle
from flightwatch.runtime.facts import LastingFacts
from flightwatch.runtime.notifier import BLIND, OVERLOADED, STOPPED, TWO_AUTOPILOTS, PilotNotifier
from flightwatch.runtime.pacing import Pacer
from flightwatch.runtime.pilot_text import PilotText
from flightwatch.runtime.recorder import Recorder
from flightwatch.runtime.source import LiveSource, Reading

BEHIND_S, CAUGHT_UP_S = 5.0, 1.0
MAX_CRASHES = 3

_ROUND_S = 0.45
_STATUS_S = 0.9
_PASSING_PROBLEM_S = 60.0
_CLOCK_JUMP_S = 2.0
_FLIGHT_OVER_S = 60.0
_WORTH_AN_ALERT = ("bundle", "rates_overridden", "two_autopilots")

log = logging.getLogger(__name__)


class EngineDiedError(Exception):
    """The engine keeps crashing, so starting it again here is no use."""


class Runner:
    def __init__(
        self,
        source: LiveSource,
        state: ServiceState,
        bundle: Bundle,
        config: Config,
        *,
        recorder: Recorder | None = None,
        notifier: PilotNotifier | None = None,
        on_events: Callable[[list[AlertEvent]], None] = lambda events: None,
    ) -> None:
        """With no `notifier`, the pilot is told nothing."""
        self._source, self._state, self._bundle, self._config = source, state, bundle, config
        self._recorder, self._notifier, self._on_events = recorder, notifier, on_events
        state.config = config
        self._engine: Engine | None = None
        self._pacer = Pacer()
        self._vehicle, self._facts = "", LastingFacts()
        self._open: dict[str, Alert] = {}
        self._time = self._status_time = math.inf
        self._moved_at = self._round_at = self._status_at = -math.inf
        self._skipping = False
        self._crashed_at: list[float] = []
        self._clock_offset_s = time.time() - time.monotonic()
        self._passing_problems: dict[str, float] = {}
        self._notified: set[str] = set()

    def step(self) -> None:
        """Score what has come, then wait a moment for more."""
        now_s = time.monotonic()
        try:
            if reading := self._source.read(now_s):
                self._take(reading, now_s)
            if now_s >= self._round_at:
                self._round(now_s)
        except Exception as error:  # whatever the bug, the flight goes on and must be watched
            self._restart_engine(error, now_s)
        self._source.wait(self._pacer.pause_s(time.monotonic()))

    def finish(self) -> None:
        self._record()
        if self._engine is not None:
            self._state.publish(self._engine.finish())
            self._state.health.release(self._engine)
        self._sign_off(STOPPED)

    def report_stall(self) -> None:
        """For a signal handler, while `step` does not return."""
        self._sign_off(OVERLOADED)

    def _sign_off(self, text: PilotText) -> None:
        if self._notifier is not None and self._may_be_armed() and not self._source.send_blocker:
            self._notifier.fall_silent()
            self._source.tell(text)

    def _take(self, reading: Reading, now_s: float) -> None:
        samples = reading.batch.samples
        if not samples:
            return
        if samples[-1][0] != self._time:
            if now_s - self._moved_at >= LINK_TIMEOUT_S:
                self._round_at = now_s
            self._time, self._moved_at = samples[-1][0], now_s
        if reading.batch.vehicle != self._vehicle:
            self._drop_engine()
            self._vehicle, self._facts = reading.batch.vehicle, LastingFacts()
            if self._notifier is not None:
                self._notifier.forget_alarms()
        lag_s, has_skipped = now_s - reading.received_at, self._skipping
        self._skipping = lag_s > (CAUGHT_UP_S if self._skipping else BEHIND_S)
        if self._engine is None or has_skipped:  # the engine has missed what was said only once
            samples = self._facts.at(samples[0][0]) + samples
        self._facts.note(reading.batch.samples)
        if self._skipping:
            self._state.add_scoring(0.0, lag_s, len(reading.batch.samples))
            self._set_passing_problem("behind", "Scoring fell behind, and skipped data to catch up", now_s)
            return
        if self._engine is None:
            self._state.vehicle = self._config.vehicle or self._vehicle
            self._status_time = math.inf
            self._engine = Engine(self._bundle, self._config, self._state.vehicle, secrets.token_hex(16))
        events = self._engine.feed(samples)
        self._pacer.note(reading.received_at, self._time, self._engine.hop_end)
        if events or not abs(self._time - self._status_time) < _STATUS_S:
            events += self._state.health.sync(self._engine)
            self._post_status(self._engine, now_s)
        if events:
            self._publish(events)
            self._round_at = now_s
        self._state.add_scoring(time.monotonic() - now_s, lag_s)

    def _post_status(self, engine: Engine, now_s: float) -> None:
        status = engine.status()
        self._status_time, self._status_at = self._time, now_s
        self._state.set_status(status)
        self._record()
        if self._recorder is not None and now_s - self._moved_at < LINK_TIMEOUT_S:
            self._recorder.update(status.time_s, self._is_armed())
            if any(alert.is_alarm for alert in self._open.values()):  # perhaps since before this recording
                self._recorder.mark_alarm()

    def _record(self) -> None:
        if (records := self._source.take_records()) and self._recorder is not None:
            self._recorder.add(records)

    def _publish(self, events: list[AlertEvent]) -> None:
        self._state.publish(events)
        for alert in (event.alert for event in events):
            self._open[alert.id] = alert
            if alert.ended_s is not None:
                del self._open[alert.id]
            elif alert.is_alarm and self._recorder is not None:
                self._recorder.mark_alarm()
        if self._notifier is not None:
            self._notifier.follow(events)
        self._on_events(events)

    def _round(self, now_s: float) -> None:
        """All that need not be done for every batch."""
        self._round_at = now_s + _ROUND_S
        state, source, engine = self._state, self._source, self._engine
        silent_s = now_s - self._moved_at
        self._record()
        state.link = replace(source.stats(), up=silent_s < LINK_TIMEOUT_S)
        source.report(state, now_s)
        self._review_problems(now_s)
        problems = state.problems
        if engine is not None:
            events = [] if self._skipping else engine.tick(now_s)
            if now_s - self._status_at > 2 * _STATUS_S:
                events += state.health.sync(engine)
                self._post_status(engine, now_s)
            for name in _WORTH_AN_ALERT:
                if name in problems and name not in self._notified:
                    self._notified.add(name)
                    events += engine.notify(name, problems[name])
            if events:
                self._publish(events)
        if self._recorder is not None and silent_s > _FLIGHT_OVER_S:
            self._recorder.end_flight()
        if self._notifier is not None:
            self._tell_pilot(self._notifier, problems, now_s)
        state.beat()

    def _tell_pilot(self, notifier: PilotNotifier, problems: dict[str, str], now_s: float) -> None:
        source, status = self._source, self._state.status
        if source.send_blocker:
            if "two_autopilots" in problems and notifier.fall_silent():
                source.sign_off(TWO_AUTOPILOTS)
            return
        outage = BLIND if not self._state.link.up else OVERLOADED if self._skipping else None
        coverage = outage or (status.subsystems if status else BLIND)
        for text in notifier.texts(now_s, self._may_be_armed(), coverage, problems, self._briefing):
            source.tell(text)

    def _briefing(self) -> list[tuple[bool, str]]:
        return self._state.health.briefing(self._engine) if self._engine else []

    def _is_armed(self) -> bool:
        status = self._state.status
        return bool(self._source.armed or (status and (status.armed or status.airborne)))

    def _may_be_armed(self) -> bool:
        return self._source.is_silent or self._is_armed()

    def _review_problems(self, now_s: float) -> None:
        offset_s = time.time() - time.monotonic()
        jump_s, self._clock_offset_s = offset_s - self._clock_offset_s, offset_s
        if abs(jump_s) > _CLOCK_JUMP_S:
            self._set_passing_problem(
                "clock", f"The wall clock jumped by {jump_s:+.0f} s; alerts do not use it", now_s
            )
        for name, until in list(self._passing_problems.items()):
            if now_s > until:
                del self._passing_problems[name]
                self._state.set_problem(name, None)

    def _set_passing_problem(self, name: str, text: str, now_s: float) -> None:
        """A problem that is over at once stays up long enough for a scrape to see it."""
        self._passing_problems[name] = now_s + _PASSING_PROBLEM_S
        self._state.set_problem(name, text)

    def _restart_engine(self, error: Exception, now_s: float) -> None:
        log.error("Detection crashed", exc_info=error)
        self._drop_engine()
        self._crashed_at = [at for at in self._crashed_at if now_s - at < _PASSING_PROBLEM_S] + [now_s]
        if len(self._crashed_at) >= MAX_CRASHES:
            reason = f"Detection has stopped: it keeps crashing with {error!r}"
            self._state.stop(reason)
            raise EngineDiedError(reason) from error
        self._set_passing_problem(
            "engine_restarted", f"Detection crashed with {error!r} and was restarted", now_s
        )

    def _drop_engine(self) -> None:
        """Its alarms stay open: the health record hands them to the next engine, or closes them."""
        engine, self._engine = self._engine, None
        if engine is not None:
            self._state.health.release(engine)
        time_s = self._state.status.time_s if self._state.status else 0.0
        passing = [alert for alert in self._open.values() if not alert.is_alarm]
        self._publish(
            [AlertEvent("closed", replace(each, ended_s=max(time_s, each.raised_s))) for each in passing]
        )
