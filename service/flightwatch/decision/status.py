"""What the engine can say about itself at one moment."""

from dataclasses import dataclass
from typing import Literal

from flightwatch.telemetry.samples import Airframe, Regime
from flightwatch.telemetry.streams import Subsystem

WatchState = Literal["watched", "degraded", "muted", "not_watched"]


@dataclass(frozen=True)
class Watch:
    """How well the data at hand covers one subsystem. It holds on the ground too, for the flight to come."""

    state: WatchState
    score: float
    """The strongest evidence of a fault now, where 1 is the threshold."""
    lacking: tuple[str, ...]
    """Streams that are absent or too slow."""
    reason: str
    """Why it is not fully watched, or empty."""
    applies: bool = True
    """False for what this vehicle does not have, such as a multirotor's airspeed."""
    remedy: str = ""
    """What would get it fully watched, or empty."""

    @property
    def is_on(self) -> bool:
        return self.state in ("watched", "degraded")


@dataclass(frozen=True)
class Status:
    time_s: float
    airframe: Airframe
    firmware: str
    mode: str
    armed: bool | None
    airborne: bool
    flight: int
    """How many take-offs there have been."""
    subsystems: dict[Subsystem, Watch]
    """Every subsystem but `link`."""
    rates_hz: dict[str, float]
    """The recent rate of each stream that has been seen."""
    late_samples: int
    invalid_samples: int
    segments: int
    regime: Regime = "hover"
    windows_scored: int = 0
    window_score: float = 0.0
    """The autoencoder's score of the newest window, where 1 is the threshold."""
    autopilot_events: tuple[tuple[float, str], ...] = ()
    """The newest few failsafes and changes of IMU."""
