"""What a replay remembers of a recording, beyond its alerts."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from flightwatch.detection.status import Status, Watch
from flightwatch.telemetry.streams import Subsystem

_BEST_FIRST = ("watched", "degraded", "muted", "not_watched")


@dataclass(frozen=True)
class Moment:
    """One second of the timeline."""

    time_s: float
    airborne: bool
    mode: str
    height_m: float | None
    scores: dict[Subsystem, float]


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
