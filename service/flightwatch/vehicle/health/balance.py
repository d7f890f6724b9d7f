"""How the lift motors share the load, as the three moments that the mixer makes of them.

A shifted load or a wind needs a roll and a pitch moment. A weak motor needs those too, but it also gives
less torque, so the motors that spin its way are driven harder. That yaw imbalance tells the two apart.

Drag makes a yaw moment as well, wherever it acts off the centre of gravity. The accelerometer feels the drag,
so the yaw imbalance is regressed on it, and read at no drag.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.sources.ardupilot.frames import motor_places
from flightwatch.vehicle.vehicle import Vehicle

Array = NDArray[np.float64]
YAW = 2

CALM_YAW_RATE = 0.08
"""rad/s. A faster turn takes a yaw moment of its own."""
YAW_PER_DRAG = 0.03
"""For each m/s2: the spread of that slope over vehicles and loads."""
DRAG_MISFIT = 0.15
"""The share of the drag's yaw moment that a straight line may get wrong."""

_TORQUE_LOST = 0.8
"""For each share of thrust lost. It is 1 for a weak motor, and about 0.6 for a damaged propeller."""
_X_FRAMES = {4: (1,), 6: (2,), 8: (3, 4), 10: (14,), 12: (12,)}
"""By the count of motors: ArduPilot's frame classes. PX4 numbers its X frames the same way."""
_CREDIBLE = 0.1
"""A motor is named if it is this likely, against the likeliest."""
_MOST_SUSPECTS = 3


@dataclass(frozen=True)
class MotorLayout:
    outputs: tuple[int, ...]
    """Counted from 1."""
    names: tuple[str, ...]
    places: tuple[tuple[float, float, float], ...]
    """Forward, right and spin. Empty where nothing has told of them."""

    @classmethod
    def of(cls, vehicle: Vehicle) -> "MotorLayout":
        names = tuple(map(vehicle.motor_name, vehicle.motors))
        numbers = [
            int(last) if name.startswith("motor ") and (last := name[6:]).isdecimal() else order
            for order, name in enumerate(names, 1)
        ]
        known = vehicle.motor_places
        places = tuple(known[number] for number in numbers) if set(numbers) == set(known) else ()
        return cls(tuple(place + 1 for place in vehicle.motors), names, places)


class Balance:
    def __init__(self, places: Sequence[Sequence[float]]) -> None:
        columns = np.array(places, float)[:, [1, 0, 2]]
        basis, scale = np.linalg.qr(columns - columns.mean(axis=0))
        self.basis: Array = basis * np.sign(np.diag(scale)) / np.sqrt(len(places))
        """Thrust shares times this are the roll, pitch and yaw imbalance."""
        self.patterns: Array = self.basis * (1.0, 1.0, _TORQUE_LOST)
        """For each motor: the imbalances that a loss of its thrust brings, per share lost."""
        self.yaw_per_loss = float(np.abs(self.patterns[:, YAW]).mean())

    def suspects(self, change: Array, noise: Array) -> list[int]:
        """The motors whose weakness would explain a change of the imbalances, the likeliest first."""
        patterns = self.patterns / noise
        fits = np.maximum(patterns @ (change / noise), 0) ** 2 / np.square(patterns).sum(axis=1)
        fits[self.patterns[:, YAW] * change[YAW] < 0] = -np.inf
        ranked = np.argsort(-fits, kind="stable")[:_MOST_SUSPECTS].tolist()
        return [motor for motor in ranked if fits[motor] >= fits[ranked[0]] + 2 * np.log(_CREDIBLE)]


def find_balance(layout: MotorLayout, shares: Array) -> Balance | None:
    """With no places, it is the X frame that best fits `shares`, which has a column for each motor."""
    count = len(layout.outputs)
    if layout.places:
        spins = {np.sign(spin) for _, _, spin in layout.places}
        is_spread = count >= 4 and np.linalg.matrix_rank(np.c_[layout.places, np.ones(count)]) == 4
        return Balance(layout.places) if spins == {-1, 1} and is_spread else None
    frames = [Balance(list(motor_places(kind, 1).values())) for kind in _X_FRAMES.get(count, ())]
    return max(frames, key=lambda frame: float(np.square(shares @ frame.basis).sum()), default=None)


def thrust_shares(drives: Sequence[float]) -> list[float]:
    """The thrust asked of each motor, over the mean. It goes with about the square of the drive."""
    thrusts = [drive * drive for drive in drives]
    mean = sum(thrusts) / len(thrusts)
    return [thrust / mean for thrust in thrusts]
