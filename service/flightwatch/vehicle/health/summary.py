"""Boils a flight's rows down to its vitals. Medians keep a manoeuvre or a gust out of them."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from flightwatch.telemetry.tracks import Values
from flightwatch.vehicle.health.balance import (
    CALM_YAW_RATE,
    DRAG_MISFIT,
    YAW,
    YAW_PER_DRAG,
    Array,
    MotorLayout,
    find_balance,
)
from flightwatch.vehicle.health.vitals import VIBRATION

Rows = dict[str, list[Values]]
"""By a subject and, after a space, which one it is: a regime, a battery or the motors' outputs."""
Named = Iterator[tuple[str, float]]

_LEAST_ROWS = 5
_SIGMAS_A_MEDIAN = 1.4826
_GUST_S = 4.0
"""Rows this close together are not independent."""
_LEAST_SCATTER = 5e-4
_SLOPE_PRIOR = np.diag((0.0, YAW_PER_DRAG**-2, YAW_PER_DRAG**-2))
_YAW_PER_TURN = 0.3
"""The yaw imbalance that a turn of 1 rad/s may take."""
_LEAST_EXCITATION = 0.1
"""The root of the summed squares of the current's steps, as a share of the current."""
_RESISTANCE_ERROR = 0.2
_COMPASS_ERROR_T = 3e-6


def summarize(rows: Rows, layout: MotorLayout) -> dict[str, float]:
    return {
        name: float(f"{value:.5g}")
        for key, table in sorted(rows.items())
        if len(table) >= _LEAST_ROWS
        for name, value in _summarize(*key.partition(" ")[::2], np.array(table), layout)
        if math.isfinite(value)
    }


def _summarize(subject: str, which: str, table: Array, layout: MotorLayout) -> Named:
    if subject.startswith("motor") and which != ",".join(map(str, layout.outputs)):
        return  # from before the motors were rightly known
    if subject == "motors":
        yield from _motors(table, layout)
    elif subject in ("motor_speed", "motor_current"):
        yield from _parts(subject, layout.outputs, _quantile(table, 0.5))
    elif subject == "effort":
        yield from _effort(table, which)
    elif subject == "battery":
        yield from _battery(table, which)
    elif subject == "compass":
        amps = float(_quantile(table[:, 0], 0.5))
        slope, error = _slope(table[:, 2], table[:, 1], amps)
        if error * amps < _COMPASS_ERROR_T:
            yield from (("compass_interference", slope), ("compass_error", slope * amps))
    elif subject == "vibration":
        yield from _parts(VIBRATION[which], "xyz", _quantile(table, 0.5))
        yield from _parts(f"{VIBRATION[which]}_peak", "xyz", _quantile(table, 0.9))
    elif subject == "accel_noise":
        if which == "hover":  # for white noise, the median step is its standard deviation
            yield from _parts(subject, "xyz", _quantile(table, 0.5))
    elif subject == "accel_bias":
        yield "accel_bias.z", float(_quantile(table[:, 0], 0.5))
    else:
        yield from _parts(
            subject, "xyz" if subject == "gyro_bias" else ("roll", "pitch"), _quantile(table, 0.5)
        )


def _parts(family: str, parts: Iterable[object], values: Array) -> Named:
    return ((f"{family}.{part}", value) for part, value in zip(parts, values.tolist(), strict=True))


def _quantile(table: Array, share: float) -> Array:
    """Of each column. numpy's own takes ten times as long on so few rows."""
    ordered, place = np.sort(table, axis=0), share * (len(table) - 1)
    return np.asarray((ordered[math.floor(place)] + ordered[math.ceil(place)]) / 2)


def _motors(table: Array, layout: MotorLayout) -> Named:
    rates = np.r_[0.0, table[:, 0], 0.0]
    yaw_rates = np.maximum(table[:, 0], np.maximum(rates[:-2], rates[2:]))  # a turn is begun, and stopped
    calm = table[yaw_rates <= max(CALM_YAW_RATE, np.sort(yaw_rates)[_LEAST_ROWS - 1])]
    shares = calm[:, 3:].mean(axis=0)
    if balance := find_balance(layout, table[:, 3:]):
        yaw = balance.basis[:, YAW]
        (imbalance, *slopes), error, scatter = _at_no_drag(calm[:, 1:3], calm[:, 3:] @ yaw)
        shares += (imbalance - shares @ yaw) * yaw / (yaw @ yaw)
        # A flight that never stopped turning shows little.
        error = math.hypot(error, _YAW_PER_TURN * max(float(calm[:, 0].mean()) - CALM_YAW_RATE, 0.0))
        yield "yaw_imbalance", imbalance
        yield from _parts("yaw_uncertainty", ("error", "scatter"), np.array((error, scatter)))
        yield from _parts("yaw_per_drag", "xy", np.array(slopes))
    yield from _parts("motor_effectiveness", layout.outputs, 1 / np.maximum(shares, 0.1))


def _at_no_drag(drag: Array, imbalances: Array) -> tuple[list[float], float, float]:
    """A robust ridge regression: its weights, the standard error of its intercept, and the scatter."""
    inputs, weights = np.c_[np.ones(len(drag)), drag], np.ones(len(drag))
    scatter = max(float(imbalances.std()), _LEAST_SCATTER)
    for _ in range(4):
        noise = _GUST_S * scatter**2
        covariance = np.linalg.inv((inputs.T * weights) @ inputs / noise + _SLOPE_PRIOR)
        fit = covariance @ (inputs.T @ (weights * imbalances)) / noise
        misses = np.abs(imbalances - inputs @ fit)
        scatter = max(_SIGMAS_A_MEDIAN * float(_quantile(misses, 0.5)), _LEAST_SCATTER)
        weights = 1 / (1 + (misses / (2.5 * scatter)) ** 2) ** 2
    dragged = float(np.average(drag @ fit[1:], weights=weights))
    return fit.tolist(), math.hypot(math.sqrt(covariance[0, 0]), DRAG_MISFIT / 2 * dragged), scatter


def _effort(table: Array, regime: str) -> Named:
    if regime == "hover":
        table = table[table[:, 0] <= _quantile(table[:, 0], 0.5)]
    _, throttle, watts = _quantile(table, 0.5).tolist()
    prefix = "hover" if regime == "hover" else "cruise"
    return (
        (f"{prefix}_{name}", value) for name, value in (("throttle", throttle), ("power", watts)) if value > 0
    )


def _battery(table: Array, number: str) -> Named:
    volts, amps = _quantile(table[:, :2], 0.5).tolist()
    yield f"battery_voltage.{number}", volts
    slope, error = _slope(table[:, 3], -table[:, 2], amps)
    if error < _RESISTANCE_ERROR * slope:
        yield from ((f"battery_resistance.{number}", slope), (f"battery_sag.{number}", slope * amps))


def _slope(current_steps: Array, steps: Array, amps: float) -> tuple[float, float]:
    """A quantity's response to the current, and its standard error: the weighted median of each step's."""
    is_step = np.abs(current_steps) > 1e-6
    current_steps, steps = current_steps[is_step], steps[is_step]
    weights = np.square(current_steps)
    excitation = math.sqrt(weights.sum())
    if len(steps) < _LEAST_ROWS or not excitation > _LEAST_EXCITATION * amps > 0:
        return 0.0, math.inf
    ratios = steps / current_steps
    order = np.argsort(ratios)
    slope = float(ratios[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]])
    misses = np.abs(steps - slope * current_steps)
    return slope, _SIGMAS_A_MEDIAN * float(_quantile(misses, 0.5)) / excitation
