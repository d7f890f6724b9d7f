"""Time in the air, as the ring buffer held it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.autoencoder import MIN_FILLED, SCORED_COLUMNS
from flightwatch.inference.grid import Grid
from flightwatch.inference.patches import Patcher
from flightwatch.inference.rows import ROWS
from flightwatch.telemetry.streams import CUSTOM_PREFIX

BUILT_IN = Patcher(ROWS)
_READ = frozenset(series.name for series in BUILT_IN.series)


@dataclass(frozen=True)
class Stretch:
    """From one take-off on. Each matrix is (channel, column)."""

    channels: list[str]
    times_s: NDArray[np.float64]
    values: NDArray[np.float32]
    """Before a channel's first sample it reads as that sample, held."""
    fresh: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, columns: slice) -> "Stretch":
        return replace(
            self, times_s=self.times_s[columns], values=self.values[:, columns], fresh=self.fresh[:, columns]
        )

    def column_at(self, time_s: float) -> int:
        """The first that holds a sample of that time or later."""
        return int(np.searchsorted(self.times_s, time_s))

    def before(self, time_s: float) -> "Stretch":
        return self[: self.column_at(time_s)]

    def copy(self) -> "Stretch":
        return Stretch(self.channels, self.times_s.copy(), self.values.copy(), self.fresh.copy())

    def select(self, channels: Sequence[str]) -> "Stretch":
        """With just these channels. One that it lacks is 0 and never fresh."""
        places = np.array([self.channels.index(name) if name in self.channels else -1 for name in channels])
        padding = ((0, 1), (0, 0))
        values, fresh = np.pad(self.values, padding)[places], np.pad(self.fresh, padding)[places]
        return Stretch(list(channels), self.times_s, values, fresh)

    @property
    def scored_ends(self) -> NDArray[np.intp]:
        """One window a second, as in flight."""
        return np.arange(MIN_FILLED, len(self) + 1, SCORED_COLUMNS)


def stretches_of(grid: Grid, airborne: NDArray[np.bool_] | None = None) -> list[Stretch]:
    """Each holds the channels that the autoencoder can read and that had a sample during it."""
    changes = np.flatnonzero(np.diff(grid.airborne if airborne is None else airborne, prepend=0, append=0))
    is_read = np.array([name in _READ or name.startswith(CUSTOM_PREFIX) for name in grid.channels], np.bool_)
    stretches = []
    for start, stop in changes.reshape(-1, 2):
        rows = np.flatnonzero(is_read & grid.fresh[:, start:stop].any(axis=1))
        if stop - start < MIN_FILLED or not len(rows):
            continue
        values, fresh = grid.values[rows, start:stop], grid.fresh[rows, start:stop]
        first = values[np.arange(len(rows)), np.isnan(values).argmin(axis=1)]
        values = np.where(np.isnan(values), first[:, None], values)
        stretches.append(
            Stretch([grid.channels[row] for row in rows], grid.times_s[start:stop], values, fresh)
        )
    return stretches


def custom_channels(stretches: Iterable[Stretch]) -> list[str]:
    return sorted({name for each in stretches for name in each.channels if name.startswith(CUSTOM_PREFIX)})
