"""The engine: samples in, alert events out. It does no I/O and reads no clock."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.alerts.manager import AlertKeeper
from flightwatch.alerts.review import NetworkReviewer
from flightwatch.config import Config
from flightwatch.decision.status import Status
from flightwatch.decision.watcher import Watcher
from flightwatch.history import History, HistoryRecorder
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.grid import GridRecorder
from flightwatch.inference.ring import GRID_RATE_HZ, HOP_S
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.clock import LARGEST_STEP_S, LONGEST_GAP_S, Clock
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS, Subsystem
from flightwatch.vehicle.tracks import Track
from flightwatch.vehicle.vehicle import Vehicle

LINK_TIMEOUT_S = 3.0

_HOP_PHASE = 0.037  # autopilots stamp on round milliseconds, which must not fall on a hop's edge
_HOPS_A_SECOND = round(GRID_RATE_HZ)
_MOST_NOTICES = 20
_OUTAGE_S = 0.15


class Engine:
    def __init__(
        self, bundle: Bundle, config: Config, vehicle: str, run_id: str, history: History | None = None
    ) -> None:
        self.vehicle = vehicle
        self.history = history
        self._clock = Clock()
        self._flight = Vehicle(bundle.manifest.airframe_profile, history is not None and history.keep_grid)
        self._chronicler = None if history is None else HistoryRecorder(history, self._flight, self._clock)
        self._grid = GridRecorder() if history is not None and history.keep_grid else None
        self._watcher = Watcher(self._flight, bundle, config)
        review = NetworkReviewer(self._flight, bundle, self._clock)
        self._alerts = AlertKeeper(vehicle, run_id, bundle.name, self._clock, review)
        self._events: list[AlertEvent] = []
        self._seen: dict[str, Track] = {}
        self._accel, self._was_slow = self._flight.tracks["accel"], False
        self._hop = 0
        self._earliest, self._hop_end = math.inf, -math.inf
        self._invalid_samples = 0
        self._notices: set[str] = set()
        self._ticked: tuple[float | None, float] = (None, math.inf)
        """The vehicle's time, and the runner's when that last moved."""
        self._link_alert: Alert | None = None

    @property
    def hop_end(self) -> float:
        """The vehicle's time before which no sample can change an alert."""
        return self._hop_end

    def feed(self, samples: Iterable[Sample]) -> list[AlertEvent]:
        self._take(samples)
        events, self._events = self._events, []
        return events

    def tick(self, now_s: float) -> list[AlertEvent]:
        """`now_s` is the runner's own monotonic time. Only a link alert can come of it."""
        now = self._clock.now
        if now is None:
            return []
        if now != self._ticked[0]:  # heartbeats alone, which carry no time, are not telemetry
            self._ticked = (now, now_s)
            if self._link_alert is not None:
                alert, self._link_alert = self._link_alert, None
                ended_s = max(self._clock.reported(now), alert.raised_s)
                return [AlertEvent("closed", replace(alert, ended_s=ended_s))]
        elif self._link_alert is None and now_s - self._ticked[1] >= LINK_TIMEOUT_S:
            self._link_alert = self._alerts.new_alert(
                now, severity="warning", subsystem="link", kind="silent",
                message="Telemetry lost: nothing is watched until it returns",
            )  # fmt: skip
            return [AlertEvent("opened", self._link_alert)]
        return []

    def notify(self, kind: str, message: str, subsystem: Subsystem = "link") -> list[AlertEvent]:
        """An `info` alert about the service, over as soon as it is raised."""
        alert = self._alerts.new_alert(
            self._clock.now or 0.0, severity="info", subsystem=subsystem, kind=kind, message=message
        )
        return [AlertEvent("opened", alert), AlertEvent("closed", replace(alert, ended_s=alert.raised_s))]

    def status(self) -> Status:
        flight, clock, now = self._flight, self._clock, self._clock.now or 0.0
        return Status(
            time_s=clock.reported(now),
            airframe=flight.airframe,
            firmware=flight.firmware,
            mode=flight.mode,
            armed=flight.phase.armed,
            airborne=flight.phase.airborne,
            flight=self._alerts.flight,
            subsystems=self._watcher.watches(),
            rates_hz={track.name: track.rate_hz(now) for track in self._seen.values()},
            late_samples=clock.late_samples,
            invalid_samples=self._invalid_samples,
            segments=clock.segments,
        )

    def finish(self) -> list[AlertEvent]:
        if self._chronicler is not None:
            self._chronicler.conclude(self._watcher.coverage.watches)
            if self._grid is not None:
                self._chronicler.history.grid = self._grid.grid(self._flight.ring.channels)
        return self._alerts.leave_open()

    def _take(self, samples: Iterable[Sample]) -> None:
        tracks, clock, hypot = self._seen, self._clock, math.hypot
        earliest, hop_end = self._earliest, self._hop_end
        for time, name, values in samples:
            if not earliest < time < hop_end:
                is_near = earliest < time < hop_end + LARGEST_STEP_S
                if is_near:
                    self._advance(time)
                else:
                    self._hold((time, name, values))
                earliest, hop_end = self._earliest, self._hop_end
                if not is_near:
                    continue
            track = tracks.get(name)
            if track is None:
                self._note(time, name, values)
            elif not hypot(*values) <= track.limit:
                self._invalid_samples += 1
            elif time > track.time:
                track.time = time
                track.pending.append(values)
            elif time < track.time:
                clock.late_samples += 1

    def _hold(self, sample: Sample) -> None:
        jump = self._clock.hold(sample)
        if jump is None:
            return
        time = jump.samples[0][0]
        if jump.new_segment:
            if self._flight.phase.airborne:
                self._land(self._clock.now or 0.0)
            self._flight.phase.reset()
            self._clock.start_segment(time)
            for track in self._flight.tracks.by_name.values():
                track.reset()
            self._hop = math.floor(time * GRID_RATE_HZ - _HOP_PHASE)
        self._advance(time)
        self._take(jump.samples)

    def _advance(self, time: float) -> None:
        clock, flight = self._clock, self._flight
        leap = min(time - (clock.now or time), LONGEST_GAP_S) - 1.5 * HOP_S
        flight.stamp_slack_s = leap if leap > flight.stamp_slack_s else 0.8 * flight.stamp_slack_s
        if (
            leap > _OUTAGE_S
            and flight.phase.airborne
            and leap > 3 * min((track.period for track in self._seen.values()), default=0.0)
        ):
            self._watcher.start_afresh(time)
        clock.now = time
        if clock.held:
            clock.drop_held()
        while (end := (self._hop + 1 + _HOP_PHASE) / GRID_RATE_HZ) <= time:
            self._close_hop(end, time)
            self._hop += 1
        self._earliest, self._hop_end = time - LARGEST_STEP_S, end

    def _note(self, time: float, name: str, values: tuple[Any, ...]) -> None:
        flight = self._flight
        if self._chronicler is not None and name in facts.FACTS:
            self._chronicler.note(time, name, values)
        if name == facts.RECORD_TIME:
            self._clock.set_record_time(time, values[0])
        elif name == facts.UTC:
            self._clock.set_utc(time, values[0])
        elif name == facts.AIRFRAME:
            flight.airframe = values[0]
        elif name == facts.MODE:
            flight.set_mode(values[0])
        elif name == facts.FIRMWARE:
            flight.firmware = values[0]
        elif name == facts.OUTPUT_ROLE:
            if 1 <= values[0] <= MAX_OUTPUTS:
                flight.output_roles[values[0]] = values[1]
        elif name == facts.NOTICE:
            if values[0] not in self._notices and len(self._notices) < _MOST_NOTICES:
                self._notices.add(values[0])
                self._events += self.notify("unread", values[0])
        elif name in flight.tracks.by_name or flight.tracks.add_custom(name):
            self._seen[name] = flight.tracks[name]
            self._take([(time, name, values)])

    def _close_hop(self, end: float, now: float) -> None:
        """`now` is the stamp of the sample that showed the hop to be over."""
        flight, watcher, history = self._flight, self._watcher, self.history
        ring, phase = flight.ring, flight.phase
        is_second = self._hop % _HOPS_A_SECOND == 0
        for track in self._seen.values():
            if track.pending:
                track.close_hop(ring)
            else:
                track.count = 0

        if self._accel.count:
            is_slow = self._accel.elapsed > 2.5 * self._accel.period + HOP_S
            if is_slow and self._was_slow and phase.airborne:  # the stream has been slowed
                watcher.start_afresh(end)
            self._was_slow = is_slow

        was_airborne = phase.airborne
        phase.update(end, flight.airframe == "plane")
        if phase.airborne != was_airborne:
            (self._land if was_airborne else self._take_off)(end)
        if is_second or phase.airborne != was_airborne or watcher.is_idle:
            watcher.survey(end)
        watcher.run_checks(end)
        if self._grid is not None:
            self._grid.add_hop(self._clock.reported(end), ring, phase.airborne)
        ring.advance()

        firing = watcher.judge(end, is_second) if phase.airborne else ()
        if firing or self._alerts.incidents:
            self._events += self._alerts.update(now, firing)
        if history is not None and (is_second or history.keep_grid):
            self._chronicle(end, is_second)

    def _take_off(self, now: float) -> None:
        self._alerts.flight += 1
        self._flight.ring.clear()
        if self._chronicler is not None:
            self._chronicler.take_off(now)

    def _land(self, now: float) -> None:
        self._events += self._alerts.close_all(now)
        self._watcher.stand_down()

    def _chronicle(self, now: float, is_second: bool) -> None:
        assert self._chronicler is not None
        flight, watcher, time_s = self._flight, self._watcher, self._clock.reported(now)
        history = self._chronicler.history
        if history.keep_grid:
            history.suspicions += [(time_s, each.name, each.evidence) for each in watcher.stirring]
        if is_second:
            self._chronicler.add_second(now, watcher.take_peaks(), watcher.coverage.watches, 0.0)
            if history.keep_grid and flight.traits:
                history.traits.append((time_s, flight.traits))
                flight.traits = {}
