"""What is normal for one vehicle: the detector's second reference."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from flightwatch.telemetry.tracks import Values

if TYPE_CHECKING:
    from flightwatch.vehicle.health.balance import Array, Balance
    from flightwatch.vehicle.vehicle import Vehicle

_SAME_PACK = 0.22
"""A voltage within this share is of as many cells, full or empty."""


@dataclass(frozen=True)
class NormalMotors:
    outputs: tuple[int, ...]
    shares: Values
    """Of the thrust."""
    balance: "Balance | None" = None
    noise: "Array | None" = None
    """How far each imbalance strays on a sound flight."""
    yaw_per_drag: Values = (0.0, 0.0)
    yaw_scatter: float = 0.0
    """From second to second."""


@dataclass(frozen=True)
class Normal:
    motors: NormalMotors | None = None
    vibration: Mapping[str, Values] = field(default_factory=dict)
    """By regime: the level that each axis stays under nine seconds in ten."""

    @property
    def is_known(self) -> bool:
        return bool(self.motors or self.vibration)


def normal_from_profile(profile: Mapping[str, float], vehicle: "Vehicle") -> Normal:
    """From a bundle's `airframe_profile`, unless that is plainly of another vehicle."""
    volts = vehicle.tracks["voltage"].value
    is_plane = bool(profile.get("is_plane", vehicle.airframe == "plane"))
    if (
        (vehicle.airframe != "unknown" and is_plane != (vehicle.airframe == "plane"))
        or (vehicle.motors and len(vehicle.motors) != profile.get("motors", len(vehicle.motors)))
        or (volts and not math.isclose(volts[0], profile.get("voltage", volts[0]), rel_tol=_SAME_PACK))
    ):
        return Normal()
    peaks = tuple(profile[name] for axis in "xyz" if (name := f"vibration.{axis}.high") in profile)
    offsets = {number: profile[name] for number in range(1, 17) if (name := f"output.{number}") in profile}
    # The profile has each drive less the mean, and not the mean: that is taken from the usual thrust curve.
    drive = 0.1 + 0.8 * math.sqrt(max(profile.get("hover_throttle", 0.35), 0.0))
    shares = tuple((1 + offset / drive) ** 2 for offset in offsets.values())
    return Normal(
        NormalMotors(tuple(offsets), shares) if len(offsets) >= 4 else None,
        {"wing" if is_plane else "hover": peaks} if len(peaks) == 3 else {},
    )
