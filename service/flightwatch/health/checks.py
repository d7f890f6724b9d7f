# ruff: noqa: E501 - a table reads best with one row a line
"""Which changes of a vital are findings, and how each is put. The motors' balance is in `motor_wear`.

Throttle and power have no check: a payload moves them just as wear does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flightwatch.health.changes import Changes, Series, fit_changes
from flightwatch.health.flights import Finding
from flightwatch.telemetry.streams import BATTERIES, Subsystem
from flightwatch.vehicle.health.balance import Array, MotorLayout
from flightwatch.vehicle.health.vitals import describe

BRIEF_BYTES = 50
BORNE_OUT = 0.5
"""The newest flight must itself show this share of a change."""


@dataclass(frozen=True)
class Check:
    name: str
    """A vital, or a family of them."""
    noise: float
    """From flight to flight on a sound vehicle, on the scale that `floor` sets."""
    least: float
    """The smallest change that matters, on that scale. Negative for a fall."""
    headline: str
    """`{part}` is the motor or the axis."""
    advice: str
    channel: str
    floor: float | None = None
    """The vital plus this is judged by its logarithm. With None it is judged as it is, and may move either way."""
    per: str = ""
    """A vital that it is divided by."""
    parts: tuple[str, ...] = ()
    """Of the family, where not all count."""
    is_against_peers: bool = False
    """1 is like the other motors, so to come nearer to that is no fault."""
    sigmas: float = 4.5
    least_before: int = 3
    show: Callable[[float], str] = "{:.2g}".format

    @property
    def subsystem(self) -> Subsystem:
        return describe(self.name).subsystem

    def columns(self, vitals: dict[str, float]) -> list[str]:
        names = [
            name
            for name in vitals
            if self.name in (name, name.partition(".")[0]) and (not self.parts or name.endswith(self.parts))
        ]
        return [*names, self.per] if names and self.per else names

    def judge(self, series: Series, columns: list[str], layout: MotorLayout) -> Finding | None:
        raw = np.array(series.rows)
        values = raw[:, :-1] / raw[:, -1:] if self.per else raw
        if self.floor is not None:
            values = np.log(np.maximum(values + self.floor, 1e-9))
        changes = fit_changes(series, values, np.full(values.shape, self.noise), self.least_before)
        if changes is None:
            return None
        sign = np.sign(changes.sizes) if self.floor is None else math.copysign(1, self.least)
        sizes = sign * changes.sizes
        sigmas = (
            sizes / changes.errors * (sizes >= abs(self.least)) * (sign * changes.latest >= BORNE_OUT * sizes)
        )
        if self.is_against_peers:
            sigmas *= np.abs(changes.before + changes.sizes) > np.abs(changes.before) / 2
        way, column = map(int, np.unravel_index(sigmas.argmax(), sigmas.shape))
        if sigmas[way, column] < self.sigmas:
            return None
        return self._finding(series, changes, way, column, columns[column], raw[-1], layout)

    def _finding(
        self,
        series: Series,
        changes: Changes,
        way: int,
        column: int,
        vital: str,
        newest: Array,
        layout: MotorLayout,
    ) -> Finding:
        before = float(changes.before[way, column])
        levels = [before, before + float(changes.sizes[way, column])]
        if self.floor is not None:
            levels = [
                max(math.exp(level) - self.floor, 1e-9) * (float(newest[-1]) if self.per else 1.0)
                for level in levels
            ]
        part = vital.partition(".")[2]
        motors = dict(zip(map(str, layout.outputs), layout.names, strict=True))
        headline = capital(
            self.headline.format(part=motors.get(part, part) if self.subsystem == "propulsion" else part)
        )
        flights, is_trend = changes.flights(series, way), bool(changes.is_trend[way])
        return Finding(
            self.subsystem,
            (self.channel.format(part=part),),
            f"{headline} from {self.show(levels[0])} to {self.show(levels[1])} {span(flights, is_trend)}: {self.advice}",
            f"{headline[: BRIEF_BYTES - len(': inspect')]}: inspect",
            vital,
            "trend" if is_trend else "step",
            float(f"{levels[1] - levels[0]:.3g}"),
            describe(vital).unit,
            flights,
        )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def span(flights: int, is_trend: bool) -> str:
    return (
        f"over {flights} flights"
        if is_trend
        else "on this flight"
        if flights == 1
        else f"for the last {flights} flights"
    )


def _in(unit: str, scale: float = 1.0, digits: int = 1) -> Callable[[float], str]:
    return lambda value: f"{value * scale:.{digits}f} {unit}"


_PROPELLERS = "inspect the propellers, the motor bearings and the autopilot's mount"
_PER_CENT, _SHAKE = _in("%", 100, 0), _in("m/s2")
# fmt: off
ESC_CHECKS = (
    # Against the other motors. A shifted load moves each by a per cent or two.
    Check("motor_current", 0.025, -0.06, "{part}'s current for its speed fell", "inspect its propeller", "output.{part}", 0.0, is_against_peers=True, show=_PER_CENT),
    Check("motor_speed", 0.012, -0.03, "{part}'s speed for its drive fell", "inspect its bearings, windings and ESC", "output.{part}", 0.0, is_against_peers=True, show=_PER_CENT),
)
CHECKS = (
    # Speed, wind and payload change the vibration by half. A cut propeller triples it.
    Check("vibration", 0.22, 0.8, "vibration on {part} rose", _PROPELLERS, "vibration.{part}", 1.5, least_before=2, show=_SHAKE),
    Check("cruise_vibration", 0.22, 0.8, "vibration on {part} rose", _PROPELLERS, "vibration.{part}", 1.5, least_before=2, show=_SHAKE),
    # An unbalanced propeller shakes in its own plane. What is read along its axis is mostly aliasing.
    Check("accel_noise", 0.25, 1.0, "accelerometer noise on {part} rose", _PROPELLERS, "accel.{part}", 0.3, parts=("x", "y"), least_before=2, show=_SHAKE),
    # Rough air and a lively pilot double it.
    Check("tracking_error", 0.3, 1.0, "{part} tracking error rose", "inspect the arms, servos and linkages for play, and the tuning", "attitude.{part}", 0.02, show=_in("degrees", 180 / math.pi)),
    # For each volt, so that the number of cells does not matter. Sound packs differ by a fifth, warm or cool.
    *(Check(f"battery_resistance.{number}", 0.15, 0.42, "battery {part} resistance rose", "the pack is worn or cold, or a connector is poor",
            f"voltage{pack}", 0.0, f"battery_voltage.{number}", sigmas=3.5, show=_in("mOhm", 1000)) for number, pack in enumerate(BATTERIES, 1)),
    # Enough to turn the heading by about 20 degrees.
    Check("compass_error", 3e-6, 1e-5, "compass error under load moved", "look for a power lead that has moved near the compass", "mag.z", show=_in("uT", 1e6)),
    # Temperature moves a gyro by a few tenths of a degree a second, and an accelerometer by 0.2 m/s2.
    Check("gyro_bias", 0.005, 0.025, "gyro bias on {part} moved", "calibrate the gyro, and replace the board if it moves again", "gyro.{part}", show=_in("deg/s", 180 / math.pi)),
    Check("accel_bias", 0.12, 0.6, "accelerometer bias moved", "calibrate the accelerometer, and inspect the autopilot's mount", "accel.{part}", show=_SHAKE),
)
# fmt: on
