"""PX4's raw outputs, which come in banks that do not say what they drive or in what unit."""

import operator
from collections.abc import Iterable, Sequence

from flightwatch.sources.actuators import pulse_outputs
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS

_MOVES_NEEDED = 3
_DSHOT_FULL, _DRONECAN_FULL = 1999.0, 8191.0
_SHORTEST_PULSE_US, _LONGEST_PULSE_US = 700, 2500


class OutputBanks:
    """Follows the lowest bank whose outputs move: the others are idle, or carry a payload."""

    def __init__(self) -> None:
        self._previous: dict[int, Sequence[float]] = {}
        self._moves: dict[int, int] = {}
        self._chosen: int | None = None
        self._full_scale: float | None = None

    def outputs(self, time: float, bank: int, values: Sequence[float]) -> Iterable[Sample]:
        if self._chosen is None or bank < self._chosen:
            changes = sum(map(operator.ne, values, self._previous.get(bank, values)))
            self._previous[bank] = values
            self._moves[bank] = self._moves.get(bank, 0) + (changes >= 2)
            if self._moves[bank] >= _MOVES_NEEDED:
                self._chosen, self._full_scale = bank, None
        if bank != self._chosen:
            return ()
        # Two outputs must agree on the unit, so that one corrupt value cannot change it.
        if sum(_LONGEST_PULSE_US < value <= _DRONECAN_FULL for value in values) >= 2:
            self._full_scale = _DRONECAN_FULL
        elif self._full_scale is None and sum(1 < value < _SHORTEST_PULSE_US for value in values) >= 2:
            self._full_scale = _DSHOT_FULL
        if self._full_scale is None:
            return pulse_outputs(time, [value // 1 for value in values])
        return ((time, "output", tuple([value / self._full_scale for value in values[:MAX_OUTPUTS]])),)
