"""What a replay remembers of a recording, beyond its alerts."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from flightwatch.decision.status import Watch
from flightwatch.inference.ring import Ring
from flightwatch.telemetry.streams import Subsystem


@dataclass(frozen=True)
class Moment:
    """One second of the timeline."""

    time_s: float
    airborne: bool
    mode: str
    height_m: float | None
    scores: dict[Subsystem, float]
    """The peak of that second, for each subsystem that was watched."""


@dataclass(frozen=True)
class Grid:
    """Every hop of a recording, exactly as the ring buffer received it."""

    channels: list[str]
    times_s: NDArray[np.float64]
    values: NDArray[np.float32]
    """(channel, hop). A channel holds its last value between samples, and is NaN before its first."""
    fresh: NDArray[np.bool_]
    """(channel, hop). Whether a sample came during the hop."""
    airborne: NDArray[np.bool_]
    """(hop,). The ring buffer starts empty at each take-off and is scored only while this is true."""


@dataclass
class History:
    keep_grid: bool = False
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


class Chronicler:
    """Fills in a history as the engine runs."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._spells: list[tuple[bool, dict[Subsystem, Watch]]] = []
        self._seconds: list[int] = []
        self._hops: list[tuple[float, array[float], bytes, bool]] = []

    def take_off(self, time_s: float) -> None:
        self.history.flights.append((time_s, time_s))

    def add_second(self, moment: Moment, watches: dict[Subsystem, Watch]) -> None:
        self.history.timeline.append(moment)
        if moment.airborne:
            self.history.flights[-1] = (self.history.flights[-1][0], moment.time_s)
        if self._spells and self._spells[-1][0] == moment.airborne and self._spells[-1][1] is watches:
            self._seconds[-1] += 1
        else:
            self._spells.append((moment.airborne, watches))
            self._seconds.append(1)

    def add_hop(self, time_s: float, ring: Ring, airborne: bool) -> None:
        self._hops.append((time_s, array("f", ring.row), bytes(ring.row_fresh), airborne))

    def conclude(self, channels: list[str], last_watches: dict[Subsystem, Watch]) -> None:
        history = self.history
        has_flown = any(airborne for airborne, _ in self._spells)
        lasted: dict[Subsystem, Counter[Watch]] = defaultdict(Counter)
        for (airborne, watches), seconds in zip(self._spells, self._seconds, strict=True):
            history.airborne_s += seconds * airborne
            for subsystem, watch in watches.items():
                lasted[subsystem][watch] += seconds * (airborne == has_flown)
                history.watched_s[subsystem] += seconds * (airborne and watch.is_on)
        history.coverage = last_watches | {name: seen.most_common(1)[0][0] for name, seen in lasted.items()}
        if history.keep_grid:
            history.grid = self._grid(channels)

    def _grid(self, channels: list[str]) -> Grid:
        values = np.full((len(self._hops), len(channels)), np.nan, np.float32)
        fresh = np.zeros(values.shape, np.bool_)
        for hop, (_, row, mask, _) in enumerate(self._hops):
            values[hop, : len(row)] = row
            fresh[hop, : len(row)] = np.frombuffer(mask, np.bool_)
        times_s = np.array([hop[0] for hop in self._hops], np.float64)
        airborne = np.array([hop[3] for hop in self._hops], np.bool_)
        return Grid(list(channels), times_s, values.T.copy(), fresh.T.copy(), airborne)
