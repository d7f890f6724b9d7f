"""The health record that a set of logs makes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

from flightwatch.health.flights import FlightHealth
from flightwatch.health.memory import Memory
from flightwatch.health.repairs import Repair
from flightwatch.replay import Replay
from flightwatch.vehicle.health.part import FlightPart


@dataclass(frozen=True)
class Log:
    """All that is kept of one vehicle's replay."""

    file: str
    name: str
    board_id: str
    airframe: str
    parts: list[FlightPart]

    @classmethod
    def of(cls, file: str, replay: Replay) -> "Log":
        return cls(file, replay.vehicle, replay.history.board_id, replay.status.airframe, replay.flights)

    @property
    def place(self) -> tuple[str, str, str]:
        """With no id, logs are one vehicle's only if they lie in one folder, and agree on what it is."""
        return self.name, self.airframe, str(PurePath(self.file).parent)


def by_vehicle(logs: Iterable[Log]) -> dict[str, list[Log]]:
    logs = [log for log in logs if log.parts]
    boards: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for log in logs:
        boards[log.place] |= {log.board_id} - {""}
    unnamed = {log.place for log in logs if not log.board_id and len(boards[log.place]) != 1}
    vehicles = defaultdict(list)
    for log in logs:
        if log.board_id or log.place not in unnamed:
            label = log.board_id or next(iter(boards[log.place]))
        else:
            namesakes = [place for place in unnamed if place[0] == log.name]
            marks = [log.place[at] for at in (1, 2) if len({place[at] for place in namesakes}) > 1]
            label = f"{log.name} ({', '.join(marks)})" if marks else log.name
        vehicles[label].append(log)
    return vehicles


def flights_of(vehicle: str, logs: Iterable[Log], repairs: Mapping[str, Repair]) -> list[FlightHealth]:
    """`repairs` are by the file that each came before."""
    memory, flights = Memory(vehicle, vehicle, label=vehicle), []
    for log in _in_order(logs):
        if log.file in repairs:
            memory.repair(repairs[log.file])
        own = [flight for part in log.parts for flight in memory.add(part)] + memory.conclude()
        flights += [replace(flight, file=log.file) for flight in own]
    return flights


def _in_order(logs: Iterable[Log]) -> list[Log]:
    """By GPS time. A log that has none follows the one before it by name, in which 9 comes before 10."""
    by_name = sorted(logs, key=lambda log: re.sub(r"\d+", lambda digits: digits[0].zfill(24), log.file))
    timed, time = [], ""
    for log in by_name:
        time = next((part.started_utc for part in log.parts if part.started_utc), time)
        timed.append((time, log))
    return [log for _, log in sorted(timed, key=lambda pair: pair[0])]
