"""A plane's thrust: the power that the throttle draws, and the push that it gives."""

import math
from collections import deque

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import PLANE, Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.residuals.throttle_fit import ThrottleFit
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.vehicle import Vehicle

_STILL_LOST = 0.6
"""A score that keeps an alert open, and cannot open one."""
_LIMIT = 1.1
_LIMIT_BY_PUSH = 0.64
"""Without vibration there are fewer terms in the sum, on healthy flights too."""
_THROTTLE_LASTS_S = 3.0
_SPIKE = 1.4
"""m/s2. A change of this size counts only once the next reading bears it out."""


class EnginePower(Check):
    """A motor that stops, or sheds its propeller, draws less current for the same throttle."""

    subsystem = "propulsion"
    airframes = PLANE
    needs = (Need("current", 0.8, 0.8), Need("throttle", 1.5, 1.5))
    is_extra = True

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._current, self._throttle = flight.tracks["current"], flight.tracks["throttle"]
        self._symptom = Symptom("engine_power", ("current", "throttle"), residuals=("current",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("current")
        self._fit = ThrottleFit(2.0)
        self._gauge = Gauge(0.18, 2.5)
        self._last_lack = 0.0
        self._missed_at = -math.inf

    def update(self, now: float) -> None:
        if not self.phase.is_clear:
            self._symptom.evidence = 0.0
            return
        if self._throttle.is_overdue(self._current.closed_at):
            self._missed_at = now
            return
        if self._current.missed_s:
            self._missed_at = now
        amps, dt = max(self._current.value[0], 0.0) + 0.3, min(self._current.elapsed, 1.0)
        lack = (
            -self._fit.excess(amps, self._throttle.value[0], dt, self._symptom.evidence < 0.6)
            / self._fit.leeway
        )
        if now - self._missed_at < 15:  # the current lags, so it may be answering a dip that the link lost
            lack /= 1.6
        self._symptom.evidence = self._gauge.read(min(lack, 2 * self._last_lack), now)
        self._last_lack = lack
        self.flight.ring.put(self._rows, (-RESIDUAL_SCALE * lack / self._gauge.limit,))


class EngineThrust(Check):
    """A lost engine is a sudden loss of forward acceleration, and of vibration, that nobody asked for."""

    subsystem = "propulsion"
    airframes = PLANE
    needs = (Need("accel", 3, 8),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        tracks = flight.tracks
        self._accel, self._vibration, self._throttle = (
            tracks["accel"],
            tracks["vibration"],
            tracks["throttle"],
        )
        self._target, self._height_error = tracks["attitude_target"], tracks["height_error"]
        self._airspeed_error = tracks["airspeed_error"]
        self._symptom = Symptom("engine_thrust", ("accel.x", "vibration.x"), residuals=("thrust",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("thrust")
        self._age = 0.0
        self._is_wild = False
        self._before_loss: tuple[float, float] | None = None
        self._push = self._recent_push = self._usual_push = 0.0
        self._past: deque[tuple[float, float, float]] = deque()
        self._noise = self._unrest = self._dive = 0.0
        self._shake_x = self._recent_shake_x = self._shake = self._usual_shake = 0.0
        self._usual_energy = self._usual_pitch = self._recent_throttle = self._cut = 0.0

    def update(self, now: float) -> None:
        dt = self._accel.elapsed
        if dt > 1 or not self.phase.is_clear:
            self._age = self._symptom.evidence = 0.0
            return
        self._age = age = self._age + dt
        # Each mean starts as a plain average.
        brief, long = dt / (age if age < 1.05 else 1.05), dt / (age if age < 10 else 10.0)
        x, _, z = self._accel.value
        self._noise += long * (min(abs(x - self._accel.previous[0]), 3 * self._noise + 0.5) - self._noise)
        # Lift leans forward as the load rises, which the forward axis takes for thrust.
        change = x - 0.3 * (z / GRAVITY) ** 2 - self._push
        if age > dt:
            was_wild, self._is_wild = self._is_wild, abs(change) > _SPIKE
            change *= 0.0 if self._is_wild and not was_wild else dt / (dt + 0.105)
        self._push = push = self._push + change
        self._recent_push += brief * (push - self._recent_push)
        self._usual_push += dt / (age if age < 30 else 30.0) * (push - self._usual_push)
        drop = self._recent_push - push

        pitch = self._target.value[1] if self._target.value else 0.0
        self._usual_pitch += long * (pitch - self._usual_pitch)
        # Only what came just before can tell of rough air or a planned descent. The rest is an effect.
        past = self._past
        past.append((now, drop, self._usual_pitch - pitch))
        while now - past[0][0] > 0.75:
            _, earlier_drop, self._dive = past.popleft()
            self._unrest += dt / (age if age < 4 else 4.0) * (earlier_drop * earlier_drop - self._unrest)

        if self._vibration.count or (age == dt and self._vibration.value):
            along, _, upward = self._vibration.value
            self._shake_x = math.log(abs(along) + 0.02)
            self._shake = (self._shake_x + math.log(abs(upward) + 0.02)) / 2
        self._recent_shake_x += dt / (age if age < 2 else 2.0) * (self._shake_x - self._recent_shake_x)
        self._usual_shake += dt / (age if age < 15 else 15.0) * (self._shake - self._usual_shake)
        calm = self._usual_shake - self._shake

        loss = (
            drop + 0.7 * (self._usual_push - push) + 0.3 * (self._recent_shake_x - self._shake_x) + 0.6 * calm
        )
        loss -= 2.75 * math.sqrt(self._unrest) + (7.5 * self._dive if self._dive > 0 else 0.0)
        loss -= self._asked_for(now, dt, long, calm)
        limit = max(_LIMIT if self._vibration.value else _LIMIT_BY_PUSH, 3.5 * self._noise) * (1 + 4 / age)
        self._symptom.evidence = evidence = loss / limit if loss > 0 else 0.0
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * evidence,))
        # The means soon take a glide for normal. It lasts until the push and the vibration are back.
        if self._before_loss is not None:
            usual_push, usual_shake = self._before_loss
            if push < usual_push - 0.5 or self._shake < usual_shake - 0.5:
                self._symptom.evidence = max(evidence, _STILL_LOST * self._symptom.threshold)
            else:
                self._before_loss = None
        elif evidence >= self._symptom.threshold:
            self._before_loss = (self._usual_push, self._usual_shake)

    def hindrance(self, now: float) -> str:
        return "" if self._knows_throttle(now) or self._knows_energy() else "no usable throttle"

    def _knows_throttle(self, now: float) -> bool:
        return self._throttle.has_moved and self._throttle.is_current(now, _THROTTLE_LASTS_S)

    def _knows_energy(self) -> bool:
        return bool(
            self._height_error.has_moved and self._airspeed_error.value and self.flight.follows_targets
        )

    def _asked_for(self, now: float, dt: float, gain: float, calm: float) -> float:
        """How much of a loss the pilot or the autopilot may have chosen."""
        if self._knows_throttle(now):
            throttle = self._throttle.value[0]
            self._recent_throttle = max(
                throttle, self._recent_throttle + dt / 20 * (throttle - self._recent_throttle)
            )
            # Thrust lags the throttle, so a dip counts for a while after it is over.
            cut = max(0.0, self._recent_throttle - throttle) + max(0.0, 0.25 - throttle)
            self._cut = max(cut, self._cut * (1 - dt / 2))
            if self._throttle.is_overdue(now):  # the news of a cut may have been lost
                return math.inf
            return 20 * self._cut + max(0.0, 10 * self._accel.period - 1.2)
        if not self._knows_energy():
            return math.inf
        # With no throttle to read: an autopilot closes it when high or fast, and opens it when low or slow.
        wanted = self._height_error.value[0] + 1.6 * self._airspeed_error.value[0]
        self._usual_energy += gain * (wanted - self._usual_energy)
        surplus = self._usual_energy - wanted
        return 0.14 * surplus if surplus > 0 else 0.12 * max(surplus, -8.0) * max(0.0, min(calm, 1.0))
