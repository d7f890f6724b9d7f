"""What a replay remembers of a recording, beyond its alerts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from flightwatch.decision.status import Watch
from flightwatch.inference.grid import Grid
from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.samples import AUTOPILOT_WARNING
from flightwatch.telemetry.streams import Subsystem
from flightwatch.vehicle.vehicle import Vehicle


@dataclass(frozen=True)
class Moment:
    """One second of the timeline."""

    time_s: float
    airborne: bool
    mode: str
    height_m: float | None
    scores: dict[Subsystem, float]
    """The peak of that second, for each subsystem that was watched."""
    window_score: float = 0.0


@dataclass
class History:
    keep_grid: bool = False
    keep_traces: bool = False
    """Whether the engine calls `add_hop`, for a report's plots."""
    timeline: list[Moment] = field(default_factory=list)
    flights: list[tuple[float, float]] = field(default_factory=list)
    """Take-off and landing of each flight."""
    autopilot_warnings: list[tuple[float, str]] = field(default_factory=list)
    airborne_s: float = 0.0
    watched_s: Counter[Subsystem] = field(default_factory=Counter)
    """Airborne seconds for which each subsystem was watched, degraded or not."""
    coverage: dict[Subsystem, Watch] = field(default_factory=dict)
    """The state that each subsystem was in for most of the airborne time, or of all time if there is none."""
    grid: Grid | None = None
    """Set when the engine finishes, if `keep_grid`."""
    suspicions: list[tuple[float, str, float]] = field(default_factory=list)
    """If `keep_grid`: time, symptom and evidence, for each hop on which a symptom stirred."""
    traits: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    """If `keep_grid`: what the airframe's profile measured, and when."""


class HistoryRecorder:
    """Fills in a history as the engine runs. It is handed the vehicle's time."""

    def __init__(self, history: History, vehicle: Vehicle, clock: Clock) -> None:
        self.history, self._vehicle, self._clock = history, vehicle, clock
        self._spells: list[tuple[bool, dict[Subsystem, Watch]]] = []
        self._seconds: list[int] = []

    def note(self, now: float, name: str, values: tuple[Any, ...]) -> None:
        """Hears every fact."""
        if name == AUTOPILOT_WARNING:
            self.history.autopilot_warnings.append((self._clock.reported(now), values[0]))

    def take_off(self, now: float) -> None:
        time_s = self._clock.reported(now)
        self.history.flights.append((time_s, time_s))

    def add_hop(self, now: float) -> None:
        """Ten times a second, if `keep_traces`."""

    def add_second(
        self, now: float, peaks: dict[Subsystem, float], watches: dict[Subsystem, Watch], window_score: float
    ) -> None:
        vehicle = self._vehicle
        moment = Moment(
            self._clock.reported(now),
            vehicle.phase.airborne,
            vehicle.mode,
            vehicle.phase.height_m,
            peaks,
            window_score,
        )
        self.history.timeline.append(moment)
        if moment.airborne:
            self.history.flights[-1] = (self.history.flights[-1][0], moment.time_s)
        if self._spells and self._spells[-1][0] == moment.airborne and self._spells[-1][1] is watches:
            self._seconds[-1] += 1
        else:
            self._spells.append((moment.airborne, watches))
            self._seconds.append(1)

    def conclude(self, last_watches: dict[Subsystem, Watch]) -> None:
        history = self.history
        has_flown = any(airborne for airborne, _ in self._spells)
        lasted: dict[Subsystem, Counter[Watch]] = defaultdict(Counter)
        for (airborne, watches), seconds in zip(self._spells, self._seconds, strict=True):
            history.airborne_s += seconds * airborne
            for subsystem, watch in watches.items():
                lasted[subsystem][watch] += seconds * (airborne == has_flown)
                history.watched_s[subsystem] += seconds * (airborne and watch.is_on)
        history.coverage = last_watches | {name: seen.most_common(1)[0][0] for name, seen in lasted.items()}
