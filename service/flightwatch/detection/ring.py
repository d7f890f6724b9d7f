"""The ring buffer: the newest 1024 hops of every channel on the grid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.streams import MAX_OUTPUTS

GRID_RATE_HZ = 10.0
HOP_S = 1 / GRID_RATE_HZ
WINDOW = 1024

_CAPACITY = 2 * WINDOW  # so that the window is always one slice, at the cost of a move every WINDOW hops
_FRESH = [b"\1" * width for width in range(MAX_OUTPUTS + 1)]


class Ring:
    """Writers fill in `row` and `row_fresh`, and `advance` makes them the newest column."""

    def __init__(self) -> None:
        self.channels: list[str] = []
        self.units: list[str] = []
        self.row: list[float] = []
        self.row_fresh = bytearray()
        self.filled = 0
        self._values = np.zeros((0, _CAPACITY), np.float32)
        self._fresh = np.zeros((0, _CAPACITY), np.bool_)
        self._end = WINDOW

    def add_channel(self, name: str, unit: str, value: float) -> int:
        """Returns the channel's place in `row`. Its past reads as `value`, held."""
        if name in self.channels:
            return self.channels.index(name)
        self.channels.append(name)
        self.units.append(unit)
        self.row.append(value)
        self.row_fresh.append(0)
        self._values = np.vstack((self._values, np.full(_CAPACITY, value, np.float32)))
        self._fresh = np.vstack((self._fresh, np.zeros(_CAPACITY, np.bool_)))
        return len(self.row) - 1

    def put(self, first: int, values: Sequence[float]) -> None:
        """Sets neighbouring channels of the coming column."""
        end = first + len(values)
        self.row[first:end] = values
        self.row_fresh[first:end] = _FRESH[end - first]

    def advance(self) -> None:
        if self._end == _CAPACITY:
            self._values[:, :WINDOW] = self._values[:, WINDOW:]
            self._fresh[:, :WINDOW] = self._fresh[:, WINDOW:]
            self._end = WINDOW
        end = self._end
        self._values[:, end] = self.row
        self._fresh[:, end] = self.row_fresh
        self.row_fresh[:] = bytes(len(self.row))
        self._end = end + 1
        if self.filled < WINDOW:
            self.filled += 1

    def clear(self) -> None:
        self.filled = 0

    @property
    def values(self) -> NDArray[np.float32]:
        """(channel, WINDOW), newest last. Only the last `filled` columns are real."""
        return self._values[:, self._end - WINDOW : self._end]

    @property
    def fresh(self) -> NDArray[np.bool_]:
        return self._fresh[:, self._end - WINDOW : self._end]
