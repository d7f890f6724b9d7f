"""A pilot who moves the sticks at random, and watches the height and the distance from home."""

import math
from random import Random

from flightwatch_training.data.sitl.missions import HOVER_MODES, Mission

Sticks = tuple[float, float, float, float]
"""Roll, pitch, throttle and yaw, from -1 to 1. Pitch is positive when pulled back."""

_WING_MODES = ("FBWA", "CRUISE")
_WING_RANGE_M = 400
_CLEAR_OF_GROUND_M = 2.5


def _clip(value: float, limit: float = 1.0) -> float:
    return max(-limit, min(limit, value))


class Pilot:
    def __init__(self, random: Random, mission: Mission) -> None:
        self._random, self._mission = random, mission
        self._next_move_s = 0.0
        self._move: Sticks = (0.0, 0.0, 0.0, 0.0)
        self._height_m = mission.height_m

    def sticks(
        self, mode: str, time_s: float, place_m: tuple[float, float, float], climb_m_s: float, heading: float
    ) -> Sticks:
        """`place_m` is north, east and up from home, and `heading` is in radians."""
        if time_s >= self._next_move_s:
            self._choose_move(time_s)
        roll, pitch, throttle, yaw = self._move
        north_m, east_m, height_m = place_m
        below_m = self._height_m - height_m
        if mode in _WING_MODES:
            if math.hypot(north_m, east_m) > _WING_RANGE_M:
                roll = _clip(math.remainder(math.atan2(-east_m, -north_m) - heading, math.tau), 0.8)
            pitch = _clip(0.4 * pitch + 0.03 * below_m - 0.03 * climb_m_s, 0.6)
            return roll, pitch, 0.1 + 0.3 * throttle + 0.5 * max(pitch, 0), 0.3 * yaw
        if mode in HOVER_MODES:
            below_m -= self._height_m / 2
        wanted_m_s = _clip(0.4 * below_m, 2.5)
        throttle = 0.08 * (wanted_m_s - climb_m_s) + 0.1 if mode == "STABILIZE" else wanted_m_s / 3
        if height_m < _CLEAR_OF_GROUND_M:
            return 0.0, 0.0, max(throttle, 0.45), 0.0
        return roll, pitch, throttle, yaw

    def _choose_move(self, time_s: float) -> None:
        random, boldness = self._random, self._mission.boldness
        self._next_move_s = time_s + random.choice([random.uniform(0.4, 1.5), random.uniform(1.5, 6)])
        roll, pitch, throttle, yaw = (
            random.uniform(-boldness, boldness) * (random.random() < chance) for chance in (0.6, 0.6, 1, 0.35)
        )
        self._move = roll, pitch, throttle, yaw
        if random.random() < 0.25:
            self._height_m = max(5.0, self._mission.height_m * random.uniform(0.8, 1.4))
