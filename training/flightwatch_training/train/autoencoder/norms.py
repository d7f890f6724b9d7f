"""What is normal for each of the user's own channels: its band, and the size of one tick."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.rows import CENTRE, GAIN, LEAST_UNIT
from flightwatch_training.data.stretches import Stretch, custom_channels

LEAST_SPREAD = 0.02
"""Of a channel's level. A few flights do not show how much it differs from one day to the next."""
UNSEEN_FLIGHTS = 8
"""Where a few flights differ in level, the band widens by that difference times this over their number."""
TRENDING = 0.6
"""A channel whose correlation with time is above this, such as fuel or heat, has no normal level."""


def learn_norms(stretches: Sequence[Stretch]) -> dict[str, float]:
    """Entries for the manifest's `scaling`."""
    norms: dict[str, float] = {}
    for name in custom_channels(stretches):
        rows = [(each, each.channels.index(name)) for each in stretches if name in each.channels]
        signals = [each.values[row, each.fresh[row].argmax() :].astype(float) for each, row in rows]
        norms |= {name + key: value for key, value in _norm(signals).items()}
    return norms


def _norm(signals: list[NDArray[np.float64]]) -> dict[str, float]:
    low, high = np.quantile(np.concatenate(signals), [0.002, 0.998]).tolist()
    centre = (low + high) / 2
    moves = np.abs(np.concatenate([np.diff(signal) for signal in signals]))
    # A coarse reading may rest for minutes. Its next tick must not pass for a leap of a thousand units.
    if moves.any():
        tick = float(np.quantile(moves[moves > 0], 0.25))
    else:
        tick = max(LEAST_SPREAD * abs(centre), float(centre != 0 and centre.is_integer()))
    unseen = UNSEEN_FLIGHTS / len(signals) * float(np.ptp([np.median(signal) for signal in signals]))
    spread = max((high - low) / 2 + unseen, LEAST_SPREAD * abs(centre), tick)
    norm = {LEAST_UNIT: tick}
    trend = np.average([_trend(signal) for signal in signals], weights=[len(signal) for signal in signals])
    if spread > 1e-20 and abs(trend) < TRENDING:
        norm |= {CENTRE: centre, GAIN: 1 / spread}
    return norm


def _trend(signal: NDArray[np.float64]) -> float:
    return float(np.corrcoef(signal, np.arange(len(signal)))[0, 1]) if np.ptp(signal) else 0.0
