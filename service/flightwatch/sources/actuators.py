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
    used = len(pulses_us)
    if used > MAX_OUTPUTS:
        used = MAX_OUTPUTS
    while used > 4 and not any(pulses_us[(start := (used - 1) // 4 * 4) : used]):
        used = start
    return ((time, "output", tuple(map(_LEVELS.get, pulses_us[:used], _UNUSED))),)  # type: ignore[arg-type]


class EscBank:
    """Gathers reports from single ESCs, or from groups of them, into one sample for each round."""

    def __init__(self) -> None:
        self._speeds: list[float] = []
        self._currents: list[float] = []
        self._temperatures: list[float] = []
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
        speeds, currents, temperatures = self._speeds, self._currents, self._temperatures
        if end > len(speeds):
            for values in (speeds, currents, temperatures):
                values += [0.0] * (end - len(values))
        for index, (turns, current, heat) in enumerate(zip(rpm, amperes, celsius, strict=False), first):
            speeds[index] = abs(turns) * RPM
            currents[index] = current if current == current else 0.0
            temperatures[index] = heat + ZERO_CELSIUS if heat and -100 < heat < 300 else 0.0
        # A round ends with the last ESC or, should that one fall silent, when another reports again.
        if end < len(speeds) and first not in self._waiting:
            self._waiting.add(first)
            return ()
        self._waiting.clear()
        samples: list[Sample] = [(time, "esc_speed", tuple(speeds))]
        if any(currents):
            samples.append((time, "esc_current", tuple(currents)))
        if any(temperatures):
            samples.append((time, "esc_temperature", tuple(temperatures)))
        return samples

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
