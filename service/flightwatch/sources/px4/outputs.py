"""PX4's raw outputs, which come in banks that do not say what they drive or in what unit."""

import operator
from collections.abc import Iterable, Sequence

from flightwatch.sources.actuators import pulse_levels
from flightwatch.sources.px4.setup import BANK_OUTPUTS, Px4Setup
from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS, UNUSED_OUTPUT

SECOND_BANK_FIX = (
    "PX4 sends its AUX outputs as SERVO_OUTPUT_RAW_1, which no request can start: set this port's MAV_n_MODE"
    " to Config, or add `mavlink stream -d DEVICE -s SERVO_OUTPUT_RAW_1 -r 25` to etc/extras.txt"
    " on its SD card"
)

_DSHOT_FULL, _DRONECAN_FULL = 1999.0, 8191.0
_SHORTEST_PULSE_US, _LONGEST_PULSE_US = 890, 2500
_DISARMED_US = 900
_MOST_BANKS = 4
_BANK_LOST_S = 1.0
_LEAD_MOVES = 10
"""By how much another bank must have moved more, to take a bank's place."""
_UNUSED = (UNUSED_OUTPUT,) * MAX_OUTPUTS


class _Bank:
    def __init__(self, values: Sequence[float]) -> None:
        self.at = 0.0
        self.moves = 0
        self.levels: tuple[float, ...] = ()
        self.full_scale: float | None = None
        """None for pulse widths."""
        self._values = values
        self._peaks = [0.0] * MAX_OUTPUTS

    def update(self, time: float, values: Sequence[float]) -> None:
        self.moves += sum(map(operator.ne, values, self._values))
        self.at, self._values = time, values
        # Two outputs must agree on the unit, so that one corrupt value cannot change it.
        ordered = sorted(filter(None, values))
        if len(ordered) > 1 and ordered[-2] > _LONGEST_PULSE_US and ordered[-1] <= _DRONECAN_FULL:
            self.full_scale = _DRONECAN_FULL
        elif (
            len(ordered) > 1 and self.full_scale is None and 1 < ordered[0] <= ordered[1] < _SHORTEST_PULSE_US
        ):
            self.full_scale = _DSHOT_FULL
        if self.full_scale is None:
            self.levels = pulse_levels([value // 1 for value in values])
            return
        # A stopped motor and an output with nothing on it both read 0.
        self._peaks = list(map(max, self._peaks, (*values, *_UNUSED)))
        self.levels = tuple(
            [
                v / self.full_scale if peak else UNUSED_OUTPUT
                for v, peak in zip(values, self._peaks, strict=False)
            ]
        )

    def has_second_half(self) -> bool:
        return any(value and value != _DISARMED_US for value in self._values[BANK_OUTPUTS:])


class OutputBanks:
    """The first bank, MAIN, is outputs 1 to 8. The busiest of the others, usually AUX, is 9 to 16."""

    def __init__(self, setup: Px4Setup) -> None:
        self._setup = setup
        self._banks: dict[int, _Bank] = {}
        self._second: _Bank | None = None
        self._lead: _Bank | None = None
        """The busier of the two, whose messages each give a sample."""
        self._parameter_count = 0
        self._is_one_bank = False

    def outputs(self, time: float, number: int, values: Sequence[float]) -> Iterable[Sample]:
        if not 0 <= number < _MOST_BANKS or not values:
            return ()
        if number not in self._banks or self._parameter_count != len(self._setup.parameters):
            self._banks.setdefault(number, _Bank(values))
            self._take_parameters()
        bank = self._banks[number]
        bank.update(time, values)
        if number and _replaces(bank, self._second):
            self._second = bank
        if (not number or bank is self._second) and _replaces(bank, self._lead):
            self._lead = bank
        if bank is not self._lead:
            return ()
        main, second = self._banks.get(0), self._second
        levels = main.levels if main else ()
        if second and abs(time - second.at) < _BANK_LOST_S and max(second.levels) > UNUSED_OUTPUT:
            levels = (*levels, *_UNUSED)[:BANK_OUTPUTS]
            # A bank is a driver's. With no IO chip, the PWM and the DShot drivers share MAIN's pins.
            if self._is_one_bank and all(min(pair) < 0 for pair in zip(levels, second.levels, strict=False)):
                levels = tuple(map(max, levels, (*second.levels, *_UNUSED)))
            else:
                levels += second.levels[:BANK_OUTPUTS]
        elif not (main and main.has_second_half()):
            levels = levels[:BANK_OUTPUTS]
        while len(levels) > 4 and levels[-4:] == _UNUSED[:4]:
            levels = levels[:-4]
        return ((time, "output", levels or _UNUSED[:4]),)

    def esc_outputs(self) -> Sequence[int]:
        """Which output each of PX4's ESC reports is for."""
        first = BANK_OUTPUTS + 1 if self._second and self._lead is self._second else 1
        return self._setup.motor_outputs() or range(first, MAX_OUTPUTS + 1)

    def _take_parameters(self) -> None:
        """DShot's values overlap with pulse widths, so the parameters are the surest word on the unit."""
        self._parameter_count = len(self._setup.parameters)
        self._is_one_bank = self._setup.drives_only_main()
        for number, bank in self._banks.items():
            if number < 2 and bank.full_scale is None and self._setup.is_dshot(number):
                bank.full_scale = _DSHOT_FULL


def _replaces(bank: _Bank, holder: _Bank | None) -> bool:
    return (
        holder is None or bank.moves > holder.moves + _LEAD_MOVES or abs(bank.at - holder.at) > _BANK_LOST_S
    )
