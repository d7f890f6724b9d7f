"""A motor that has grown weaker, told from a shifted load by the motors' yaw imbalance."""

import math

import numpy as np

from flightwatch.health.changes import PRIOR_FLIGHTS, Changes, Series, fit_changes
from flightwatch.health.checks import BORNE_OUT, BRIEF_BYTES, capital, span
from flightwatch.health.flights import Finding
from flightwatch.vehicle.health.balance import YAW, Array, Balance, MotorLayout, find_balance
from flightwatch.vehicle.health.normal import NormalMotors

_ABOUT_YAW = ("yaw_per_drag.x", "yaw_per_drag.y", "yaw_uncertainty.scatter", "yaw_uncertainty.error")
_LEAST_LOSS = 0.04
_SIGMAS = 4.0
_LEAST_BEFORE = 3
_LOAD_NOISE = 0.025
"""The roll and pitch imbalance from a battery that is strapped on a few millimetres off."""
_YAW_NOISE = {False: 0.0012, True: 0.01}
"""In still air, by whether the vehicle has a fin for the wind to push on."""
_SCATTER_KEPT = 0.25
"""The share of the yaw imbalance's scatter, second by second, that a whole flight does not average out."""
_DRAG_NOISE = 0.007
"""Of one flight's `yaw_per_drag`."""
_MISFIT = 9.0
_BADLY_BALANCED = 0.1


def columns(layout: MotorLayout) -> list[str]:
    return [*(f"motor_effectiveness.{output}" for output in layout.outputs), *_ABOUT_YAW]


def judge(series: Series, layout: MotorLayout, has_fin: bool, blamed: int | None) -> Finding | None:
    """`blamed` is the motor that its ESC shows to be weak, if any."""
    rows = np.array(series.rows)
    shares = 1 / rows[:, :-4]
    if (balance := find_balance(layout, shares)) is None:
        return None
    expected = _expected_noise(rows, has_fin)
    if (changes := fit_changes(series, shares @ balance.basis, expected, _LEAST_BEFORE)) is None:
        return None
    losses, sigmas = _losses(changes, balance)
    way = int(sigmas.argmax())
    if sigmas[way] < _SIGMAS:
        return None
    before, change = changes.before[way], changes.sizes[way]
    if np.linalg.norm(before) > max(_BADLY_BALANCED, 2 * float(np.linalg.norm(before + change))):
        series.keep_from(int(changes.starts[way]))  # it has been put right, and nobody recorded that
        return None
    suspects = balance.suspects(*_less_the_load(changes, way, shares @ balance.basis, rows[:, -4:-2]))
    if blamed is not None and balance.patterns[blamed, YAW] * change[YAW] > 0:
        suspects = [blamed]
    flights, is_trend = changes.flights(series, way), bool(changes.is_trend[way])
    return _finding(layout, suspects, -math.expm1(-losses[way]), flights, is_trend)


def normal(series: Series, layout: MotorLayout, has_fin: bool) -> NormalMotors | None:
    rows = series.reference()
    if len(rows) < _LEAST_BEFORE:
        return None
    shares = 1 / rows[:, :-4]
    if (balance := find_balance(layout, shares)) is None:
        return None
    expected = _expected_noise(rows, has_fin)
    weights = expected[:, YAW] ** -2
    usual = np.average(shares, axis=0, weights=weights)
    misfit = np.square((shares - usual) @ balance.basis / expected).sum(axis=0)
    noise = np.median(expected, axis=0) * np.sqrt((PRIOR_FLIGHTS + misfit) / (PRIOR_FLIGHTS + len(rows) - 1))
    *slopes, scatter = np.median(rows[:, -4:-1], axis=0).tolist()
    return NormalMotors(layout.outputs, tuple(usual.tolist()), balance, noise, tuple(slopes), scatter)


def _expected_noise(rows: Array, has_fin: bool) -> Array:
    noise = np.full((len(rows), 3), _LOAD_NOISE)
    usual = math.hypot(_YAW_NOISE[has_fin], _SCATTER_KEPT * np.median(rows[:, -2]))
    noise[:, YAW] = np.hypot(usual, rows[:, -1])
    return noise


def _losses(changes: Changes, balance: Balance) -> tuple[Array, Array]:
    """For each way of changing: the thrust lost, and how sure that is."""
    sizes, errors = changes.sizes, changes.errors
    by_yaw = np.abs(sizes[:, YAW]) / balance.yaw_per_loss
    yaw_sigmas = np.abs(sizes[:, YAW]) / errors[:, YAW]
    # Where the wind blurs the yaw imbalance, the other two add to it, if all three agree on one motor.
    information = errors**-2.0 @ np.square(balance.patterns).T
    by_motor = (sizes / errors**2) @ balance.patterns.T / information
    ways, motors = np.arange(len(sizes)), (by_motor * np.sqrt(information)).argmax(axis=1)
    by_all, patterns = by_motor[ways, motors], balance.patterns[motors]
    all_sigmas = by_all * np.sqrt(information[ways, motors])
    agrees = np.square(sizes / errors).sum(axis=1) - all_sigmas**2 < _MISFIT
    agrees &= sizes[:, YAW] / patterns[:, YAW] > by_all / 2
    losses = np.where(agrees, by_all, by_yaw)
    sigmas = np.where(agrees, np.maximum(all_sigmas, yaw_sigmas), yaw_sigmas)
    scaled = sizes / errors**2
    is_borne_out = (changes.latest * scaled).sum(axis=1) >= BORNE_OUT * (sizes * scaled).sum(axis=1)
    return losses, sigmas * is_borne_out * (losses >= _LEAST_LOSS)


def _less_the_load(changes: Changes, way: int, imbalances: Array, yaw_per_drag: Array) -> tuple[Array, Array]:
    """The change and its error, with what is known of the load taken out of the roll and the pitch.

    The yaw moment of the drag shows where the centre of gravity was, and a weak motor does not move that.
    """
    change, errors, is_used = changes.sizes[way].copy(), changes.errors[way].copy(), changes.used[way] > 0
    for axis in range(YAW):
        inputs = np.c_[np.ones(len(imbalances)), changes.shapes[way], yaw_per_drag[:, axis]][is_used]
        inverse = np.linalg.inv(inputs.T @ inputs + np.diag((0.0, 0.0, _DRAG_NOISE**2)))
        fit = inverse @ inputs.T @ imbalances[is_used, axis]
        misfit = np.square(imbalances[is_used, axis] - inputs @ fit).sum()
        variance = (misfit + 2 * _LOAD_NOISE**2) / (len(inputs) - 1)
        change[axis], errors[axis] = fit[1], math.sqrt(variance * inverse[1, 1])
    return change, errors


def _finding(layout: MotorLayout, suspects: list[int], loss: float, flights: int, is_trend: bool) -> Finding:
    name, *others = (layout.names[motor] for motor in suspects)
    output = layout.outputs[suspects[0]]
    change = f"has lost {100 * loss:.0f} % of its thrust" if is_trend else f"is {100 * loss:.0f} % weaker"
    advice = "inspect its propeller, bearings and arm" + (f", then {' and '.join(others)}" if others else "")
    short_name = capital(name.removeprefix("the ").replace("on output", "on out"))
    return Finding(
        "propulsion",
        tuple(f"output.{layout.outputs[motor]}" for motor in suspects),
        f"{capital(name)} {change} {span(flights, is_trend)}: {advice}",
        f"{short_name} has lost {100 * loss:.0f}% thrust: inspect"[:BRIEF_BYTES],
        f"motor_effectiveness.{output}",
        "trend" if is_trend else "step",
        round(loss, 3),
        "share",
        flights,
    )
