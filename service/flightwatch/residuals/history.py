"""This flight against the vehicle's earlier ones, for a fault that is there from take-off."""

import math
from collections.abc import Sequence

import numpy as np

from flightwatch.residuals.motors import MotorShares
from flightwatch.residuals.residual import LOG_RATIO, Need, Residual
from flightwatch.telemetry.tracks import Values
from flightwatch.vehicle.health.balance import (
    CALM_YAW_RATE,
    DRAG_MISFIT,
    YAW,
    YAW_PER_DRAG,
    Array,
    thrust_shares,
)
from flightwatch.vehicle.health.normal import NormalMotors

LEAST_LOSS = 0.1
"""The share of a motor's thrust that is worth an alarm."""
_SIGMAS, _FILTER_SIGMAS = 4.0, 3.0
_LOAD_LEAK = 0.15
"""The share of a change in the roll or pitch imbalance that may show in yaw."""
_SETTLING_S = 1.0
"""The yaw controller takes this long to come to rest after a turn."""
_ROWS_A_READING = 2
_LEAST_SCATTER = 0.002
_CORRELATION, _WANDER = 2.0, 0.2
"""Times the scatter: the noise that a reading counts as, and how far the imbalance may move between two."""
_OUTLIER = 2.0
"""Standard deviations. A reading moves the filter no more than one that is this far off."""
_STEADY_YAW = 0.008
"""A yaw imbalance that strays less than this from flight to flight shows a weak motor sooner."""
_YAW_PER_DRAG_AND_LOAD = 0.6
_QUIET = 3.0
"""m/s2. Vibration below this harms nothing, however unlike the vehicle it is."""


class _AgainstNormalMotors(MotorShares):
    every_s = 0.15

    def start(self) -> None:
        super().start()
        self._turned_at = -math.inf
        self._rows: list[Values] = []

    def _normal(self) -> NormalMotors | None:
        if self._motors is not self.vehicle.motors:  # they may be found only after take-off
            self.start()
        normal = self.vehicle.normal.motors
        return normal if normal and normal.outputs == tuple([at + 1 for at in self.vehicle.motors]) else None

    def _calm_reading(self, now: float, normal: NormalMotors) -> Array | None:
        """The drag and the thrust shares, a moment late: the motors begin a turn before the gyro shows it."""
        has_reading, upright = super().update(now), self.vehicle.upright
        self.conditions = ()  # they are for a reference that is learnt in this flight
        # Gusts alone rock a real vehicle.
        if abs(upright(*self.motion.rates)[2]) > CALM_YAW_RATE + 2 * normal.yaw_scatter:
            self._turned_at = now
        is_clear = has_reading and self.phase.nearness < 1 and self.doubt < LEAST_LOSS
        if not is_clear or now - self._turned_at < _SETTLING_S:
            self._rows.clear()
            return None
        drag = upright(*(self.tracks["accel"].value or (0.0, 0.0, 0.0)))[:2]
        self._rows.append((*drag, *thrust_shares([share + 1 for share in self.values])))
        if len(self._rows) < 2 * _ROWS_A_READING:
            return None
        rows, self._rows = self._rows[:_ROWS_A_READING], self._rows[_ROWS_A_READING:]
        return np.array([sum(column) / _ROWS_A_READING for column in zip(*rows, strict=True)])


class SharesAgainstHistory(_AgainstNormalMotors):
    """Each motor's share of the drive, less its usual share. For where the yaw imbalance says little."""

    name = "shares_history"

    def update(self, now: float) -> bool:
        normal = self._normal()
        if normal is None or (
            normal.balance and normal.noise is not None and normal.noise[YAW] < _STEADY_YAW
        ):
            return False
        if (means := self._calm_reading(now, normal)) is None:
            return False
        self.values = tuple((np.sqrt(means[2:]) - np.sqrt(normal.shares)).tolist())
        return True


class BalanceAgainstHistory(_AgainstNormalMotors):
    """The change of the yaw imbalance, as the thrust that one motor must have lost. Then of roll and pitch.

    A Kalman filter splits the yaw imbalance into a part that goes with the drag, and the rest.
    """

    name = "balance_history"

    def start(self) -> None:
        super().start()
        self._fit: Array | None = None

    def update(self, now: float) -> bool:
        normal = self._normal()
        if normal is None or normal.balance is None or normal.noise is None:
            return False
        if (means := self._calm_reading(now, normal)) is None:
            return False
        balance, noise = self._known = normal.balance, normal.noise
        change = (means[2:] - normal.shares) @ balance.basis
        imbalance, error = self._at_no_drag(change, means[:2], normal)
        self.values = tuple([each / balance.yaw_per_loss for each in (imbalance, *change[:YAW].tolist())])
        unsure = math.hypot(_SIGMAS * noise[YAW], _FILTER_SIGMAS * error, *(_LOAD_LEAK * change[:YAW]))
        self.doubt = max(0.0, unsure / balance.yaw_per_loss - LEAST_LOSS)
        return True

    def _at_no_drag(self, change: Array, drag: Array, normal: NormalMotors) -> tuple[float, float]:
        """The yaw imbalance, and its standard error."""
        if self._fit is None:
            self._fit = np.array((0.0, *normal.yaw_per_drag))
            # A load that has moved gives the drag another arm.
            arms = np.hypot(YAW_PER_DRAG / 2, _YAW_PER_DRAG_AND_LOAD * change[:YAW])
            self._covariance = np.diag(np.square((1.0, *arms)))
        scatter = max(normal.yaw_scatter, _LEAST_SCATTER)
        inputs, fit, covariance = np.array((1.0, *drag)), self._fit, self._covariance
        covariance[0, 0] += (_WANDER * scatter) ** 2
        lever = covariance @ inputs
        variance = lever @ inputs + (_CORRELATION * scatter) ** 2
        gain, most = lever / variance, _OUTLIER * math.sqrt(abs(variance))
        fit += gain * min(max(change[YAW] - fit @ inputs, -most), most)
        covariance -= np.outer(gain, lever)
        return float(fit[0]), math.hypot(math.sqrt(abs(covariance[0, 0])), DRAG_MISFIT / 2 * (fit[1:] @ drag))

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        (balance, noise), (yaw, roll, pitch) = self._known, deviation
        suspects = balance.suspects(np.array((roll, pitch, yaw)) * balance.yaw_per_loss, noise)
        return tuple(self.channels[motor] for motor in suspects)


class VibrationAgainstHistory(Residual):
    """Each axis over the highest that it usually reaches."""

    name, unit = "vibration_history", LOG_RATIO
    needs = (Need("vibration", 0.4, 0.8),)
    channels = ("vibration.x", "vibration.y", "vibration.z")
    regimes = frozenset({"hover", "wing"})
    every_s = 0.45
    differs_by_regime = True

    def update(self, now: float) -> bool:
        peaks = self.vehicle.normal.vibration.get(self.vehicle.regime)
        if peaks is None or not self.phase.is_flying or self.phase.nearness >= 1:
            return False
        pairs = zip(self.tracks["vibration"].value, peaks, strict=True)
        self._ratios = [math.log((abs(level) + _QUIET) / (abs(peak) + _QUIET)) for level, peak in pairs]
        self.values = (max(self._ratios),)
        return True

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame([max(ratio, 0.0) for ratio in self._ratios])
