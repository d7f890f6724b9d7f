"""Which rows are faulty and since when, from the edges in time of the loss matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.patches import Floats

RECENT_COLUMNS = 15
"""A row is judged by these, so that what is over does not outrank what is going on."""
MIN_COLUMNS = 2
"""A fault lasts this long at least."""
FAULTY = 0.5
"""The loss from which a row stands out, and the share of its peak at which a fault is taken to begin."""


@dataclass(frozen=True)
class Location:
    ranking: list[int]
    """Every row, the most suspect first."""
    faulty: list[int]
    """The rows that stand out, in the same order."""
    onset_column: int
    """Of the first row. It is counted back from the newest column, which is 0."""


def loss_of(log_odds: Floats) -> Floats:
    """The probability of a fault. It is 0 where the network said nothing."""
    return np.nan_to_num(0.5 + 0.5 * np.tanh(log_odds / 2))  # type: ignore[no-any-return]


def edges_of(loss: Floats) -> Floats:
    """The Roberts cross of each row with itself, at the later of each pair of columns.

    Rows have no natural order, so none is set against a neighbour. Both diagonals are then the step in time.
    """
    return np.abs(np.diff(loss, axis=-1, prepend=loss[..., :1]))


def locate(log_odds: Floats) -> Location:
    """`log_odds` is (row, column), and NaN where the network said nothing."""
    known = np.nan_to_num(log_odds[:, -RECENT_COLUMNS:], nan=-np.inf, neginf=-np.inf)
    lasting = np.lib.stride_tricks.sliding_window_view(known, MIN_COLUMNS, axis=1).min(axis=2).max(axis=1)
    ranking: list[int] = np.argsort(-lasting, kind="stable").tolist()
    faulty = [row for row in ranking if loss_of(lasting[row]) >= FAULTY]
    return Location(ranking, faulty, _onset(loss_of(log_odds[ranking[0]])))


def _onset(loss: NDArray[np.float32]) -> int:
    """The rising edge that best parts a low loss from a high one, which no brief dip or blip can fool."""
    peak = len(loss) - 1 - int(loss[::-1][:RECENT_COLUMNS].argmax())
    excess = np.cumsum(loss[peak::-1] - FAULTY * loss[peak])
    return len(loss) - 1 - peak + int(excess.argmax())
