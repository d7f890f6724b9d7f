"""Ways to read one size off a residual's deviation. A size at or below 0 is no fault."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import median

Measure = Callable[[Sequence[float]], float]
PartsMeasure = Callable[[Sequence[float], Mapping[int, float]], list[float]]
"""A size for each motor, given the sizes of those that are already known to be weak."""


def length(deviation: Sequence[float]) -> float:
    return math.hypot(*deviation)


def largest(deviation: Sequence[float]) -> float:
    return max(deviation)


def rise(deviation: Sequence[float]) -> float:
    return deviation[0]


def fall(deviation: Sequence[float]) -> float:
    return -deviation[0]


def rates_less_yaw(deviation: Sequence[float]) -> float:
    """Yaw counts for a quarter: a disturbed compass swings the estimated heading for seconds on end."""
    x, y, z = deviation
    return math.hypot(x, y, z / 4)


def _agreed(first: float, second: float) -> float:
    """What two witnesses both say."""
    return min(abs(first), abs(second)) if first * second > 0 else 0.0


def barometer_odd(deviation: Sequence[float]) -> float:
    return _agreed(*deviation)


def gps_odd(deviation: Sequence[float]) -> float:
    against_integral, against_gps = deviation
    return _agreed(against_gps, against_gps - against_integral)


def lone_excess(deviation: Sequence[float], weak: Mapping[int, float]) -> list[float]:
    """How far the hardest driven motor stands above the next, less what a moment explains.

    Wind, a shifted load or a twisted arm raises some motors and lowers others, which spreads the rest apart.
    A weak motor of four rises alone, and one of six lowers only the one opposite. With eight the spread says
    nothing, since a weak motor spreads them too.
    """
    count = len(deviation)
    sound = [size - weak.get(motor, 0.0) for motor, size in enumerate(deviation)] if weak else deviation
    ranked = sorted(sound)
    spread = ranked[-2] - ranked[0] if count <= 4 else ranked[-2] - ranked[1] if count <= 6 else 0.0
    sizes = [0.0] * count
    # A known excess is only good to about a quarter.
    sizes[sound.index(ranked[-1])] = (
        ranked[-1] - ranked[-2] - min(spread, _LARGEST_MOMENT) - sum(weak.values()) / 4
    )
    for motor in weak:
        # Yaw may lower it below most, but not below its partner.
        others = [*sound[:motor], *sound[motor + 1 :]]
        sizes[motor] = max(
            deviation[motor] - median(others), min(deviation[motor] - min(others), weak[motor])
        )
    return sizes


_LARGEST_MOMENT = 0.25
"""As a share of the mean drive. A motor that has stopped drags the one opposite down further than this."""


def own_excess(deviation: Sequence[float], motor: int, so_far: float | None, dt: float) -> float:
    """A weak motor's excess over the rest. It is measured while they are level, since yaw adds to it."""
    others = [*deviation[:motor], *deviation[motor + 1 :]]
    excess = deviation[motor] - median(others)
    if so_far is None:
        return excess
    return so_far + (excess - so_far) * dt / (1 + dt) * (max(others) - min(others) < excess / 6)


def motor_unrest(deviation: Sequence[float]) -> float:
    """The gap between two of the least driven motors. Rough air opens it; yaw or a fault does not."""
    ranked = sorted(deviation)
    return 0.75 * (ranked[1] - ranked[0] if len(ranked) <= 4 else ranked[2] - ranked[1])


def each_rise(deviation: Sequence[float], weak: Mapping[int, float]) -> list[float]:
    return list(deviation)


def each_fall(deviation: Sequence[float], weak: Mapping[int, float]) -> list[float]:
    return [-size for size in deviation]
