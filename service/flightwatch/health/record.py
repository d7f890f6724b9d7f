"""The health record in SQLite. A save is whole or absent, and has reached the disk when it returns."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from flightwatch.alerts.store import is_damage
from flightwatch.errors import FlightwatchError
from flightwatch.health.flights import FlightHealth
from flightwatch.health.memory import Memory
from flightwatch.health.repairs import Repair
from flightwatch.telemetry.streams import Subsystem

RECORD_FILE = "health.sqlite3"
FORMAT_VERSION = 1

# The default journal leaves no file behind, so `sudo flightwatch repair` cannot lock the service out.
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS vehicles (key TEXT PRIMARY KEY, memory TEXT);
CREATE TABLE IF NOT EXISTS flights (id INTEGER PRIMARY KEY, key TEXT, number INTEGER, flight TEXT);
CREATE INDEX IF NOT EXISTS flights_by_vehicle ON flights (key, id);
CREATE TABLE IF NOT EXISTS repairs (number INTEGER PRIMARY KEY, key TEXT, subsystems TEXT, description TEXT);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BUSY_S = 3.0


class RecordError(FlightwatchError):
    """The record cannot be read or written now."""


class DamagedRecordError(RecordError):
    pass


class HealthRecord:
    """Each call has a connection of its own, so any thread or process may use it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD_FILE

    def memories(self) -> list[Memory]:
        """The most recently saved first."""
        with self._opened() as database:
            rows = database.execute("SELECT memory FROM vehicles ORDER BY rowid DESC").fetchall()
            return [Memory.from_json(json.loads(text)) for (text,) in rows]

    def flights(
        self, limit: int = -1, key: str | None = None, before: int | None = None
    ) -> list[FlightHealth]:
        """The newest `limit`, oldest first."""
        wanted = {"key = ?": key, "number < ?": before}
        clauses = " AND ".join(["1", *(clause for clause, value in wanted.items() if value is not None)])
        values = [value for value in wanted.values() if value is not None]
        with self._opened() as database:
            query = f"SELECT flight FROM flights WHERE {clauses} ORDER BY id DESC LIMIT ?"
            rows = database.execute(query, (*values, limit)).fetchall()
            return [FlightHealth.from_json(json.loads(text)) for (text,) in reversed(rows)]

    def repairs(self, after: int) -> list[tuple[str, Repair]]:
        """Each with its vehicle's key."""
        with self._opened() as database:
            rows = database.execute("SELECT * FROM repairs WHERE number > ? ORDER BY number", (after,))
            return [(key, Repair(number, tuple(parts.split()), text)) for number, key, parts, text in rows]

    def save(self, memories: Iterable[tuple[str, str]], flights: Sequence[tuple[str, FlightHealth]]) -> None:
        """Each comes with its vehicle's key. A memory is JSON."""
        with self._opened(to_write=True) as database:
            database.executemany("REPLACE INTO vehicles VALUES (?, ?)", memories)
            database.executemany(
                "INSERT INTO flights VALUES (NULL, ?, ?, ?)",
                [(key, flight.number, json.dumps(flight.to_json())) for key, flight in flights],
            )

    def add_repair(self, key: str, subsystems: Sequence[Subsystem], description: str) -> None:
        with self._opened(to_write=True) as database:
            database.execute(
                "INSERT INTO repairs VALUES (NULL, ?, ?, ?)", (key, " ".join(subsystems), description)
            )

    def stamp(self) -> tuple[int, int]:
        """Changes whenever the file does."""
        with self._explained():
            if not self.path.exists():
                return 0, 0
            status = self.path.stat()
            return status.st_mtime_ns, status.st_size

    def set_aside(self) -> Path:
        """Keeps a damaged file under another name, so that a new one can be begun."""
        names = (self.path.with_name(f"{RECORD_FILE}.damaged-{number}") for number in count(1))
        with self._explained():
            return self.path.rename(next(name for name in names if not name.exists()))

    @contextmanager
    def _opened(self, *, to_write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._explained():
            if to_write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            is_blank = not to_write and not (self.path.exists() and self.path.stat().st_size)
            with closing(sqlite3.connect(":memory:" if is_blank else self.path, _BUSY_S)) as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise RecordError(
                        f"{self.path} has format {version}, and this flightwatch reads {FORMAT_VERSION}"
                    )
                if not version:
                    database.executescript(_SCHEMA)
                with database:
                    yield database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RecordError(f"{error.filename or self.path}: {error.strerror}") from error
        except (sqlite3.Error, ValueError, TypeError, KeyError, AttributeError) as error:
            raise (
                DamagedRecordError(f"{self.path} is damaged: {error}")
                if is_damage(error)
                else RecordError(f"{self.path}: {error}")
            ) from error
