"""Many windows of a stretch at once, cut by the code that cuts them in flight."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.patches import AGES, STATISTICS, Patcher, Patches, older_patches
from flightwatch.inference.wavelets import SPAN
from flightwatch.telemetry.tracks import WINDOW
from flightwatch_training.data.stretches import Stretch

_AT_ONCE = 24
"""Windows. More would not fit the processor's cache."""


class Cutter:
    def __init__(self, patcher: Patcher, stretch: Stretch) -> None:
        self._patcher = patcher
        table = stretch.select([series.name for series in patcher.series])
        values = np.ascontiguousarray(table.values.T)
        self._sums = np.zeros((len(values) + 1, STATISTICS, len(patcher.series)))
        patcher.extend(self._sums, np.vstack((values[:1], values)), table.fresh.T)
        self._signals = values[:, patcher.signals]

    def cut(self, ends: NDArray[np.intp], starts: NDArray[np.intp] | int = 0) -> Iterator[Patches]:
        """A few windows at a time. `starts` is where each one's flight is taken to have begun."""
        starts = np.maximum(starts, ends - WINDOW)
        for first in range(0, len(ends), _AT_ONCE):
            end, start = ends[first : first + _AT_ONCE, None], starts[first : first + _AT_ONCE, None]
            edges = self._sums[np.maximum(end - AGES, start)]
            recent = self._signals[np.maximum(end + np.arange(-SPAN, 0), start)].transpose(0, 2, 1)
            yield self._patcher.cut(np.diff(edges, axis=1), recent, older_patches((end - start)[:, 0]))
