"""The whole flight's plots, in familiar units."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.history import History
from flightwatch.telemetry.streams import BATTERIES, UNUSED_OUTPUT

Floats = NDArray[np.float64]

_STEPS_A_UNIT = 100
_METRES_A_DEGREE = 111_195.0


@dataclass(frozen=True)
class Lines:
    """Lines that share their times. Each number is hundredths more than the one before."""

    times: list[int]
    values: dict[str, list[int]]
    is_target: bool = False


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str
    lines: list[Lines]


class FlightPlots:
    def __init__(self, history: History, stride: int) -> None:
        """Keeps one sample in every `stride`."""
        self._history = history
        self._streams: dict[str, tuple[Floats, Floats]] = {}
        for name, trace in history.traces.items():
            times, rows = np.unique(
                np.round(trace.times_s, 2), return_index=True
            )  # a file's time may step back
            values = np.reshape(trace.values, (len(trace.times_s), -1))[rows]
            if values.any():  # what is not fitted reads 0
                self._streams[name] = times[::stride], values[::stride]

    def height(self) -> Panel:
        return Panel("Height", "m", self._lines("height", {"height": 0}))

    def panels(self) -> list[Panel]:
        return [panel for panel in self._panels() if panel.lines]

    def ground_track(self) -> Lines | None:
        """Metres from the first point, so that a report does not give away where it was flown."""
        if "position" in self._streams:
            times, places = self._streams["position"]
            metres = places - places[0]
        elif "gps" in self._streams:
            times, places = self._streams["gps"]
            degrees = (places[:, :2] - places[0, :2] + 180) % 360 - 180
            metres = degrees * _METRES_A_DEGREE * np.array([1, np.cos(np.radians(places[0, 0]))])
        else:
            return None
        return Lines(_steps(times), {"north": _steps(metres[:, 0]), "east": _steps(metres[:, 1])})

    def _panels(self) -> Iterator[Panel]:
        degrees = float(np.degrees(1))
        for column, (name, target) in enumerate(
            (("roll", "attitude_target"), ("pitch", "attitude_target"), ("yaw", "yaw_target"))
        ):
            flown = self._lines("attitude", {name: column}, degrees)
            wanted = self._lines(target, {"target": column % 2}, degrees, is_target=True)
            yield Panel(name.capitalize(), "°", flown + wanted)
        motors, others = self._outputs()
        yield Panel("Motor outputs", "%", self._lines("output", motors, 100))
        yield Panel("Other outputs" if motors else "Outputs", "%", self._lines("output", others, 100))
        if not motors:
            yield Panel("Throttle", "%", self._lines("throttle", {"throttle": 0}, 100))
        axes = {"x": 0, "y": 1, "z": 2}
        if "vibration" in self._streams:
            yield Panel("Vibration", "m/s²", self._lines("vibration", axes))
        else:
            yield Panel("Acceleration (vibration was not logged)", "m/s²", self._lines("accel", axes))
        for quantity, unit in (("voltage", "V"), ("current", "A")):
            packs = [self._lines(quantity + pack, {quantity + pack: 0}) for pack in BATTERIES]
            yield Panel(f"Battery {quantity}", unit, [lines for pack in packs for lines in pack])
        airspeed = self._history.coverage.get("airspeed")
        if airspeed and airspeed.applies:
            yield Panel("Airspeed", "m/s", self._lines("airspeed", {"airspeed": 0}))

    def _outputs(self) -> tuple[dict[str, int], dict[str, int]]:
        """The motors, and whatever else moved."""
        motors: dict[str, int] = {}
        others: dict[str, int] = {}
        for place, column in enumerate(self._streams["output"][1].T if "output" in self._streams else ()):
            role = self._history.output_roles.get(place + 1, "")
            name = f"{place + 1} ({role})" if role not in ("", f"motor {place + 1}") else f"{place + 1}"
            used = column[column != UNUSED_OUTPUT]
            if place in self._history.motors or role.startswith(("motor", "throttle")):
                motors[name] = place
            elif used.size and (role or np.ptp(used) > 0):
                others[name] = place
        return motors, others

    def _lines(
        self, stream: str, columns: dict[str, int], factor: float = 1.0, is_target: bool = False
    ) -> list[Lines]:
        if stream not in self._streams or not columns:
            return []
        times, values = self._streams[stream]
        if stream == "output":
            values = np.where(values == UNUSED_OUTPUT, 0.0, values)
        lines = {name: _steps(values[:, column] * factor) for name, column in columns.items()}
        return [Lines(_steps(times), lines, is_target)]


def _steps(values: Floats) -> list[int]:
    steps: list[int] = np.diff(np.rint(values * _STEPS_A_UNIT).astype(np.int64), prepend=0).tolist()
    return steps
