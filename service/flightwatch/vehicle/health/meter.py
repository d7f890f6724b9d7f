"""Gathers a flight's readings, one row a second, for its vitals."""

import math
from collections import defaultdict
from statistics import median

from flightwatch.telemetry.clock import Clock
from flightwatch.telemetry.streams import BATTERIES, Subsystem
from flightwatch.telemetry.tracks import Track, Values
from flightwatch.vehicle.health.balance import MotorLayout, thrust_shares
from flightwatch.vehicle.health.part import FlightPart
from flightwatch.vehicle.health.summary import Rows, summarize
from flightwatch.vehicle.vehicle import LIFTED_BY_MOTORS, Vehicle

_MOST_ROWS = 1200
"""A longer flight keeps every second row, then every fourth, and so on."""
_CURRENT_S = 2.5
_ALOFT_M, _ALOFT_SPEED = 1.5, 7.0
_IDLE = 0.12
_LEVEL_CLIMB = 1.0
_CURRENT_EXPONENT = 2.5
"""A propeller's current goes with the square of its speed, or with the cube when read at the battery."""


class VitalsMeter:
    """One for each flight. Call `add_hop` and `add_second` while the vehicle is airborne."""

    def __init__(self, vehicle: Vehicle, clock: Clock, now: float, is_resumed: bool) -> None:
        """`is_resumed`: the data has only just begun, or come back."""
        phase = vehicle.phase
        self.airborne_s = 0.0
        self.alarms: dict[str, tuple[Subsystem, str]] = {}
        self._clock, self._took_off_at, self._started_utc = clock, now, clock.utc(now)
        self._begins_in_air = is_resumed and (
            phase.height_m is None or phase.height_m > _ALOFT_M or phase.speed > _ALOFT_SPEED
        )
        self._vehicle, self._tracks = vehicle, vehicle.tracks
        self._rows: Rows = defaultdict(list)
        self._seconds, self._stride = 0, 1
        names = ["output", "accel", "mag", "gyro", "rate", "esc_speed", "esc_current"]
        names += [f"{quantity}{pack}" for pack in BATTERIES for quantity in ("voltage", "current")]
        self._gathered: list[tuple[Track, list[Values]]] = [(self._tracks[name], []) for name in names]
        self._before: dict[str, Values] = {}
        self._yawing = self._sinking = 0.0
        self._hops = 0

    def add_hop(self, now: float) -> None:
        if self._vehicle.phase.is_flying:
            self.airborne_s = now - self._took_off_at
        for track, values in self._gathered:
            if track.count:
                values.append(track.value)
        motion = self._vehicle.motion
        self._yawing += self._vehicle.upright(*motion.rates)[2] ** 2
        self._sinking += motion.acceleration[2]
        self._hops += 1

    def add_second(self, now: float) -> None:
        vehicle, phase = self._vehicle, self._vehicle.phase
        means = {
            track.name: tuple([sum(column) / len(values) for column in zip(*values, strict=False)])
            for track, values in self._gathered
            if values
        }
        for _, values in self._gathered:
            values.clear()
        self._seconds += 1
        self._started_utc = self._started_utc or self._clock.utc(self._took_off_at)
        # What stands on the ground, or changes its regime, is not in its usual balance.
        is_usual = phase.is_flying and phase.nearness < 1 and vehicle.regime != "transition"
        if is_usual and self._hops and self._seconds % self._stride == 0:
            self._add_motors(means)
            self._add_power(means)
            self._add_sensors(means, now)
            if self._seconds // self._stride >= _MOST_ROWS:
                self._stride *= 2
                for rows in self._rows.values():
                    del rows[::2]
        self._before = means if is_usual else {}
        self._yawing, self._sinking, self._hops = 0.0, 0.0, 0

    def so_far(self) -> FlightPart:
        vehicle, layout = self._vehicle, MotorLayout.of(self._vehicle)
        return FlightPart(
            self._started_utc,
            round(self.airborne_s, 1),
            summarize(self._rows, layout),
            layout,
            vehicle.airframe,
            dict(self.alarms),
            self._begins_in_air,
            vehicle.phase.is_flying,
        )

    def _add_motors(self, means: dict[str, Values]) -> None:
        vehicle, motors = self._vehicle, self._vehicle.motors
        if not (vehicle.shows_motors and vehicle.regime == "hover" and vehicle.airframe in LIFTED_BY_MOTORS):
            return

        def of_motors(stream: str, least: float) -> list[float]:
            values = means.get(stream, ())
            own = [values[place] for place in motors] if len(values) > motors[-1] else []
            return own if own and median(own) > least and min(own) >= 0 else []

        if not (drives := of_motors("output", _IDLE)):
            return
        outputs = ",".join(str(place + 1) for place in motors)
        drag = vehicle.upright(*means["accel"])[:2] if "accel" in means else (0.0, 0.0)
        self._rows[f"motors {outputs}"].append(
            (math.sqrt(self._yawing / self._hops), *drag, *thrust_shares(drives))
        )
        if (speeds := of_motors("esc_speed", 1.0)) and min(*speeds, *drives) > 0:
            self._rows[f"motor_speed {outputs}"].append(_against_peers(speeds, drives, 1.0))
            if (currents := of_motors("esc_current", 0.1)) and min(currents) > 0:
                ratios = _against_peers(currents, speeds, _CURRENT_EXPONENT)
                self._rows[f"motor_current {outputs}"].append(ratios)

    def _add_power(self, means: dict[str, Values]) -> None:
        phase, before, rows = self._vehicle.phase, self._before, self._rows
        watts = total_amps = total_step = 0.0
        for number, pack in enumerate(BATTERIES, 1):
            voltage, current = f"voltage{pack}", f"current{pack}"
            if not (volts := means.get(voltage, (0.0,))[0]) > 1:
                continue
            amps = means.get(current, (0.0,))[0]
            is_paired = voltage in before and current in before and current in means
            steps = (volts - before[voltage][0], amps - before[current][0]) if is_paired else (0.0, 0.0)
            rows[f"battery {number}"].append((volts, amps, *steps))
            watts, total_amps, total_step = watts + volts * amps, total_amps + amps, total_step + steps[1]
        if total_step and "mag" in means and "mag" in before:
            field_step = math.hypot(*means["mag"]) - math.hypot(*before["mag"])
            rows["compass"].append((total_amps, field_step, total_step))
        if abs(phase.climb) < _LEVEL_CLIMB:
            rows[f"effort {self._vehicle.regime}"].append((phase.speed, phase.throttle, watts))

    def _add_sensors(self, means: dict[str, Values], now: float) -> None:
        vehicle, rows = self._vehicle, self._rows

        def current(stream: str) -> Values:
            track = self._tracks[stream]
            return track.value if track.has_moved and track.is_current(now, _CURRENT_S) else ()

        if vibration := current("vibration"):
            rows[f"vibration {vehicle.regime}"].append(vibration)
        attitude, accel = current("attitude"), self._tracks["accel"]
        if current("accel") and len(accel.recent) > 1:
            steps = zip(accel.recent[-1], accel.recent[-2], strict=True)
            rows[f"accel_noise {vehicle.regime}"].append(tuple([abs(new - old) for new, old in steps]))
            if attitude:
                rows["accel_bias"].append((self._sinking / self._hops,))
        if attitude and (target := current("attitude_target")) and vehicle.follows_targets:
            pairs = zip(vehicle.lean(*attitude[:2]), vehicle.lean(*target), strict=True)
            if vehicle.airframe != "tailsitter":  # whose target may be in either of its two frames
                rows["tracking_error"].append(tuple([abs(math.remainder(a - b, math.tau)) for a, b in pairs]))
        if "gyro" in means and "rate" in means:
            rows["gyro_bias"].append(
                tuple([a - b for a, b in zip(means["gyro"], means["rate"], strict=True)])
            )


def _against_peers(gives: list[float], takes: list[float], exponent: float) -> Values:
    ratios = [give / take**exponent for give, take in zip(gives, takes, strict=True)]
    middle = median(ratios)
    return tuple([ratio / middle for ratio in ratios])
