"""What every residual is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, get_args

from flightwatch.telemetry.samples import Airframe
from flightwatch.telemetry.tracks import Values
from flightwatch.vehicle.vehicle import Vehicle

ANY_AIRFRAME = frozenset(get_args(Airframe))
IN_THE_AIR = frozenset({"hover", "transition", "wing"})
_BORNE_OUT = 0.7
LOG_RATIO = "log ratio"
HOVER, WING, GROUND = frozenset({"hover"}), frozenset({"wing"}), frozenset({"ground"})


@dataclass(frozen=True)
class Need:
    stream: str
    least_hz: float
    """Below this the residual is not computed."""
    full_hz: float
    """Below this its subsystem counts as degraded."""
    must_move: bool = True
    """A reading that has never changed is of a sensor that is not fitted."""


class Residual:
    """A physical quantity that holds still on a healthy vehicle, and stays away while a fault lasts.

    `update` is called on each hop on which the first of `needs` has new samples, at most once in `every_s`.
    """

    name: ClassVar[str]
    unit: ClassVar[str]
    needs: ClassVar[tuple[Need, ...]]
    channels: tuple[str, ...]
    """What each of `values` blames."""
    compared_with: ClassVar[tuple[str, ...]] = ()
    airframes: ClassVar[frozenset[str]] = ANY_AIRFRAME
    regimes: ClassVar[frozenset[str]] = IN_THE_AIR
    every_s: ClassVar[float] = 0.0
    wanders: ClassVar[bool] = False
    """It is a running sum, or as good as one, so only its recent past says where it should be."""

    differs_by_regime: ClassVar[bool] = False
    """A VTOL has one normal for it in a hover, and another on the wing."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, self.tracks, self.phase, self.motion = (
            vehicle,
            vehicle.tracks,
            vehicle.phase,
            vehicle.motion,
        )
        self.values: Values = ()
        self.conditions: Values = ()
        """What else moves it on a healthy vehicle, such as the throttle."""
        self.doubt = 0.0
        """How far the physics may be off just now, in `unit`."""
        self.obstacle = ""
        """Why there is no reading, where that should be told."""
        self._unconfirmed: Values = ()
        self.start()

    def start(self) -> None:
        """Sets up whatever the residual remembers."""

    def update(self, now: float) -> bool:
        """Returns whether there is a new reading."""
        raise NotImplementedError

    def _is_outlier(self, values: Values, usual: float) -> bool:
        """A large reading counts once the one before bears it out: a reset or a slipped stamp comes alone."""
        before, self._unconfirmed = self._unconfirmed, values
        size = math.hypot(*values)
        return size > usual and not (before and math.dist(values, before) < size * _BORNE_OUT)

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        """The channels that a deviation of `values` points at, the most suspect first."""
        sizes = [abs(size) for size in deviation]
        ranked = sorted(zip(sizes, self.channels, strict=False), reverse=True)
        return tuple(dict.fromkeys(channel for size, channel in ranked if size >= ranked[0][0] / 2))

    def part(self, channel: str) -> str:
        """What a pilot calls the thing behind a channel, where the message names it."""
        return ""
