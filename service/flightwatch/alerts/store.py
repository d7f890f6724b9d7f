"""Alerts and their evidence in SQLite. A save has reached the disk when it returns."""

import json
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from flightwatch.alerts.alert import Alert, Evidence
from flightwatch.errors import FlightwatchError

STORE_FILE = "alerts.sqlite3"
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS alerts (
    id TEXT PRIMARY KEY, number INTEGER, revision INTEGER, active INTEGER, severity TEXT, subsystem TEXT,
    record BLOB
);
CREATE INDEX IF NOT EXISTS alerts_by_number ON alerts (number);
CREATE INDEX IF NOT EXISTS alerts_by_revision ON alerts (revision);
CREATE INDEX IF NOT EXISTS open_alerts ON alerts (number) WHERE active;
CREATE TABLE IF NOT EXISTS evidence (id TEXT PRIMARY KEY, compressed_json BLOB);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
# A record is one line that carries its own checksum, so it can be found in a file that SQLite gives up on.
_RECORD = re.compile(rb'\{"crc32":"([0-9a-f]{8})","entry":([ -~]+?)\}\n')
_SCAN_BYTES, _LONGEST_RECORD = 1 << 19, 1 << 16
_BATCH = 200
_KEEP_THE_NEWER = """
REPLACE INTO alerts SELECT ?, ?, ?, ?, ?, ?, ?
WHERE NOT EXISTS (SELECT 1 FROM alerts WHERE id = ? AND revision >= ?)
"""


class StoreError(FlightwatchError):
    """The store cannot be read or written now."""


class DamagedStoreError(StoreError):
    """The store's file is corrupt. `salvage` replaces it."""


@dataclass(frozen=True)
class Entry:
    """One state of an alert. Changes are counted across all alerts and all runs."""

    number: int
    """The count at which the alert opened."""
    revision: int
    """The count at which it took this state."""
    time_s: float
    """The vehicle's time then."""
    alert: Alert

    @property
    def active(self) -> bool:
        return self.alert.ended_s is None

    @cached_property
    def alert_json(self) -> str:
        return json.dumps(vars(self.alert), separators=(",", ":"))


@dataclass(frozen=True)
class Filter:
    """Which alerts. A field that is left out lets all pass."""

    active: bool | None = None
    severities: tuple[str, ...] = ()
    subsystems: tuple[str, ...] = ()
    before: int | None = None
    """Only lower numbers."""

    def passes(self, entry: Entry) -> bool:
        return (
            self.active in (None, entry.active)
            and (not self.severities or entry.alert.severity in self.severities)
            and (not self.subsystems or entry.alert.subsystem in self.subsystems)
            and (self.before is None or entry.number < self.before)
        )


