"""Time in the air, as the ring buffer held it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flightwatch.history import Grid
from flightwatch.inference.autoencoder import MIN_FILLED, SCORED_COLUMNS
from flightwatch.telemetry.streams import CUSTOM_PREFIX
from flightwatch.telemetry.tracks import WINDOW

Window = tuple[list[str], NDArray[np.float32], NDArray[np.bool_], int]
"""The arguments of `WindowScorer.score`."""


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

    def before(self, time_s: float) -> "Stretch":
        return self[: int(np.searchsorted(self.times_s, time_s))]

    @property
    def scored_ends(self) -> range:
        """One window a second, as in flight."""
        return range(MIN_FILLED, len(self) + 1, SCORED_COLUMNS)

    def window(self, end: int) -> Window:
        columns = slice(max(0, end - WINDOW), end)
        return self.channels, self.values[:, columns], self.fresh[:, columns], min(end, WINDOW)


def stretches_of(grid: Grid) -> list[Stretch]:
    """Each holds only the channels that had a sample during it."""
    changes = np.flatnonzero(np.diff(grid.airborne, prepend=False, append=False))
    stretches = []
    for start, stop in changes.reshape(-1, 2):
        rows = np.flatnonzero(grid.fresh[:, start:stop].any(axis=1))
        if stop - start < MIN_FILLED or not len(rows):
            continue
        values, fresh = grid.values[rows, start:stop], grid.fresh[rows, start:stop]
        first = values[np.arange(len(rows)), fresh.argmax(axis=1)]
        values = np.where(np.isnan(values), first[:, None], values)
        stretches.append(
            Stretch([grid.channels[row] for row in rows], grid.times_s[start:stop], values, fresh)
        )
    return stretches


def channels_of(stretches: Sequence[Stretch]) -> list[str]:
    return sorted({name for stretch in stretches for name in stretch.channels})


def has_custom(stretches: Sequence[Stretch]) -> bool:
    return any(name.startswith(CUSTOM_PREFIX) for name in channels_of(stretches))
