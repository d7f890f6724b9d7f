"""The ring buffer: the newest 1024 hops of every channel on the grid."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.streams import MAX_OUTPUTS
from flightwatch.telemetry.tracks import WINDOW

_FRESH = [bytearray(b"\1" * width) for width in range(MAX_OUTPUTS + 1)]
"""For a slice of `row_fresh`, by width. It would copy plain bytes first."""
_SPARE_ROWS = 32
_MOST_WAITING = 64
_CAPACITY = WINDOW + 3 * _MOST_WAITING  # so that the window is one slice, at the cost of a move now and then


class Ring:
    """Writers fill in `row` and `row_fresh`, and `advance` makes them the newest column."""

    def __init__(self) -> None:
        self.channels: list[str] = []
        self.units: list[str] = []
        self.row: list[float] = []
        self.row_fresh = bytearray()
        self.columns = 0
        """How many have come since it was cleared."""
        self._values = np.zeros((0, _CAPACITY), np.float32)
        self._fresh = np.zeros((0, _CAPACITY), np.bool_)
        self._end = WINDOW
        self._waiting, self._waiting_values, self._waiting_fresh = 0, bytearray(), bytearray()
        self._pack, self._none_fresh = struct.Struct("").pack, bytearray()

    def add_channel(self, name: str, unit: str, value: float) -> int:
        """Returns the channel's place in `row`. Its past reads as `value`, held."""
        if name in self.channels:
            return self.channels.index(name)
        self._store()
        self.channels.append(name)
        self.units.append(unit)
        self.row.append(value)
        self.row_fresh.append(0)
        self._pack, self._none_fresh = struct.Struct(f"{len(self.row)}d").pack, bytearray(len(self.row))
        if len(self.row) > len(self._values):
            self._values = np.vstack((self._values, np.zeros((_SPARE_ROWS, _CAPACITY), np.float32)))
            self._fresh = np.vstack((self._fresh, np.zeros((_SPARE_ROWS, _CAPACITY), np.bool_)))
        self._values[len(self.row) - 1] = value
        return len(self.row) - 1

    def add_channels(self, names: Sequence[str], unit: str, values: Sequence[float]) -> slice:
        """Returns their places in `row`, which are side by side."""
        first = min([self.add_channel(name, unit, value) for name, value in zip(names, values, strict=True)])
        return slice(first, first + len(names))

    def put(self, rows: slice, values: Sequence[float]) -> None:
        """Sets neighbouring channels of the coming column: all of `rows`, or the first few."""
        width = len(values)
        if rows.stop - rows.start != width:
            rows = slice(rows.start, rows.start + width)
        self.row[rows] = values
        self.row_fresh[rows] = _FRESH[width]

    def advance(self) -> None:
        self._waiting_values += self._pack(*self.row)
        self._waiting_fresh += self.row_fresh
        self.row_fresh[:] = self._none_fresh
        self.columns += 1
        self._waiting += 1
        if self._waiting == _MOST_WAITING:
            self._store()

    def clear(self) -> None:
        self.columns = 0

    @property
    def filled(self) -> int:
        return min(self.columns, WINDOW)

    @property
    def values(self) -> NDArray[np.float32]:
        """(channel, WINDOW), newest last. Only the last `filled` columns are real."""
        self._store()
        return self._values[: len(self.row), self._end - WINDOW : self._end]

    @property
    def fresh(self) -> NDArray[np.bool_]:
        self._store()
        return self._fresh[: len(self.row), self._end - WINDOW : self._end]

    def _store(self) -> None:
        """The window is seldom read, and numpy takes many columns for much the same cost as one."""
        if not self._waiting:
            return
        if self._end + self._waiting > _CAPACITY:
            for table in (self._values, self._fresh):
                table[:, :WINDOW] = table[:, self._end - WINDOW : self._end]
            self._end = WINDOW
        shape, columns = (self._waiting, len(self.row)), slice(self._end, self._end + self._waiting)
        self._values[: shape[1], columns] = np.frombuffer(self._waiting_values, np.float64).reshape(shape).T
        self._fresh[: shape[1], columns] = np.frombuffer(self._waiting_fresh, np.bool_).reshape(shape).T
        self._end = columns.stop
        self._waiting, self._waiting_values, self._waiting_fresh = 0, bytearray(), bytearray()