class AlertStore:
    """Each read has a connection of its own, so any thread may read while one thread writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer: sqlite3.Connection | None = None

    @property
    def is_open(self) -> bool:
        return self._writer is not None and self.path.exists()

    def open(self) -> None:
        """Get ready to write, making the file if there is none."""
        self.close()
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._writer = sqlite3.connect(self.path, timeout=0.2, check_same_thread=False)
            self._check_version(self._writer)
            self._writer.execute("PRAGMA journal_mode = WAL")
            self._writer.execute("PRAGMA synchronous = FULL")
            self._writer.execute("PRAGMA cache_size = -64")  # in kB; else old evidence fills megabytes
            self._writer.executescript(_SCHEMA)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = None

    def save(self, entries: Iterable[Entry]) -> None:
        self._write("REPLACE INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?)", list(map(_row, entries)))

    def save_evidence(self, alert_id: str, evidence: Evidence) -> None:
        compressed = zlib.compress(json.dumps(vars(evidence)).encode(), 1)
        self._write("REPLACE INTO evidence VALUES (?, ?)", [(alert_id, compressed)])

    def checkpoint(self) -> None:
        """Move the write-ahead log into the main file, which is all that a read-only disk lets us read."""
        self._write("PRAGMA wal_checkpoint(PASSIVE)")

    def newest(self, wanted: Filter, limit: int) -> list[Entry]:
        """Newest first."""
        clauses = ["1"]
        values: list[Any] = []
        if wanted.active is not None:
            clauses.append("active" if wanted.active else "NOT active")
        for column, choices in (("severity", wanted.severities), ("subsystem", wanted.subsystems)):
            if choices:
                clauses.append(f"{column} IN ({','.join('?' * len(choices))})")
                values += choices
        if wanted.before is not None:
            clauses.append("number < ?")
            values.append(wanted.before)
        return self._entries(f"{' AND '.join(clauses)} ORDER BY number DESC LIMIT ?", *values, limit)

    def changed_after(self, revision: int, limit: int) -> list[Entry]:
        """In the order of their last change."""
        return self._entries("revision > ? ORDER BY revision LIMIT ?", revision, limit)

    def last_revision(self) -> int:
        last = self._entries("1 ORDER BY revision DESC LIMIT 1")
        return last[0].revision if last else 0

    def entry(self, alert_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", alert_id)), None)

    def evidence(self, alert_id: str) -> Evidence | None:
        with self._explained():
            rows = self._read("SELECT compressed_json FROM evidence WHERE id = ?", alert_id)
            return Evidence(**json.loads(zlib.decompress(rows[0][0]))) if rows else None

    def salvage(self) -> tuple[Path, int]:
        """Start a new file with the alerts that are whole. Returns the old one's new path, and how many."""
        self.close()
        names = (self.path.with_name(f"{self.path.name}.damaged-{number}") for number in count(1))
        damaged = AlertStore(next(name for name in names if not name.exists()))
        rebuilt = AlertStore(self.path.with_name(f"{self.path.name}.new"))
        with self._explained(), closing(rebuilt):
            # The old file stays in place until the new one is whole, in case the disk fills up on the way.
            for leftover in rebuilt._files():
                leftover.unlink()
            rebuilt.open()
            for file in self._files():
                for entries in _scan(file):
                    rebuilt._write(
                        _KEEP_THE_NEWER, [(*_row(entry), entry.alert.id, entry.revision) for entry in entries]
                    )
            rescued = self._copy_evidence(rebuilt)
            rebuilt.close()
            self._move_to(damaged)
            rebuilt._move_to(self)
        self.open()
        return damaged.path, rescued

    def _copy_evidence(self, rebuilt: "AlertStore") -> int:
        """That of each of its alerts, where it is whole. Returns how many alerts it has."""
        last, alerts = "", 0
        while ids := rebuilt._read(f"SELECT id FROM alerts WHERE id > ? ORDER BY id LIMIT {_BATCH}", last):
            last, alerts, rows = ids[-1][0], alerts + len(ids), []
            with suppress(sqlite3.Error), closing(sqlite3.connect(self._uri("mode=ro"), uri=True)) as old:
                for row in ids:
                    with suppress(sqlite3.Error, zlib.error, ValueError, TypeError):
                        (blob,) = old.execute(
                            "SELECT compressed_json FROM evidence WHERE id = ?", row
                        ).fetchone()
                        zlib.decompress(blob)  # which has a checksum
                        rows.append((*row, blob))
            rebuilt._write("REPLACE INTO evidence VALUES (?, ?)", rows)
        return alerts

    def _uri(self, mode: str) -> str:
        return f"{self.path.absolute().as_uri()}?{mode}"

    def _files(self) -> list[Path]:
        return [file for suffix in ("", "-wal", "-shm") if (file := Path(f"{self.path}{suffix}")).exists()]

    def _move_to(self, other: "AlertStore") -> None:
        for file in self._files():
            file.rename(f"{other.path}{file.name.removeprefix(self.path.name)}")

    def _write(self, statement: str, rows: list[Any] | None = None) -> None:
        if self._writer is None:
            raise StoreError(f"{self.path} is not open")
        with self._explained(), self._writer as connection:
            if rows is None:
                connection.execute(statement)
            else:
                connection.executemany(statement, rows)

    def _entries(self, condition: str, *values: Any) -> list[Entry]:
        entries = []
        with self._explained():
            for (record,) in self._read(f"SELECT record FROM alerts WHERE {condition}", *values):
                entry = _decode(_RECORD.fullmatch(record))
                if entry is None:
                    raise ValueError("an alert does not match its checksum")
                entries.append(entry)
        return entries

    def _read(self, query: str, *values: Any) -> list[Any]:
        def read(mode: str) -> list[Any]:
            with closing(sqlite3.connect(self._uri(mode), uri=True, timeout=0.2)) as connection:
                self._check_version(connection)
                return connection.execute(query, values).fetchall()

        try:
            return read("mode=ro")
        except sqlite3.OperationalError:  # a full or read-only disk has no room for the log's index
            return read("mode=ro&immutable=1")

    def _check_version(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} has format {version}, and this flightwatch reads {FORMAT_VERSION}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{error.filename or self.path}: {error.strerror}") from error
        except (sqlite3.Error, zlib.error, ValueError, TypeError) as error:
            if not is_damage(error):
                raise StoreError(f"{self.path}: {error}") from error
            raise DamagedStoreError(f"{self.path} is damaged: {error}") from error


def is_damage(error: Exception) -> bool:
    """SQLite reports a garbled schema in the class that it uses for trouble with the disk."""
    garbled = re.search(
        "no such|no column|values were supplied|unsupported file|Could not decode", str(error)
    )
    return bool(garbled) or not isinstance(error, sqlite3.OperationalError)


def _scan(file: Path) -> Iterator[list[Entry]]:
    """Every whole record in a file, a piece at a time. One near the end of a piece may come twice."""
    with file.open("rb") as remains:
        text = b""
        while piece := remains.read(_SCAN_BYTES):
            text = text[-_LONGEST_RECORD:] + piece
            yield list(filter(None, map(_decode, _RECORD.finditer(text))))


def _row(entry: Entry) -> tuple[Any, ...]:
    alert = entry.alert
    return (
        alert.id,
        entry.number,
        entry.revision,
        entry.active,
        alert.severity,
        alert.subsystem,
        _encode(entry),
    )


def _encode(entry: Entry) -> bytes:
    body = f"[{entry.number},{entry.revision},{json.dumps(entry.time_s)},{entry.alert_json}]".encode()
    return b'{"crc32":"%08x","entry":%s}\n' % (zlib.crc32(body), body)


def _decode(record: re.Match[bytes] | None) -> Entry | None:
    if record is None or int(record[1], 16) != zlib.crc32(record[2]):
        return None
    number, revision, time_s, fields = json.loads(record[2])
    return Entry(number, revision, time_s, Alert(**{**fields, "channels": tuple(fields["channels"])}))
