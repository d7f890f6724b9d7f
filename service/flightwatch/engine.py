"""The engine: samples in, alert events out. It does no I/O and reads no clock."""

import math
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.alerts.earlier import EarlierAlarms
from flightwatch.alerts.incident import OpenFault
from flightwatch.alerts.manager import AlertManager
from flightwatch.alerts.preflight import failures_at_rest
from flightwatch.alerts.review import Reviewer
from flightwatch.config import Config
from flightwatch.decision.status import Status
from flightwatch.decision.watcher import References, Watcher
from flightwatch.history import OUTCOME, History, HistoryRecorder
from flightwatch.inference.bundle import Bundle
from flightwatch.inference.feed import join_ring
from flightwatch.inference.grid import GridRecorder
from flightwatch.inference.ring import Ring
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.clock import LARGEST_STEP_S, Clock
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import Subsystem
from flightwatch.telemetry.tracks import GRID_RATE_HZ, Track
from flightwatch.vehicle.health.meter import VitalsMeter
from flightwatch.vehicle.health.normal import Normal, normal_from_profile
from flightwatch.vehicle.health.part import FlightPart
from flightwatch.vehicle.vehicle import Vehicle

LINK_TIMEOUT_S = 3.0

_HOP_PHASE = 0.037  # autopilots stamp on round milliseconds, which must not fall on a hop's edge
_HOPS_A_SECOND = round(GRID_RATE_HZ)
_MOST_NOTICES = 20
_MOST_EVENTS = 8
_SAME_FLIGHT_S = 5.0
"""A vehicle that is in the air this soon after a long gap has been flying throughout."""


