"""What is remembered of one vehicle. It does no I/O, and its size does not grow with its flights."""

import os
from collections.abc import Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from flightwatch.alerts.alert import Alert
from flightwatch.alerts.incident import OpenFault
from flightwatch.health import motor_wear
from flightwatch.health.changes import LAST_FLIGHTS, Series
from flightwatch.health.checks import CHECKS, ESC_CHECKS, span
from flightwatch.health.flights import Finding, FlightHealth, finding_from_json
from flightwatch.health.repairs import Repair
from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.health.balance import MotorLayout
from flightwatch.vehicle.health.normal import Normal
from flightwatch.vehicle.health.part import FlightPart, layout_from_json
from flightwatch.vehicle.health.vitals import VIBRATION, describe
from flightwatch.vehicle.vehicle import WINGED

_SHORTEST_S = {True: 5.0, False: 60.0}
"""By whether it has vitals. One that has none was never clear of the ground, as in a ground run."""
_MECHANICAL: frozenset[Subsystem] = frozenset({"propulsion", "airframe", "control"})
"""A fault of one of these shows in the vitals of all three."""
_MOTORS = "motor_effectiveness"
_LEAST_FOR_VIBRATION = 2


@dataclass
class Memory:
    key: str
    name: str
    """As its source calls it."""
    board_id: str = ""
    label: str = ""
    """As the record shows it."""
    airframe: str = "unknown"
    layout: MotorLayout = field(default_factory=lambda: MotorLayout((), (), ()))
    series: dict[str, Series] = field(default_factory=dict)
    """By the names of their columns, joined with commas."""
    findings: dict[str, Finding] = field(default_factory=dict)
    """By check. Each stands until a flight measures that vital again."""
    latest: FlightHealth | None = None
    unfinished: FlightPart | None = None
    """A flight whose data broke off in the air, and may yet go on."""
    under_way: FlightPart | None = None
    """The present flight so far, in case the power is cut."""
    faults: list[OpenFault] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    """Since the latest flight."""
    last_repair: int = 0

    def add(self, part: FlightPart) -> list[FlightHealth]:
        """Returns the flights that are now known to be over."""
        self.under_way = None
        if self.unfinished is not None and self.unfinished.is_continued_by(part):
            part, self.unfinished = self.unfinished.joined(part), None
        flights = self.conclude()
        self.unfinished = part
        return flights if part.ends_in_air else flights + self.conclude()

    def conclude(self) -> list[FlightHealth]:
        """Takes the unfinished flight to be over."""
        part, self.unfinished = self.unfinished, None
        if part is None or not (part.alarms or part.airborne_s >= _SHORTEST_S[bool(part.vitals)]):
            return []
        number = self.latest.number + 1 if self.latest else 1
        findings = self._judge(part, number)
        alarms, repairs, self.repairs = (text for _, text in part.alarms.values()), self.repairs, []
        self.latest = FlightHealth(
            self.label,
            number,
            part.started_utc,
            part.airborne_s,
            part.vitals,
            findings,
            (*alarms,),
            (*repairs,),
        )
        return [self.latest]

    def interrupt(self) -> list[FlightHealth]:
        """The engine that was measuring the present flight is gone."""
        return self.add(self.under_way) if self.under_way else []

    def broken_off(self) -> list[FlightHealth]:
        """The flight that has not been seen to end, as it will stand if no more of it comes."""
        if not (self.under_way or self.unfinished):
            return []
        copy = deepcopy(self)
        return copy.interrupt() + copy.conclude()

    def repair(self, repair: Repair) -> list[FlightHealth]:
        flights = self.interrupt() + self.conclude()
        mended = repair.subsystems
        self.series = {
            key: each for key, each in self.series.items() if describe(key).subsystem not in mended
        }
        self.findings = {name: each for name, each in self.findings.items() if each.subsystem not in mended}
        self.faults = [fault for fault in self.faults if fault.alert.subsystem not in mended]
        self.repairs.append(repair.description)
        self.last_repair = repair.number
        return flights

    def normal(self) -> Normal:
        motors = self.series.get(_key(motor_wear.columns(self.layout)))
        vibration = {}
        for regime, family in VIBRATION.items():
            peaks = self.series.get(_key(f"{family}_peak.{axis}" for axis in "xyz"))
            if peaks and len(rows := peaks.reference()) >= _LEAST_FOR_VIBRATION:
                vibration[regime] = tuple(np.max(rows, axis=0).tolist())
        return Normal(
            motor_wear.normal(motors, self.layout, self.airframe in WINGED) if motors else None, vibration
        )

    def _judge(self, part: FlightPart, number: int) -> tuple[Finding, ...]:
        vitals, alarmed = part.vitals, {subsystem for subsystem, _ in part.alarms.values()}
        if alarmed & _MECHANICAL:
            alarmed |= _MECHANICAL
        if part.layout.places or part.layout.outputs not in ((), self.layout.outputs):
            self.layout = part.layout
        self.airframe = part.airframe if part.airframe != "unknown" else self.airframe
        layout, added = self.layout, []

        def add(columns: list[str]) -> Series:
            series = self.series.setdefault(_key(columns), Series())
            series.add(
                number, [vitals[name] for name in columns], describe(columns[0]).subsystem not in alarmed
            )
            added.append((describe(columns[0]).subsystem, series))
            return series

        judged: dict[str, Finding | None] = {}
        for check in (*ESC_CHECKS, *CHECKS):
            if columns := check.columns(vitals):
                judged[check.name] = check.judge(add(columns), columns, layout)
        for family in VIBRATION.values():
            if f"{family}_peak.x" in vitals:
                add([f"{family}_peak.{axis}" for axis in "xyz"])
        if "vibration.x" in vitals:  # the autopilot's own measure is the better one
            judged["accel_noise"] = None
        if vitals.keys() >= set(columns := motor_wear.columns(layout)):
            judged |= self._judge_motors(add(columns), judged)

        found = {name: self._dated(name, finding) for name, finding in judged.items() if finding}
        self.findings = {name: each for name, each in self.findings.items() if name not in judged} | found
        for subsystem, series in added:
            series.sound[-1] &= all(finding.subsystem != subsystem for finding in found.values())
        return tuple(sorted(found.values(), key=lambda finding: finding.subsystem != "propulsion"))

    def _judge_motors(self, series: Series, judged: dict[str, Finding | None]) -> dict[str, Finding | None]:
        """A motor found both ways is one finding: its ESC names it, and the balance gives its size."""
        of_escs = {check.name: found for check in ESC_CHECKS if (found := judged.get(check.name))}
        channels = [f"output.{output}" for output in self.layout.outputs]
        blamed = next((channels.index(found.channels[0]) for found in of_escs.values()), None)
        finding = motor_wear.judge(series, self.layout, self.airframe in WINGED, blamed)
        same = [name for name, found in of_escs.items() if finding and found.channels == finding.channels]
        return {_MOTORS: finding, **dict.fromkeys(same)}

    def _dated(self, name: str, finding: Finding) -> Finding:
        """The series no longer holds the flight at which an old step came, but the finding before does."""
        earlier = self.findings.get(name)
        if earlier is None or not earlier.kind == finding.kind == "step" or earlier.flights < finding.flights:
            return finding
        if finding.flights < LAST_FLIGHTS / 2:
            return finding
        message = finding.message.replace(span(finding.flights, False), span(earlier.flights + 1, False))
        return replace(finding, message=message, flights=earlier.flights + 1)

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "layout": vars(self.layout),
            "series": {key: vars(series) for key, series in self.series.items()},
            "findings": {name: vars(finding) for name, finding in self.findings.items()},
            "latest": self.latest and self.latest.to_json(),
            "unfinished": self.unfinished and self.unfinished.to_json(),
            "under_way": self.under_way and self.under_way.to_json(),
            "faults": [{**vars(fault), "alert": vars(fault.alert)} for fault in self.faults],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Memory":
        return cls(
            **{
                **fields,
                "layout": layout_from_json(fields["layout"]),
                "series": {key: Series(**series) for key, series in fields["series"].items()},
                "findings": {name: finding_from_json(each) for name, each in fields["findings"].items()},
                "latest": fields["latest"] and FlightHealth.from_json(fields["latest"]),
                "unfinished": fields["unfinished"] and FlightPart.from_json(fields["unfinished"]),
                "under_way": fields["under_way"] and FlightPart.from_json(fields["under_way"]),
                "faults": [_fault_from_json(fault) for fault in fields["faults"]],
            }
        )


def find_memory(memories: Collection[Memory], name: str, board_id: str) -> Memory:
    """`memories` has the most recently seen first. With no id, it is the last vehicle that had this name."""
    same_board = (each for each in memories if board_id and each.board_id == board_id)
    same_name = (each for each in memories if each.name == name and not (board_id and each.board_id))
    return next(same_board, None) or next(same_name, None) or Memory(os.urandom(8).hex(), name)


def _key(columns: Iterable[str]) -> str:
    return ",".join(columns)


def _fault_from_json(fields: dict[str, Any]) -> OpenFault:
    alert = Alert(**{**fields["alert"], "channels": tuple(fields["alert"]["channels"])})
    return OpenFault(**{**fields, "alert": alert})
