"""Which channels are faulty and since when, from the Roberts edges of the loss matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.layout import RESIDUAL_PREFIX

MIN_COLUMNS = 2
"""An edge must last this long. A lone spike has two: its rise and its fall."""
RECENT_COLUMNS = 15
"""A suspect is judged by its edges here, so that what is over does not outrank what is going on."""
STANDS_OUT = 0.5
"""A faulty channel's edge is at least this share of its threshold, and of the strongest channel's edge."""
FADED = 0.45
"""Going back in time, a fault ends where its edge falls to this share of 1, or of a lower peak."""


@dataclass(frozen=True)
class Location:
    edges: NDArray[np.float32]
    """(channel, column)."""
    ranking: list[int]
    """Every row, the most suspect first."""
    faulty: list[int]
    """The rows that stand out, in the same order."""
    onset_column: int | None
    """Counted back from the newest column, which is 0. None if nothing stands out."""


def roberts(upper: NDArray[np.float32], lower: NDArray[np.float32]) -> NDArray[np.float32]:
    """The Roberts cross between two rows, at the later of each pair of columns. Column 0 gets none."""
    edges = np.zeros_like(upper)
    edges[..., 1:] = np.hypot(lower[..., 1:] - upper[..., :-1], upper[..., 1:] - lower[..., :-1])
    return edges


def locate(loss: NDArray[np.float32], channels: list[str]) -> Location:
    """`loss` is (channel, column), where 1 is the threshold.

    Rows have no natural order, so each is set against the same neighbour: a row as quiet as the quietest
    quarter of the channels. An edge then lights the faulty row alone, and what lifts every row cancels.
    """
    quiet = np.sort(loss, axis=0)[len(loss) // 4] if len(loss) >= 4 else np.zeros_like(loss[0])
    edges = roberts(np.maximum(loss, quiet), quiet) / np.float32(np.sqrt(2))
    lasting = np.lib.stride_tricks.sliding_window_view(edges, MIN_COLUMNS, axis=1).min(axis=2)
    strength = lasting[:, -RECENT_COLUMNS:].max(axis=1)
    ranking = sorted(
        range(len(loss)),
        key=lambda row: (-strength[row], channels[row].startswith(RESIDUAL_PREFIX), channels[row]),
    )
    faulty = [row for row in ranking if strength[row] >= STANDS_OUT * max(1.0, strength[ranking[0]])]
    return Location(edges, ranking, faulty, onset_of(edges[faulty[0]]) if faulty else None)


def onset_of(edges: NDArray[np.float32]) -> int:
    """Where one row's strongest recent edge began, counted back from the newest column."""
    backwards = edges[::-1]
    peak = int(backwards[:RECENT_COLUMNS].argmax())
    faded = np.flatnonzero(backwards[peak:] < FADED * min(1, backwards[peak]))
    return peak + int(faded[0]) - 1 if len(faded) else len(edges) - 1
