"""The phase of the flight, from whatever the vehicle reports and what its motion confirms."""

import math

from flightwatch.telemetry.streams import GRAVITY
from flightwatch.telemetry.tracks import Tracks

_SURELY_UP_M = 2.5
_HOP_UP_M = 0.4
_FLYING_SPEED = 7.0
_STIRRING_SPEED = 0.3
_ROTOR_SHAKE = 0.15
"""m/s2 from one sample to the next. Propellers that carry a vehicle shake it more than this."""
_CLEAR_M = {False: 3.0, True: 10.0}
"""By whether it is on the wing: the height up to which the ground disturbs it."""
_HOME_M = {False: 30.0, True: 300.0}
"""How far from the take-off point the ground is taken to be as high as it was there."""
_LANDING_SPEED = 2.0
_SETTLING_S = 2.0
_STALE_S = 3.0
_LAPSED_S = 10.0
"""A regular report of being on the ground says nothing once it has stopped for this long."""


def pressure_height(pascals: float) -> float:
    """Metres from an arbitrary origin, in air at 15 C."""
    return -8434.0 * math.log(pascals if pascals > 1 else 1.0)


class Phase:
    """An autopilot armed with its propellers off reports flight, so a report alone is not believed."""

    def __init__(self, tracks: Tracks) -> None:
        self._armed, self._reported = tracks["armed"], tracks["airborne"]
        self._height, self._baro, self._velocity = tracks["height"], tracks["baro"], tracks["velocity"]
        self._throttle, self._accel = tracks["throttle"], tracks["accel"]
        self._gps_velocity, self._position = tracks["gps_velocity"], tracks["position"]
        self._was_told = False
        self.reset()

    def reset(self) -> None:
        self.armed: bool | None = None
        self.airborne = False
        """From take-off until the landing is sure."""
        self.is_flying = False
        """Airborne, with no sign yet of a landing."""
        self.nearness = 1.0
        """To the ground: 1 on it, and 0 well clear."""
        self.may_touch = True
        """So low and so slow that it may have a leg or a wheel on the ground."""
        self.is_over_home = False
        self.throttle = 0.0
        self._home: tuple[float, ...] | None = None
        self._usual_speed = 0.0
        self.knows_climb = False
        self.height_m: float | None = None
        """Above the take-off point."""
        self.climb = 0.0
        self.speed = 0.0
        self.usual_throttle = 0.0
        self._ground: float | None = None
        self._from_baro = False
        self._smooth_height = 0.0
        self._first_at = math.inf
        self._moving_at = self._grounded_at = -math.inf
        self._shake = 0.0
        self._has_stirred = False

    def update(self, now: float, is_plane: bool) -> None:
        armed, reported = self._armed.value, self._reported.value
        self.armed = armed[0] > 0 if armed else None
        has_lapsed = self._reported.period < 2 and not self._reported.is_current(now, _LAPSED_S)
        held_down = self.armed is False or (reported == (0.0,) and not has_lapsed)
        if self._throttle.count:
            self.throttle = self._throttle.value[0]
        self._measure(now)
        if self.airborne:
            self._fly(now, held_down, is_plane)
        else:
            self._wait(now, held_down, is_plane)

    def resting_s(self, now: float) -> float:
        """For how long it has shown signs of having landed."""
        return now - self._moving_at

    def _measure(self, now: float) -> None:
        from_baro = not self._height.has_moved
        if not from_baro:
            height = self._height.value[0]
        elif self._baro.has_moved:
            height = pressure_height(self._baro.value[0])
        else:
            height = None
        if height is not None:
            if self._ground is None or from_baro != self._from_baro:
                self._from_baro, self._smooth_height = from_baro, height
                starts_aloft = not from_baro and self._grounded_at == -math.inf and height > _SURELY_UP_M
                self._ground = 0.0 if starts_aloft else height - (self.height_m or 0.0)
            self.climb = 2 * (height - self._smooth_height)
            self._smooth_height += 0.1 * self.climb
            self.height_m = (self._smooth_height if from_baro else height) - self._ground
        self.knows_climb = now - self._velocity.closed_at < _STALE_S
        if self.knows_climb:
            north, east, down = self._velocity.value
            self.speed, self.climb = math.hypot(north, east), -down
        elif now - self._gps_velocity.closed_at < _STALE_S:
            self.speed = math.hypot(*self._gps_velocity.value)
        else:
            self.speed = 0.0

    def _wait(self, now: float, held_down: bool, is_plane: bool) -> None:
        self._first_at = min(self._first_at, now)
        accel, throttle, height = self._accel, self._throttle.value, self.height_m
        if accel.count and len(accel.recent) > 1:
            self._shake += 0.1 * (min(math.dist(accel.recent[-1], accel.recent[-2]), 1.0) - self._shake)
        is_fast = self.speed > _FLYING_SPEED
        self._was_told |= held_down
        if held_down or (bool(throttle) and throttle[0] < 0.1 and not (is_plane and is_fast)):
            self._grounded_at, self._has_stirred = now, False
            if self._ground is not None:
                self._ground = self._smooth_height
            return
        is_reported = self._reported.value == (1.0,)
        is_powered = bool(self.armed or is_reported or throttle)
        if now - self._first_at < _SETTLING_S and not (is_powered and is_fast):
            return  # the first report of the state may be on its way
        feels = accel.has_moved
        is_shaken = self._shake > _ROTOR_SHAKE or not feels
        if height is None:
            # Where nothing ever tells of the state, as in a table of a user's own channels, it is all flight.
            is_untold = not self._was_told and (not self._velocity.value or self.speed > 1)
            is_up = is_shaken and (is_powered or is_untold)
        elif is_plane or not (feels or is_powered):
            is_up = is_shaken and height > _SURELY_UP_M
        else:
            hovers_low = is_reported and self._shake > 3 * _ROTOR_SHAKE and now - self._grounded_at > 3
            is_up = hovers_low or (is_shaken and height > (1 if feels or is_reported else 2) * _HOP_UP_M)
        # A simulator may have no vibration, but nothing else climbs this high under power.
        is_up |= (
            bool(throttle)
            and is_powered
            and self.knows_climb
            and (height or 0.0) > _SURELY_UP_M / 2
            and self.climb > _STIRRING_SPEED
        )
        # A barometer drifts on a ground run, but the vehicle never moves.
        self._has_stirred |= abs(self.climb) > _STIRRING_SPEED or self.speed > _STIRRING_SPEED
        if is_fast or (is_up and (self._has_stirred or height is None or height > _SURELY_UP_M)):
            self.airborne = True
            self._moving_at = now
            was_aloft = self._grounded_at == -math.inf or (is_fast and now - self._first_at < _SETTLING_S)
            self._home = None if was_aloft else self._position.value
            if was_aloft and self._height.value and self._height.value[0] > _SURELY_UP_M:
                self._ground, self._from_baro = 0.0, False
            self._usual_speed = 0.0
            self.usual_throttle = throttle[0] if throttle else 0.0
        elif self._ground is not None and height is not None:
            self._ground += 0.01 * height  # a barometer wanders

    def _fly(self, now: float, held_down: bool, is_plane: bool) -> None:
        height, throttle = self.height_m, self._throttle.value
        # Well below the take-off point, it has left a roof or a hill.
        is_low = height is not None and -_CLEAR_M[is_plane] < height < _CLEAR_M[is_plane] / 2
        is_still = self.speed < (4.0 if is_plane else 1.0) and -0.4 < self.climb < 0.4
        if self._velocity.value and not (self.knows_climb or is_low):
            is_still = False  # a gap in the data is no landing
        if is_plane:
            is_resting = is_still and (is_low or not throttle or throttle[0] < 0.1)
        elif throttle:
            # At the top of a throttle chop it is still too, but it weighs nothing.
            has_weight = not self._accel.value or math.hypot(*self._accel.value) > GRAVITY / 2
            is_resting = is_still and has_weight and throttle[0] < 0.6 * self.usual_throttle
            if not is_resting:
                self.usual_throttle += 0.01 * (throttle[0] - self.usual_throttle)
        else:
            is_resting = (
                is_still and height is not None and height < _HOP_UP_M / 2 and not self._reported.value
            )
        self.is_flying = not (held_down or is_resting)
        if self.is_flying:
            self._moving_at = now
        elif now - self._moving_at > _SETTLING_S:
            self.airborne = False
            self._grounded_at, self._has_stirred, self._shake = now, False, 0.0
            if self._ground is not None:
                self._ground = self._smooth_height
        self._sense_ground(is_plane)

    def _sense_ground(self, is_plane: bool) -> None:
        height, home, position = self.height_m, self._home, self._position.value
        self.is_over_home = home is not None and not (home and math.dist(home, position) > _HOME_M[is_plane])
        self._usual_speed += 0.005 * (self.speed - self._usual_speed)
        nearness = 0.0
        if height is not None and height < _CLEAR_M[is_plane]:
            is_below = height < -_CLEAR_M[is_plane]
            is_settling = self.climb < -0.2 and (
                self.throttle < 0.1 if is_plane else self.speed < _LANDING_SPEED
            )
            may_land = is_settling or (is_plane and not is_below and self._home is None)
            if may_land or (self.is_over_home and not is_below):
                nearness = 0.5 if is_below else min(1.0, 1.3 * (1 - height / _CLEAR_M[is_plane]))
        if nearness and not is_plane and self.throttle < 0.7 * self.usual_throttle:
            nearness = 1.0  # the ground takes its weight
        if not self.is_flying or (is_plane and self.throttle < 0.1 and self.speed < 0.6 * self._usual_speed):
            nearness = 1.0  # it may be rolling out, at whatever height
        self.nearness, self.may_touch = nearness, nearness == 1 and (is_plane or self.speed < _LANDING_SPEED)
