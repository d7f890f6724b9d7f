"""Every column that a recording put in the ring buffer, kept for training."""

from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.ring import Ring


@dataclass(frozen=True)
class Grid:
    """Every hop of a recording, exactly as the ring buffer received it."""

    channels: list[str]
    times_s: NDArray[np.float64]
    values: NDArray[np.float32]
    """(channel, hop). A channel holds its last value between samples, and is NaN before its first."""
    fresh: NDArray[np.bool_]
    """(channel, hop). Whether a sample came during the hop."""
    airborne: NDArray[np.bool_]
    """(hop,). The ring buffer starts empty at each take-off and is scored only while this is true."""


class GridRecorder:
    def __init__(self) -> None:
        self._hops: list[tuple[float, array[float], bytes, bool]] = []

    def add_hop(self, time_s: float, ring: Ring, airborne: bool) -> None:
        self._hops.append((time_s, array("f", ring.row), bytes(ring.row_fresh), airborne))

    def grid(self, channels: list[str]) -> Grid:
        values = np.full((len(self._hops), len(channels)), np.nan, np.float32)
        fresh = np.zeros(values.shape, np.bool_)
        for hop, (_, row, mask, _) in enumerate(self._hops):
            values[hop, : len(row)] = row
            fresh[hop, : len(row)] = np.frombuffer(mask, np.bool_)
        times_s = np.array([hop[0] for hop in self._hops], np.float64)
        airborne = np.array([hop[3] for hop in self._hops], np.bool_)
        return Grid(list(channels), times_s, values.T.copy(), fresh.T.copy(), airborne)