class Engine:
    def __init__(
        self,
        bundle: Bundle,
        config: Config,
        vehicle: str,
        run_id: str,
        history: History | None = None,
        *,
        with_vitals: bool = True,
    ) -> None:
        self.vehicle, self.given_name = vehicle, config.vehicle
        self.history = history
        self._clock, self._ring, self._vehicle = Clock(), Ring(), Vehicle(config.facts)
        self._recorder = None if history is None else HistoryRecorder(history, self._vehicle, self._clock)
        self._grid = GridRecorder() if history is not None and history.keep_grid else None
        self._watcher = Watcher(self._vehicle, self._ring, bundle, config)
        reviewer = Reviewer(self._vehicle, self._ring, self._watcher.window, bundle, self._clock)
        self._alerts = AlertManager(vehicle, run_id, bundle.name, self._clock, reviewer, self._note_outcome)
        self._earlier = EarlierAlarms(self._alerts, self._watcher, self._vehicle)
        self._events: list[AlertEvent] = []
        self._seen: dict[str, Track] = {}
        self._rows: dict[Track, tuple[slice, slice | None]] = {}
        self._hop = 0
        self._earliest, self._hop_end = math.inf, -math.inf
        self._invalid_samples = 0
        self._notices: set[str] = set()
        self._autopilot_events: deque[tuple[float, str]] = deque(maxlen=_MOST_EVENTS)
        self._before_gap: tuple[float, References] = (-math.inf, {})
        """When the data came back after a long gap in the air, and what had been learnt until then."""
        self._ticked: tuple[float | None, float] = (None, math.inf)
        """The vehicle's time, and the runner's when that last moved."""
        self._link_alert: Alert | None = None
        self._with_vitals, self._resumed_at = with_vitals, math.inf
        self._meter: VitalsMeter | None = None
        self._flights: list[FlightPart] = []
        self._normal = Normal()
        self._trained_profile = self._profile = bundle.manifest.airframe_profile
        self._muted = config.muted

    @property
    def hop_end(self) -> float:
        """The vehicle's time before which no sample can change an alert."""
        return self._hop_end

    @property
    def board_id(self) -> str:
        return self._vehicle.board_id

    @property
    def flown_s(self) -> float | None:
        """How long the present flight has lasted, or None on the ground."""
        return None if self._meter is None else self._meter.airborne_s

    @property
    def is_on_ground(self) -> bool:
        """For long enough to be sure."""
        return not self._vehicle.phase.airborne and self._hop_end - self._resumed_at > _SAME_FLIGHT_S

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
                now, severity="warning", subsystem="link", kind="silent", action="watch the vehicle yourself",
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

    def open_faults(self) -> list[OpenFault]:
        """What another engine needs to take over the open alarms."""
        if not self._alerts.incidents:
            return []
        return self._alerts.open_faults(self._watcher.references(only_raised=True))

    def reopen(self, faults: Iterable[OpenFault]) -> None:
        """Takes over open alarms."""
        known = {each.alert.id for each in self._alerts.incidents}
        faults = [fault for fault in faults if fault.alert.id not in known]
        for fault in faults:
            self._alerts.reopen(fault)
        if (
            any(fault.references for fault in faults) and self._vehicle.phase.airborne
        ):  # it has begun to learn the fault as normal
            self._events += self._alerts.end_flight(self._hop_end, {})
            self._watcher.start(self._earlier.references())

    def close_alarms(self, ids: Collection[str]) -> list[AlertEvent]:
        return self._alerts.close_alarms(self._clock.now or 0.0, ids)

    def remember(self, normal: Normal, *, is_as_trained: bool = True) -> None:
        """Takes the vehicle's history. The bundle's profile fills in for it, until the vehicle is changed."""
        self._normal = self._vehicle.normal = normal
        self._profile = self._trained_profile if is_as_trained else {}

    def take_flights(self) -> list[FlightPart]:
        """Those that have ended, or broken off, since this was last asked."""
        flights, self._flights = self._flights, []
        return flights

    def flight_so_far(self) -> FlightPart | None:
        if self._meter is None:
            return None
        part = self._meter.so_far()
        return replace(part, alarms=part.alarms | self._open_alarms(left_open_too=True))

    def failures_at_rest(self) -> list[str] | None:
        return failures_at_rest(self._watcher, self._vehicle, self._muted)

    def status(self) -> Status:
        vehicle, clock, watcher, now = self._vehicle, self._clock, self._watcher, self._clock.now or 0.0
        scores = watcher.scores()
        return Status(
            time_s=clock.reported(now),
            airframe=vehicle.airframe,
            firmware=vehicle.firmware,
            mode=vehicle.mode,
            armed=vehicle.phase.armed,
            airborne=vehicle.phase.airborne,
            flight=self._alerts.flight,
            subsystems={
                name: replace(watch, score=scores[name]) if scores.get(name) else watch
                for name, watch in watcher.coverage.watches.items()
            },
            rates_hz={track.name: track.rate_hz(now) for track in self._seen.values()},
            late_samples=clock.late_samples,
            invalid_samples=self._invalid_samples,
            segments=clock.segments,
            regime=vehicle.regime,
            windows_scored=watcher.window.windows_scored,
            window_score=watcher.window.score,
            autopilot_events=tuple(self._autopilot_events),
        )

    def finish(self) -> list[AlertEvent]:
        if self._recorder is not None:
            self._recorder.conclude(self._watcher.coverage.watches)
            if self._grid is not None:
                self._recorder.history.grid = self._grid.grid(self._ring.channels)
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
        time, before = jump.samples[0][0], self._clock.now or 0.0
        if jump.new_segment:
            if self._vehicle.phase.airborne and time > before:
                self._before_gap = (time, self._watcher.references(only_raised=False))
            self._land(before)
            self._resumed_at, self._vehicle.has_flown = time, False
            self._vehicle.phase.reset()
            self._clock.start_segment(time)
            for track in self._vehicle.tracks.by_name.values():
                track.reset()
            self._hop = math.floor(time * GRID_RATE_HZ - _HOP_PHASE)
        self._advance(time)
        self._take(jump.samples)

    def _advance(self, time: float) -> None:
        clock = self._clock
        clock.now = time
        if clock.held:
            clock.drop_held()
        while (end := (self._hop + 1 + _HOP_PHASE) / GRID_RATE_HZ) <= time:
            self._close_hop(end, time)
            self._hop += 1
        self._earliest, self._hop_end = time - LARGEST_STEP_S, end

    def _note(self, time: float, name: str, values: tuple[Any, ...]) -> None:
        tracks = self._vehicle.tracks
        if name not in facts.FACTS:
            if name in tracks.by_name or tracks.add_custom(name):
                self._seen[name] = tracks[name]
                self._take([(time, name, values)])
            return
        if self._recorder is not None:
            self._recorder.note(time, name, values)
        if name == facts.RECORD_TIME:
            self._clock.set_record_time(time, values[0])
        elif name == facts.UTC:
            self._clock.set_utc(time, values[0])
        elif name == facts.NOTICE:
            if values[0] not in self._notices and len(self._notices) < _MOST_NOTICES:
                self._notices.add(values[0])
                self._events += self.notify("unread", values[0])
        else:
            self._vehicle.note(time, name, values)
            if name in (facts.FAILSAFE, facts.IMU_CHANGE):
                self._autopilot_events.append((self._clock.reported(time), values[0]))

    def _note_outcome(self, now: float, kind: str) -> None:
        if self._recorder is not None:
            self._recorder.note(now, OUTCOME, (kind,))

    def _close_hop(self, end: float, now: float) -> None:
        """`now` is the stamp of the sample that showed the hop to be over."""
        vehicle, watcher, ring = self._vehicle, self._watcher, self._ring
        phase, is_second = vehicle.phase, self._hop % _HOPS_A_SECOND == 0
        for track in self._seen.values():
            if track.pending:
                track.close_hop()
                rows, step_rows = self._rows.get(track) or self._rows.setdefault(
                    track, join_ring(ring, track)
                )
                ring.put(rows, track.value)
                if step_rows:
                    ring.put(step_rows, track.steps)
            else:
                track.count = 0

        was_airborne, regime = phase.airborne, vehicle.regime
        vehicle.update(end)
        if phase.airborne != was_airborne:
            (self._land if was_airborne else self._take_off)(end)
        if is_second or phase.airborne != was_airborne or vehicle.regime != regime:
            watcher.survey(end)
        stirring = watcher.judge(end)
        if self._meter is not None:
            self._meter.add_hop(end)
        elif stirring and not phase.airborne:
            stirring = self._earlier.news_on_ground(stirring)
        if phase.airborne:
            watcher.window.feed(end)
        if self._grid is not None:
            self._grid.add_hop(self._clock.reported(end), ring, phase.airborne)
        ring.advance()
        if is_second and phase.airborne and watcher.window.update(end):
            stirring = watcher.stirring()
        if stirring or self._alerts.incidents:
            self._events += self._alerts.update(now, stirring)
        if self._recorder is not None and self._recorder.history.keep_traces:
            self._recorder.add_hop(end)
        if is_second:
            self._close_second(end)

    def _close_second(self, now: float) -> None:
        watcher = self._watcher
        if self._meter is not None:
            self._meter.add_second(now)
            self._meter.alarms |= self._open_alarms(left_open_too=False)
        if self._profile:
            own, trained = self._normal, normal_from_profile(self._profile, self._vehicle)
            self._vehicle.normal = Normal(own.motors or trained.motors, own.vibration or trained.vibration)
        if self._recorder is None and not self._alerts.incidents:
            return
        if self.history is not None:
            self.history.suspicions += [(self._clock.reported(now), *each) for each in watcher.suspicions()]
        peaks, watches = watcher.scores(peaks=True), watcher.coverage.watches
        if self._alerts.incidents:
            self._events += self._earlier.prove(now, peaks)
        if self._recorder is not None:
            self._recorder.add_second(now, peaks, watches, watcher.window.score)

    def _take_off(self, now: float) -> None:
        self._events += self._alerts.end_flight(now, {})  # taking off is no evidence of health either
        self._alerts.flight += 1
        self._vehicle.has_flown = True
        self._ring.clear()
        resumed_at, references = self._before_gap
        references = dict(references) if 0 <= now - resumed_at < _SAME_FLIGHT_S else {}
        self._watcher.start(references | self._earlier.references())
        if self._with_vitals:
            self._meter = VitalsMeter(
                self._vehicle, self._clock, now, now - self._resumed_at < _SAME_FLIGHT_S
            )
        if self._recorder is not None:
            self._recorder.take_off(now)

    def _open_alarms(self, *, left_open_too: bool) -> dict[str, tuple[Subsystem, str]]:
        return {
            each.alert.id: (each.alert.subsystem, each.alert.message)
            for each in self._alerts.incidents
            if each.alert.is_alarm and (left_open_too or each.cause is not None)
        }

    def _land(self, now: float) -> None:
        """Also at a long gap or a reboot, in the air or not."""
        if part := self.flight_so_far():
            self._flights.append(part)
        self._meter = None
        self._events += self._alerts.end_flight(now, self._watcher.references(only_raised=True))
        self._watcher.start({})
