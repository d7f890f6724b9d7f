"""The alerts that are served: first saved, on a thread of their own, then shown.

The newest stay in memory, so that polling never touches the disk and a failing disk hides nothing.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from flightwatch.alerts.alert import Alert, AlertEvent, Evidence
from flightwatch.alerts.store import AlertStore, DamagedStoreError, Entry, Filter, StoreError

RECENT_ALERTS = 1001  # a full page, and one more to tell whether another follows
RECENT_CHANGES = 500
MAX_UNSAVED_ALERTS = 10_000
MAX_UNSAVED_EVIDENCE = 32
RETRY_S = 2.0
STALL_S = 1.0

T = TypeVar("T")


@dataclass(frozen=True)
class Change:
    name: str
    entry: Entry


class AlertFeed:
    def __init__(self, store: AlertStore | None, set_problem: Callable[[str, str | None], None]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        """Called, on any thread, when there are new changes to read."""
        self._store = store
        self._set_problem = set_problem
        self._lock = threading.RLock()
        self._waiting: deque[tuple[float, Change]] = deque()
        self._unsaved: dict[str, Entry] = {}
        self._unsaved_evidence: dict[str, Evidence] = {}
        self._recent: dict[str, Entry] = {}
        self._active: dict[str, Entry] = {}
        self._changes: deque[Change] = deque(maxlen=RECENT_CHANGES)
        self._left_open: list[Alert] = []
        self._older_on_disk = False
        self._damaged = False
        self._closing = False
        self._work = threading.Event()
        # Counting from the clock keeps clients' cursors valid when a store is lost or was never written.
        self._last_revision = self.revision = time.time_ns() // 1000
        self._writer = threading.Thread(target=self._keep_saving, name="alert-store", daemon=True)
        if store is not None:
            if not self._save(store, may_salvage=False):  # that takes seconds, and detection starts first
                self._work.set()
            self._writer.start()

    def close(self) -> None:
        self._closing = True
        self._work.set()
        if self._writer.is_alive():
            self._writer.join(timeout=5)

    def publish(self, events: Iterable[AlertEvent], time_s: float) -> None:
        """Never waits for the disk."""
        with self._lock:
            for event in events:
                alert = event.alert
                self._last_revision += 1
                earlier = self._unsaved.get(alert.id) or self._recent.get(alert.id)
                number = earlier.number if earlier else self._last_revision
                entry = self._unsaved[alert.id] = Entry(number, self._last_revision, time_s, alert)
                self._waiting.append((time.monotonic(), Change(event.change, entry)))
                if event.evidence is not None:
                    self._unsaved_evidence[alert.id] = event.evidence
            _trim(self._unsaved_evidence, MAX_UNSAVED_EVIDENCE)
            _trim(self._unsaved, MAX_UNSAVED_ALERTS)
            if self._store is None:
                self._unsaved.clear()
            if self._store is None or self._damaged:
                self._show(self._last_revision)
        self._work.set()

    def show_overdue(self) -> None:
        """A disk that hangs must not keep alerts from the pilot."""
        with self._lock:
            if self._waiting and time.monotonic() - self._waiting[0][0] > STALL_S:
                self._set_problem("store", "Alerts are kept in memory only: the disk does not answer")
                self._show(self._last_revision)

    def active(self) -> list[Entry]:
        with self._lock:
            return list(self._active.values())

    def take_left_open(self) -> list[Alert]:
        """The alarms that an earlier run left open, each once. Whoever takes them is to see them closed."""
        with self._lock:
            alerts, self._left_open = self._left_open, []
        return alerts

    def may_read_disk(self, wanted: Filter, limit: int) -> bool:
        unfiltered = wanted == Filter() and limit <= RECENT_ALERTS
        return self._older_on_disk and not (wanted.active or unfiltered)

    def newest(self, wanted: Filter, limit: int) -> list[Entry]:
        """Newest first."""
        older = (
            self._read(lambda store: store.newest(wanted, limit)) if self.may_read_disk(wanted, limit) else []
        )
        entries = sorted(self._with_recent(older or []), key=lambda entry: entry.number, reverse=True)
        return [entry for entry in entries if wanted.passes(entry)][:limit]

    def find(self, alert_id: str) -> tuple[Entry, Evidence | None] | None:
        entry = self._recent.get(alert_id) or self._read(lambda store: store.entry(alert_id))
        if entry is None:
            return None
        return entry, self._unsaved_evidence.get(alert_id) or self._read(lambda s: s.evidence(alert_id))

    def recent_changes(self, after: int) -> list[Change] | None:
        """Every change after a revision, or None if they are no longer all known: see `catch_up`."""
        with self._lock:
            missed = self.revision - after
            if missed == 0:
                return []
            if 0 < missed <= len(self._changes) and self._changes[-missed].entry.revision == after + 1:
                return [self._changes[index] for index in range(-missed, 0)]
            return None

    def catch_up(self, after: int) -> tuple[list[Change], int]:
        """The present state of alerts that changed after a revision, and the revision to go on from."""
        until = self.revision
        if after > until:  # from a store that is gone
            after = 0
        older = self._read(lambda store: store.changed_after(after, RECENT_ALERTS)) or []
        if len(older) == RECENT_ALERTS:
            until = min(until, older[-1].revision)
        entries = [entry for entry in self._with_recent(older) if after < entry.revision <= until]
        entries.sort(key=lambda entry: entry.revision)
        return [Change(_last_change(entry), entry) for entry in entries], until

    def _with_recent(self, older: list[Entry]) -> list[Entry]:
        with self._lock:
            return list(({entry.alert.id: entry for entry in older} | self._recent).values())

    def _read(self, read: Callable[[AlertStore], T]) -> T | None:
        try:
            return read(self._store) if self._store else None
        except DamagedStoreError:
            self._damaged = True
            self._work.set()
        except StoreError:
            self._work.set()  # the writer finds out what is wrong, and says so
        return None

    def _show(self, revision: int) -> None:
        with self._lock:
            while self._waiting and self._waiting[0][1].entry.revision <= revision:
                _, change = self._waiting.popleft()
                self._changes.append(change)
                self._remember(change.entry)
                self.revision = change.entry.revision
        self.on_change()

    def _remember(self, entry: Entry) -> None:
        self._recent[entry.alert.id] = entry
        if entry.active:
            self._active[entry.alert.id] = entry
        else:
            self._active.pop(entry.alert.id, None)

    def _forget_oldest(self) -> None:
        with self._lock:
            for alert_id in list(self._recent)[:-RECENT_ALERTS]:
                if alert_id not in self._active and alert_id not in self._unsaved:
                    del self._recent[alert_id]
                    self._older_on_disk = True

    def _keep_saving(self) -> None:
        assert self._store is not None
        saved, last_round = True, False
        while not last_round:
            self._work.wait(None if saved else RETRY_S)
            self._work.clear()
            last_round = self._closing
            saved = self._save(self._store)
            self._forget_oldest()
        self._store.close()

    def _save(self, store: AlertStore, *, may_salvage: bool = True) -> bool:
        try:
            try:
                self._write_unsaved(store)
            except DamagedStoreError:
                self._damaged = True
                self._show(self._last_revision)
                if not may_salvage:
                    return False
                self._write_unsaved(store)
        except StoreError as error:
            store.close()
            if not self._older_on_disk:
                with suppress(StoreError):
                    self._load(store)
            self._set_problem("store", f"Alerts are kept in memory only: {error}")
            self._show(self._last_revision)
            return False
        self._set_problem("store", None)
        return True

    def _write_unsaved(self, store: AlertStore) -> None:
        if self._damaged or not store.is_open:
            self._reopen(store)
        with self._lock:
            entries, revision = dict(self._unsaved), self._last_revision
        store.save(entries.values())
        with self._lock:
            self._show(revision)
            _discard(self._unsaved, entries)
            evidence = dict(self._unsaved_evidence)
        for alert_id in evidence:
            store.save_evidence(alert_id, evidence[alert_id])
        with self._lock:
            _discard(self._unsaved_evidence, evidence)
        store.checkpoint()

    def _reopen(self, store: AlertStore) -> None:
        if self._damaged:
            moved_to, rescued = store.salvage()
            self._damaged = False
            self._set_problem(
                "store_damaged", f"The alert store was damaged: {rescued} alerts rescued from {moved_to}"
            )
        else:
            store.open()
        on_disk = self._load(store)
        with self._lock:
            lost = {key: entry for key, entry in self._recent.items() if on_disk.get(key) != entry}
            self._unsaved = lost | self._unsaved

    def _load(self, store: AlertStore) -> dict[str, Entry]:
        """Take in what earlier runs left, and close what they left open but for alarms."""
        newest = store.newest(Filter(), RECENT_ALERTS)
        stored = {e.alert.id: e for e in newest + store.newest(Filter(active=True), MAX_UNSAVED_ALERTS)}
        last_revision = store.last_revision()
        with self._lock:
            self._older_on_disk = len(newest) == RECENT_ALERTS
            self._last_revision = max(self._last_revision, last_revision)
            if not self._waiting:
                self.revision = self._last_revision
            earlier = {
                key: entry
                for key, entry in stored.items()
                if key not in self._recent and key not in self._unsaved
            }
            self._recent = dict(sorted((earlier | self._recent).items(), key=lambda item: item[1].number))
            for entry in earlier.values():
                # Version 0.1 kept nothing by which to go on judging an alarm, not even what raised it.
                if entry.active and entry.alert.is_alarm and entry.alert.raised_by:
                    self._active[entry.alert.id] = entry
                    self._left_open.append(entry.alert)
                elif entry.active:
                    closed = replace(entry.alert, ended_s=max(entry.time_s, entry.alert.raised_s))
                    self.publish([AlertEvent("closed", closed)], entry.time_s)
        return stored


def _last_change(entry: Entry) -> str:
    if not entry.active:
        return "closed"
    return "opened" if entry.revision == entry.number else "updated"


def _trim(held: dict[str, T], size: int) -> None:
    while len(held) > size:
        del held[next(iter(held))]


def _discard(unsaved: dict[str, T], saved: dict[str, T]) -> None:
    """Keeps what changed again during the save."""
    for key, value in saved.items():
        if unsaved.get(key) is value:
            del unsaved[key]
