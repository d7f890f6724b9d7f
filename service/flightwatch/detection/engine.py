"""The engine: samples in, alert events out. It does no I/O and reads no clock."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from flightwatch.alerts.alert import Alert, AlertEvent, Evidence
from flightwatch.alerts.lifecycle import AlertKeeper, Review
from flightwatch.bundle import Bundle
from flightwatch.config import Config
from flightwatch.detection.flight import Flight
from flightwatch.detection.history import Grid, History, Moment
from flightwatch.detection.ring import GRID_RATE_HZ
from flightwatch.detection.status import Status, Watch
from flightwatch.detection.symptom import Symptom
from flightwatch.detection.tracks import Track
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.clock import LARGEST_STEP_S, Clock
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import CUSTOM_PREFIX, MAX_CUSTOM_CHANNELS, STREAMS, SUBSYSTEMS, Subsystem, custom_stream

LINK_TIMEOUT_S = 3.0

_HOP_PHASE = 0.037  # autopilots stamp on round milliseconds, which must not fall on a hop's edge


class Engine:
    def __init__(
        self, bundle: Bundle, config: Config, vehicle: str, run_id: str, history: History | None = None
    ) -> None:
        self.vehicle = vehicle
        self.history = history
        self._clock = Clock()
        self._flight = Flight()
        self._alerts = AlertKeeper(vehicle, run_id, bundle.name, self._clock, self._review)
        self._events: list[AlertEvent] = []
        self._seen: list[Track] = []
        self._hop = 0
        self._earliest, self._hop_end = math.inf, -math.inf
        self._invalid_samples = 0
        self._fed = False
        self._fed_at: float | None = None
        self._link_alert: Alert | None = None
        self._motor = Symptom("motor")
        self._rows: list[tuple[float, list[float], bytes, bool]] = []
        self._res = [self._flight.ring.add_channel(f"residual.motor.{i}", "", 0.0) for i in range(1, 5)]

    def feed(self, samples: Iterable[Sample]) -> list[AlertEvent]:
        self._take(samples)
        events, self._events = self._events, []
        return events

    def tick(self, now_s: float) -> list[AlertEvent]:
        fed, self._fed = self._fed, False
        now = self._clock.now or 0.0
        if fed:
            self._fed_at = now_s
            if self._link_alert is not None:
                alert, self._link_alert = self._link_alert, None
                return [AlertEvent("closed", replace(alert, ended_s=self._clock.reported(now)))]
        elif self._link_alert is None and self._fed_at is not None and now_s - self._fed_at >= LINK_TIMEOUT_S:
            self._link_alert = self._alerts.new_alert(
                now, severity="warning", subsystem="link", kind="silent",
                message="Telemetry lost: nothing is watched until it returns",
            )  # fmt: skip
            return [AlertEvent("opened", self._link_alert)]
        return []

    def notify(self, kind: str, message: str, subsystem: Subsystem = "link") -> list[AlertEvent]:
        alert = self._alerts.new_alert(
            self._clock.now or 0.0, severity="info", subsystem=subsystem, kind=kind, message=message
        )
        return [AlertEvent("opened", alert), AlertEvent("closed", replace(alert, ended_s=alert.raised_s))]

    def status(self) -> Status:
        flight, now = self._flight, self._clock.now or 0.0
        watches = {s: Watch("watched", self._motor.score * (s == "propulsion"), (), "") for s in SUBSYSTEMS if s != "link"}
        return Status(
            self._clock.reported(now), flight.airframe, flight.firmware, flight.mode, flight.armed, flight.airborne,
            self._alerts.flight, watches, {t.name: t.rate_hz(now) for t in self._seen}, self._clock.late_samples,
            self._invalid_samples, self._clock.segments,
        )

    def finish(self) -> list[AlertEvent]:
        if self.history is not None:
            self.history.coverage = self.status().subsystems
            if self.history.keep_grid:
                names = self._flight.ring.channels
                values = np.full((len(names), len(self._rows)), np.nan, np.float32)
                fresh = np.zeros(values.shape, np.bool_)
                for i, (_, row, mask, _) in enumerate(self._rows):
                    values[: len(row), i], fresh[: len(row), i] = row, list(mask)
                self.history.grid = Grid(list(names), np.array([r[0] for r in self._rows]), values, fresh, np.array([r[3] for r in self._rows], np.bool_))
        return self._alerts.leave_open()

    def _take(self, samples: Iterable[Sample]) -> None:
        tracks, clock, hypot = self._flight.tracks.by_name, self._clock, math.hypot
        earliest, hop_end = self._earliest, self._hop_end
        for sample in samples:
            self._fed = True
            time, name, values = sample
            if not earliest < time < hop_end:
                if not earliest < time < hop_end + LARGEST_STEP_S:
                    self._hold(sample)
                    earliest, hop_end = self._earliest, self._hop_end
                    continue
                self._advance(time)
                earliest, hop_end = self._earliest, self._hop_end
            track = tracks.get(name)
            if track is None:
                self._note(sample)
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
            self._events += self._alerts.close_all(self._clock.now or 0.0)
            self._clock.start_segment(time)
            for track in self._flight.tracks.by_name.values():
                track.reset()
            self._hop = math.floor(time * GRID_RATE_HZ - _HOP_PHASE)
        self._advance(time)
        self._take(jump.samples)

    def _advance(self, time: float) -> None:
        self._clock.now = time
        self._clock.drop_held()
        while (end := (self._hop + 1 + _HOP_PHASE) / GRID_RATE_HZ) <= time:
            self._close_hop(end)
            self._hop += 1
        self._earliest, self._hop_end = time - LARGEST_STEP_S, end

    def _note(self, sample: Sample) -> None:
        time, name, values = sample
        flight, tracks = self._flight, self._flight.tracks.by_name
        if name == facts.RECORD_TIME:
            self._clock.set_record_time(time, values[0])
        elif name == facts.UTC:
            self._clock.set_utc(time, values[0])
        elif name == facts.AIRFRAME:
            flight.airframe = values[0]
        elif name == facts.MODE:
            flight.mode = values[0]
        elif name == facts.FIRMWARE:
            flight.firmware = values[0]
        elif name == facts.OUTPUT_ROLE:
            flight.output_roles[values[0]] = values[1]
        elif name == facts.AUTOPILOT_WARNING:
            if self.history is not None:
                self.history.autopilot_warnings.append((self._clock.reported(time), values[0]))
        elif name.startswith(CUSTOM_PREFIX) and len(tracks) < len(STREAMS) + MAX_CUSTOM_CHANNELS:
            tracks[name] = Track(custom_stream(name))
            self._take([sample])

    def _close_hop(self, end: float) -> None:
        flight, ring = self._flight, self._flight.ring
        for track in flight.tracks.by_name.values():
            if track.pending:
                track.close_hop(ring)
                if track not in self._seen:
                    self._seen.append(track)
            else:
                track.count = 0
        was = flight.airborne
        flight.update(end)
        if flight.airborne and not was:
            self._alerts.flight += 1
            ring.clear()
        out = flight.tracks["output"].value
        m = self._motor
        if flight.airborne and flight.airframe == "multirotor" and len(out) >= 4:
            a = sorted(out[:4])
            m.evidence += 0.3 * ((a[3] - a[2]) / 0.1 - m.evidence)
            n = out.index(a[3]) + 1
            m.part, m.channels, m.onset = f"motor {n}", (f"output.{n}",), end - 0.4
            for r, o in zip(self._res, out):
                ring.row[r], ring.row_fresh[r] = (o - sum(a) / 4) / 0.02, 1
        t = self._clock.reported(end)
        if self.history is not None:
            if self.history.keep_grid:
                self._rows.append((t, list(ring.row), bytes(ring.row_fresh), flight.airborne))
            if self._hop % 10 == 0:
                h = flight.tracks["height"].value
                self.history.timeline.append(Moment(t, flight.airborne, flight.mode, h[0] if h else None, {"propulsion": m.score}))
                self.history.airborne_s += flight.airborne
        ring.advance()
        self._events += self._alerts.update(self._clock.now or 0.0, [m] if m.score >= 1 else [])

    def _review(self, symptom: Symptom, now: float) -> Review:
        ring = self._flight.ring
        n = min(ring.filled, 200)
        v = ring.values[:8, -n:]
        zeros = (v * 0).tolist()
        times = [self._clock.reported(now - 0.1 * k) for k in range(n - 1, -1, -1)]
        evidence = Evidence(times, ring.channels[:8], ring.units[:8], v.tolist(), zeros, zeros, zeros)
        return Review(symptom.diagnosis.kind, 0.0, symptom.channels, symptom.onset, evidence)
