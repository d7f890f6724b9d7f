"""Which outputs drive the lift motors, where no parameter says so: it is read from how they move."""

from statistics import correlation, fmean, pstdev

from flightwatch.telemetry.tracks import Values

MOTOR_COUNTS = (12, 8, 6, 4)
_LEAST_DRIVE = 0.08
_LEAST_MOVES = 3
_SAME_LEVEL = 0.6
"""As a share of the group's mean drive. The centre of gravity and twisted arms account for under 0.4."""
_TWIN = 0.9999
"""The correlation of two outputs that carry one signal, as a pair of servos does."""


def find_motors(history: list[Values]) -> list[int]:
    """Places in `output`, from a second or so of flight. Motors never rest, and share the load."""
    columns = list(zip(*history, strict=False))
    busy = [
        place
        for place, column in enumerate(columns)
        if min(column) >= 0 and fmean(column) > _LEAST_DRIVE and len(set(column)) >= _LEAST_MOVES
    ]
    for count in MOTOR_COUNTS:
        for first in range(len(busy) - count + 1):
            group = busy[first : first + count]
            # Nobody wires motors with gaps between them, except to reach a second bank.
            is_block = group[-1] - group[0] == count - 1 or len(busy) == count
            if is_block and _share_a_load([columns[place] for place in group]):
                return group
    return []


def _share_a_load(columns: list[Values]) -> bool:
    levels = [fmean(column) for column in columns]
    mean = fmean(levels)
    is_level = all(abs(level - mean) < _SAME_LEVEL * mean for level in levels)
    return is_level and not all(
        pstdev(column) and correlation(columns[0], column) > _TWIN for column in columns[1:]
    )
