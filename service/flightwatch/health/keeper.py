"""Keeps the health record for the running service. Only its own thread, and `flights`, wait for the disk."""

import json
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.alerts.incident import OpenFault
from flightwatch.decision.signatures import unusual
from flightwatch.engine import LINK_TIMEOUT_S, Engine
from flightwatch.health.briefing import briefing
from flightwatch.health.flights import Finding, FlightHealth
from flightwatch.health.memory import Memory, find_memory
from flightwatch.health.record import DamagedRecordError, HealthRecord, RecordError
from flightwatch.health.repairs import Repair

POLL_S = 2.0
"""How soon a repair is noticed, or a save that failed is tried again."""
CHECKPOINT_S = 15.0
"""Of flight. A power cut loses no more than this."""
MOST_UNSAVED = 1000

log = logging.getLogger(__name__)


class Feed(Protocol):
    def take_left_open(self) -> list[Alert]: ...
    def publish(self, events: Sequence[AlertEvent], time_s: float) -> None: ...


class HealthKeeper:
    def __init__(
        self, folder: Path | None, feed: Feed, set_problem: Callable[[str, str | None], None]
    ) -> None:
        self.latest: FlightHealth | None = None
        self.findings: tuple[Finding, ...] = ()
        """Those that stand now, for the vehicle that is connected or was last."""
        self._record = HealthRecord(folder) if folder else None
        self._feed, self._set_problem = feed, set_problem
        self._lock = threading.RLock()
        self._memories: list[Memory] = []
        """The most recently seen first."""
        self._changed: set[str] = set()
        self._unsaved: deque[tuple[str, FlightHealth]] = deque(maxlen=MOST_UNSAVED)
        self._repairs: list[tuple[str, Repair]] = []
        self._engine: Engine | None = None
        self._board_id = ""
        self._inherited: list[OpenFault] = []
        """What the engine was handed."""
        self._shown: dict[str, Alert] = {}
        """Alarms that the feed has open, and that no engine has."""
        self._checkpoint_s, self._progress = 0.0, (0.0, -math.inf)
        self._last_repair, self._polled = 0, (0, 0)
        self._is_loaded = self._closing = False
        self._work, self._has_tried = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep, name="health-record", daemon=True)
        if self._record is None:
            self._has_tried.set()
        else:
            self._thread.start()
            self._has_tried.wait(0.25)  # a disk that hangs must not keep detection from starting

    def close(self) -> None:
        self._closing = True
        self._work.set()
        if self._thread.is_alive():
            self._thread.join(timeout=5)

    def sync(self, engine: Engine) -> list[AlertEvent]:
        """Call it at once for a new engine, and then about once a second. Publish what it returns."""
        if not self._has_tried.is_set():
            return []
        with self._lock:
            events = []
            if engine is not self._engine or engine.board_id != self._board_id:
                events += self._attach(engine)
            self._shown |= {alert.id: alert for alert in self._feed.take_left_open()}
            if self._shown:
                events += self._settle_shown(engine)
            self._collect(engine)
            if self._repairs and engine.flown_s is None:
                events += self._apply_repairs(engine)
            return events

    def release(self, engine: Engine) -> None:
        """The engine is about to be dropped. Its alarms stay open, for the next."""
        with self._lock:
            if engine is not self._engine:
                return
            try:
                self._collect(engine)
                self._memories[0].under_way = engine.flight_so_far()
            except Exception:  # it may be dropped because it is broken
                log.exception("The last of the flight could not be measured")
            memory, self._engine = self._memories[0], None
            self._shown |= {fault.alert.id: fault.alert for fault in memory.faults}
            self._note(memory, memory.interrupt())

    def briefing(self, engine: Engine) -> list[tuple[bool, str]]:
        """What the pilot hears at arming: whether each text is a warning, and the text."""
        return briefing(engine.failures_at_rest(), self.findings, bool(engine.open_faults()))

    def flights(
        self, limit: int = 1000, vehicle: str | None = None, before: int | None = None
    ) -> list[FlightHealth]:
        """The newest `limit`, oldest first."""
        with self._lock:
            is_flying = self._engine is not None and time.monotonic() - self._progress[1] < LINK_TIMEOUT_S
            names = {name: each.key for each in self._memories[::-1] for name in (each.board_id, each.label)}
            if vehicle is not None and vehicle not in names:
                return []
            key = None if vehicle is None else names[vehicle]
            recent = [*self._unsaved]
            recent += [
                (each.key, flight) for each in self._memories[is_flying:] for flight in each.broken_off()
            ]
        try:
            flights = self._record.flights(limit, key, before) if self._record else []
        except RecordError as error:
            self._set_problem("health_flights", f"Earlier flights cannot be listed: {error}")
            flights = []
        else:
            self._set_problem("health_flights", None)
        saved = {(flight.vehicle, flight.number) for flight in flights}
        flights += [
            flight
            for own, flight in recent
            if key in (None, own)
            and (flight.vehicle, flight.number) not in saved
            and flight.number < (before or math.inf)
        ]
        return flights[-limit:]

    def _attach(self, engine: Engine) -> list[AlertEvent]:
        memory, events = find_memory(self._memories, engine.vehicle, engine.board_id), []
        is_same_engine = engine is self._engine
        is_news = not is_same_engine or memory is not self._memories[0]
        if is_same_engine and is_news:  # its id came late, and it is not the vehicle that it was taken for
            other = self._memories[0]
            other.faults, other.under_way = self._inherited, None
            self._note(other)
            events += engine.close_alarms({fault.alert.id for fault in self._inherited})
        elif is_news and self._engine is not None:
            self.release(self._engine)
        self._engine, self._board_id = engine, engine.board_id
        memory.name, memory.board_id = engine.vehicle, engine.board_id or memory.board_id
        memory.label = engine.given_name or (memory.latest and memory.label) or memory.board_id or memory.name
        self._memories = [memory, *(other for other in self._memories if other is not memory)]
        if is_news:
            self._inherited = list(memory.faults)
            engine.reopen(memory.faults)
            events += [AlertEvent("updated", fault.alert) for fault in memory.faults]
        self._note(memory)
        return events

    def _settle_shown(self, engine: Engine) -> list[AlertEvent]:
        """Closes those of another vehicle, until it is back. One that the record missed is this vehicle's."""
        known = {fault.alert.id: memory for memory in self._memories for fault in memory.faults}
        shown, self._shown, events = self._shown, {}, []
        for alert in shown.values():
            if alert.id not in known and alert.vehicle == engine.vehicle:
                engine.reopen([OpenFault(alert, unusual(alert.subsystem))])
                events.append(AlertEvent("updated", alert))
            elif known.get(alert.id) is not self._memories[0]:
                events.append(_closed(alert))
        return events

    def _collect(self, engine: Engine) -> None:
        memory = self._memories[0]
        for part in engine.take_flights():
            self._checkpoint_s = 0.0
            self._note(memory, memory.add(part))
        if memory.unfinished and engine.is_on_ground:
            self._note(memory, memory.conclude())
        faults, flown_s = engine.open_faults(), engine.flown_s or 0.0
        if flown_s != self._progress[0]:
            self._progress = (flown_s, time.monotonic())
        has_stalled = time.monotonic() - self._progress[1] >= LINK_TIMEOUT_S and flown_s != self._checkpoint_s
        has_changed = [fault.alert for fault in faults] != [fault.alert for fault in memory.faults]
        if has_changed or has_stalled or abs(flown_s - self._checkpoint_s) >= CHECKPOINT_S:
            memory.faults, memory.under_way, self._checkpoint_s = faults, engine.flight_so_far(), flown_s
            self._changed.add(memory.key)
            self._work.set()

    def _apply_repairs(self, engine: Engine | None) -> list[AlertEvent]:
        repairs, self._repairs, events = self._repairs, [], []
        self._shown |= {alert.id: alert for alert in self._feed.take_left_open()}
        for key, repair in repairs:
            for memory in [
                each for each in self._memories if each.key == key and each.last_repair < repair.number
            ]:
                mended = {
                    each.alert.id for each in memory.faults if each.alert.subsystem in repair.subsystems
                }
                self._note(memory, memory.repair(repair))
                events += [_closed(self._shown.pop(each)) for each in mended & self._shown.keys()]
                if engine is not None and memory is self._memories[0]:
                    events += engine.close_alarms(mended)
        return events

    def _note(self, memory: Memory, flights: Sequence[FlightHealth] = ()) -> None:
        """A memory has changed: it is to be saved, shown, and used."""
        self._unsaved += [(memory.key, flight) for flight in flights]
        self._changed.add(memory.key)
        self._work.set()
        if memory is self._memories[0]:
            self._show(memory)
            if self._engine is not None:
                self._engine.remember(memory.normal(), is_as_trained=not memory.last_repair)

    def _show(self, memory: Memory) -> None:
        self.latest, self.findings = memory.latest, tuple(memory.findings.values())

    def _keep(self) -> None:
        assert self._record is not None
        last_round = False
        while not last_round:
            last_round = self._closing
            self._work.clear()
            try:
                self._round(self._record)
                self._set_problem("health_record", None)
            except RecordError as error:
                self._set_problem("health_record", f"The health record is kept in memory only: {error}")
            self._has_tried.set()
            if not self._closing:
                self._work.wait(POLL_S)

    def _round(self, record: HealthRecord) -> None:
        try:
            if not self._is_loaded:
                self._load(record)
            self._poll(record)
            self._save(record)
        except DamagedRecordError:
            kept = record.set_aside()
            self._set_problem(
                "health_record_damaged", f"The health record was damaged, and is kept as {kept}"
            )
            with self._lock:
                self._is_loaded, self._last_repair = True, 0
                for memory in self._memories:
                    memory.last_repair = 0
                    self._changed.add(memory.key)
            self._save(record)

    def _load(self, record: HealthRecord) -> None:
        stored = record.memories()
        with self._lock:
            interim, self._memories, self._is_loaded = self._memories, stored, True
            for memory in reversed(stored):
                if memory.under_way:
                    self._note(memory, memory.interrupt())
            for memory in reversed(interim):
                self._merge(memory)
            if self._engine is not None:  # at the next sync it is handed its history and its earlier alarms
                self._memories[0].under_way, self._engine = None, None
            if self._memories:
                self._show(self._memories[0])

    def _merge(self, interim: Memory) -> None:
        """Adds what was learnt while the record could not be read to what the record has."""
        memory = find_memory(self._memories, interim.name, interim.board_id)
        if memory not in self._memories:
            memory = interim
        else:
            own = [flight for key, flight in self._unsaved if key == interim.key]
            self._unsaved = deque((each for each in self._unsaved if each[0] != interim.key), MOST_UNSAVED)
            for flight in own:
                memory.latest = replace(flight, number=memory.latest.number + 1 if memory.latest else 1)
                self._unsaved.append((memory.key, memory.latest))
            known = {fault.alert.id for fault in memory.faults}
            memory.faults += [fault for fault in interim.faults if fault.alert.id not in known]
        self._memories = [memory, *(other for other in self._memories if other is not memory)]
        self._changed.add(memory.key)

    def _poll(self, record: HealthRecord) -> None:
        stamp = record.stamp()
        repairs = record.repairs(self._last_repair) if stamp != self._polled else []
        self._polled = stamp
        with self._lock:
            self._repairs += repairs
            self._last_repair = repairs[-1][1].number if repairs else self._last_repair
            if self._repairs and self._engine is None and (events := self._apply_repairs(None)):
                self._feed.publish(events, 0.0)

    def _save(self, record: HealthRecord) -> None:
        with self._lock:
            changed, self._changed, flights = self._changed, set(), list(self._unsaved)
            memories = [
                (each.key, json.dumps(each.to_json())) for each in self._memories[::-1] if each.key in changed
            ]
        if not memories:
            return
        try:
            record.save(memories, flights)
        except RecordError:
            with self._lock:
                self._changed |= changed
            raise
        with self._lock:
            while self._unsaved and any(self._unsaved[0] is flight for flight in flights):
                self._unsaved.popleft()


def _closed(alert: Alert) -> AlertEvent:
    return AlertEvent("closed", replace(alert, ended_s=alert.raised_s))
