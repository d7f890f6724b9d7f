"""Count the frames that a link loses, from one sender's sequence numbers."""

from collections.abc import Iterable

_LATEST = 32  # a frame this far behind came late; one further behind follows a long gap


class LossCounter:
    def __init__(self) -> None:
        self.lost = 0
        """It falls again when a missing frame turns up late."""
        self._last: int | None = None
        self._missing: set[int] = set()

    def restart(self) -> None:
        self._last = None

    def count(self, numbers: Iterable[int]) -> None:
        last = self._last
        for number in numbers:
            step = 1 if last is None else (number - last) & 0xFF
            if step == 1:
                last = number
            elif 0 < step < 256 - _LATEST:
                self.lost += step - 1
                self._missing = {old for old in self._missing if (number - old) & 0xFF <= _LATEST}
                self._missing.update((number - back) & 0xFF for back in range(1, min(step, _LATEST + 1)))
                last = number
            elif number in self._missing:
                self._missing.remove(number)
                self.lost -= 1
        self._last = last
