"""A stretch of flight, with what is known about each channel at each moment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from flightwatch.evaluation.labels import Label
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.train.autoencoder.stretches import Stretch

HEALTHY, UNKNOWN, SUSPECT, FAULTY = range(4)
"""A patch takes the highest among its columns. Of the channels that are suspect, one or more is faulty."""
Origin = Literal["healthy", "rehearsed", "labelled"]

SUSPECTS = {
    "propulsion": ("residual.thrust", "residual.motors", "current"),
    "control": ("attitude.", "residual.sideslip"),
    "imu": ("accel.", "gyro."),
    "compass": ("mag.", "residual.mag"),
    "barometer": ("baro", "residual.baro_drift"),
    "gps": ("residual.gps",),
    "airspeed": ("airspeed",),
    "airframe": ("vibration.", "residual.vibration"),
}
"""By subsystem: how the names of the channels that could show its fault begin."""
LONGEST_FAULT_S = 30.0


@dataclass(frozen=True)
class Lesson:
    origin: Origin
    stretch: Stretch
    clean: NDArray[np.float32]
    """The values as they would be with no fault, wherever `truth` is FAULTY."""
    truth: NDArray[np.int8]
    """(channel, column)."""
    ends: Sequence[int]
    """Where its windows may end."""

    def least_filled(self, end: int) -> int:
        """A window that is cropped must still start before the faults that are running at its end."""
        calm = np.flatnonzero(self.truth[:, :end].max(axis=0) < SUSPECT)
        return end - 1 - int(calm[-1] if len(calm) else 0) + MIN_FILLED


def healthy_lesson(stretch: Stretch) -> Lesson:
    truth = np.zeros(stretch.values.shape, np.int8)
    return Lesson("healthy", stretch, stretch.values, truth, range(MIN_FILLED, len(stretch) + 1))


def labelled_lesson(stretch: Stretch, label: Label) -> Lesson | None:
    """The first seconds of a labelled fault, if its onset is exact and nothing but the fault starts there."""
    starts_new_trajectory = "with_emr_traj" in label.columns.get("sequence", "")
    if not label.is_faulty or label.onset_s is None or label.by_s is not None or starts_new_trajectory:
        return None
    until_s = min(label.onset_s + LONGEST_FAULT_S, label.impact_s or math.inf)
    doubtful, onset, end = np.searchsorted(stretch.times_s, [healthy_until_s(label), label.onset_s, until_s])
    prefixes = tuple(prefix for subsystem in label.subsystems for prefix in SUSPECTS.get(subsystem, ()))
    truth = np.zeros(stretch.values.shape, np.int8)
    truth[:, doubtful:] = UNKNOWN
    truth[[name.startswith(prefixes) for name in stretch.channels], onset + 1 :] = SUSPECT
    return Lesson("labelled", stretch, stretch.values, truth, range(max(MIN_FILLED, onset + 2), end + 1))
