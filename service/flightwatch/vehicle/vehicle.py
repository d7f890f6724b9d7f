"""What every check may know: the tracks, the vehicle's facts and the phase of the flight."""

import math
from collections.abc import Mapping

from flightwatch.inference.ring import Ring
from flightwatch.telemetry.samples import Airframe
from flightwatch.vehicle.phase import Phase
from flightwatch.vehicle.tracks import Tracks

_FREE_MODES = frozenset({"ACRO", "FLIP", "MANUAL", "QACRO", "RATTITUDE", "THROW", "TRAINING", "TURTLE"})


class Vehicle:
    def __init__(self, profile: Mapping[str, float], keeps_traits: bool) -> None:
        self.ring = Ring()
        self.tracks = Tracks()
        self.phase = Phase(self.tracks)
        self.profile = profile
        """What is normal for this airframe, if the bundle was trained on it."""
        self.keeps_traits = keeps_traits
        self.traits: dict[str, float] = {}
        """The same quantities, as last measured."""
        self.airframe: Airframe = "unknown"
        self.firmware = ""
        self.mode = ""
        self.follows_targets = True
        """False in modes where the pilot's sticks, not an attitude target, say how it flies."""
        self.outage_at = -math.inf
        self.stamp_slack_s = 0.0
        """How old a borrowed stamp may be, just after a gap in the data."""
        self.output_roles: dict[int, str] = {}
        self.motors: list[int] = []
        """The places in `output` of a multirotor's motors, once they are known."""
        self.unusual_flights = 0
        """How many flights in a row have been far from the profile."""

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        # A multirotor's MANUAL, on PX4, is a levelling mode.
        self.follows_targets = mode not in _FREE_MODES or (mode == "MANUAL" and self.airframe == "multirotor")

    def add_residuals(self, *names: str) -> slice:
        """Puts residual channels on the grid, side by side. Returns their places in the row."""
        first = min(self.ring.add_channel(f"residual.{name}", "", 0.0) for name in names)
        return slice(first, first + len(names))
