"""Outputs and ESC telemetry, which every format carries in much the same way."""

from collections.abc import Iterable, Sequence

from flightwatch.sources.units import RPM, ZERO_CELSIUS
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS, UNUSED_OUTPUT

_LEVELS = {us: min(max(us - 1000, 0), 1000) / 1000 for us in range(500, 2501)}
_UNUSED = (UNUSED_OUTPUT,) * MAX_OUTPUTS


def pulse_levels(pulses_us: Sequence[float]) -> tuple[float, ...]:
    return tuple(map(_LEVELS.get, pulses_us, _UNUSED))  # type: ignore[arg-type]


def pulse_outputs(time: float, pulses_us: Sequence[float]) -> tuple[Sample, ...]:
    """Unused outputs at the end are left out, four at a time."""
    used = 16 if any(pulses_us[8:]) else 8 if any(pulses_us[4:8]) else 4
    return ((time, "output", tuple(map(_LEVELS.get, pulses_us[:used], _UNUSED))),)  # type: ignore[arg-type]


class EscBank:
    """Gathers reports from single ESCs, or from groups of them, into one sample for each round."""

    def __init__(self) -> None:
        self._values: dict[str, list[float]] = {"esc_speed": [], "esc_current": [], "esc_temperature": []}
        self._waiting: set[int] = set()

    def report(
        self,
        time: float,
        first: int,
        rpm: Sequence[float],
        amperes: Sequence[float],
        celsius: Sequence[float],
    ) -> Iterable[Sample]:
        """`first` counts from 0. An ESC that does not measure something reads 0."""
        end = first + len(rpm)
        if not 0 <= first < end <= MAX_OUTPUTS:
            return ()
        news = (
            [abs(value) * RPM for value in rpm],
            [value if value == value else 0.0 for value in amperes],
            [value + ZERO_CELSIUS if -100 < value < 300 and value else 0.0 for value in celsius],
        )
        for values, new in zip(self._values.values(), news, strict=True):
            values += [0.0] * (end - len(values))
            values[first : first + len(new)] = new
        # A round ends with the last ESC or, should that one fall silent, when another reports again.
        if end < len(self._values["esc_speed"]) and first not in self._waiting:
            self._waiting.add(first)
            return ()
        self._waiting.clear()
        return [
            (time, stream, tuple(values))
            for stream, values in self._values.items()
            if stream == "esc_speed" or any(values)
        ]

    def report_one(
        self, time: float, index: float, rpm: float, amperes: float, celsius: float
    ) -> Iterable[Sample]:
        return self.report(time, int(index), [rpm], [amperes], [celsius]) if 0 <= index < MAX_OUTPUTS else ()

    def report_all(
        self,
        time: float,
        outputs: Sequence[int],
        rpm: Sequence[float],
        amperes: Sequence[float],
        celsius: Sequence[float],
    ) -> Iterable[Sample]:
        """A whole round, of ESCs that are on `outputs`, which count from 1."""
        width = max((output for output in outputs[: len(rpm)] if output <= MAX_OUTPUTS), default=0)
        spread = (dict(zip(outputs, values, strict=False)) for values in (rpm, amperes, celsius))
        return self.report(time, 0, *([known.get(n + 1, 0.0) for n in range(width)] for known in spread))
