"""A stretch of flight, with what is known about each row at each moment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from flightwatch.evaluation.labels import Label
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.rows import FIRST_MOTOR, ROWS, Row
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.data.injection import log_uniform
from flightwatch_training.data.material import Episode
from flightwatch_training.data.stretches import BUILT_IN, Stretch

HEALTHY, UNKNOWN, SUSPECT, FAULTY = range(4)
"""Of the rows that are suspect, one or more is faulty."""
Origin = Literal["healthy", "corrupted", "labelled", "custom"]

LONGEST_FAULT_S = 45.0
_LABEL_LAG_S = 0.2
_ROUGH_LABEL_LAG_S = 0.7
_DRIFT_S = 8.0
_CLEAR_RISE = 0.03
"""Of a motor's share of the drive."""
_LEFT_TO_RULES = ("hard_landing", "battery", "no_data", "gps_lost", "jamm", "from_takeoff")
"""Parts of the names of faults that no row can show."""
_WANDERS = frozenset(
    series.name
    for series in BUILT_IN.series
    if series.centre is None and series.name.startswith(("residual.", "error."))
)


@dataclass(frozen=True)
class LabelledSegment:
    origin: Origin
    stretch: Stretch
    truth: NDArray[np.int8]
    """(row, column)."""
    first_end: int = MIN_FILLED
    """Its windows end from here on."""
    clean: Stretch | None = None
    """The same with no fault, where that is known."""
    rows: Sequence[Row] = ROWS
    family_fold: int = -1
    """The fold of the unusual families in it."""


def healthy_segment(stretch: Stretch, label: Label) -> LabelledSegment:
    """A subsystem with a standing fault is left out, and so is one whose fault builds up unseen."""
    stretch = stretch.before(healthy_until_s(label))
    doubted = label.ignored + (label.subsystems if label.by_s is not None else ())
    truth = np.zeros((len(ROWS), len(stretch)), np.int8)
    truth[[row.subsystem in doubted for row in ROWS]] = UNKNOWN
    return LabelledSegment("healthy", stretch, truth)


def corrupted_segment(healthy: LabelledSegment, episode: Episode) -> LabelledSegment:
    """The episode's past is the healthy flight's, whatever was corrupted earlier in its replay."""
    first = max(0, episode.start - WINDOW)
    start, stop = episode.start - first, episode.start + len(episode.columns)
    clean = healthy.stretch[first:stop]
    stretch, truth = clean.copy(), healthy.truth[:, first:stop].copy()
    wanders = np.array([name in _WANDERS for name in clean.channels])
    shift = (clean.values[:, start] - episode.columns.values[:, 0]) * wanders
    stretch.values[:, start:], stretch.fresh[:, start:] = (
        episode.columns.values + shift[:, None],
        episode.columns.fresh,
    )
    for fault in episode.corruptions:
        onset, evident, end = map(stretch.column_at, (fault.onset_s, fault.evident_s, fault.end_s))
        for place, row in enumerate(ROWS):
            if row.subsystem == fault.subsystem and row.channel in fault.touched:
                truth[place, onset : end + (0 if fault.family == "spike" else 10)] = UNKNOWN
                if row.channel in fault.faulty and not healthy.truth[place, 0]:
                    truth[place, evident : max(end, evident + 1)] = FAULTY
    return LabelledSegment(
        "corrupted", stretch, truth, max(MIN_FILLED, start + 2), clean, family_fold=episode.fold
    )


def labelled_segment(stretch: Stretch, label: Label) -> LabelledSegment | None:
    """The first seconds of a labelled fault. The other subsystems are healthy, however they are shaken."""
    starts_new_trajectory = "with_emr_traj" in label.columns.get("sequence", "")
    if not label.is_faulty or label.onset_s is None or not label.subsystems or starts_new_trajectory:
        return None
    if any(part in label.fault for part in _LEFT_TO_RULES):
        return None
    until_s = min(label.onset_s + LONGEST_FAULT_S, label.impact_s or math.inf, label.by_s or math.inf)
    lag_s = _LABEL_LAG_S if label.by_s is None else _ROUGH_LABEL_LAG_S
    ramp_s = float(label.columns.get("ramp_s") or 0)
    if not ramp_s and label.fault.endswith(("drift", "ramp", "walk")):
        ramp_s = 2 * _DRIFT_S
    stretch = stretch.before(until_s)
    doubtful, evident = map(stretch.column_at, (healthy_until_s(label), label.onset_s + lag_s + ramp_s / 2))
    if not MIN_FILLED <= doubtful <= evident < len(stretch):
        return None
    sensor = next((name for name in ("gyro", "accel") if label.fault.startswith(name)), "")
    suspects = [row.subsystem in label.subsystems and row.channel.startswith(sensor) for row in ROWS]
    # The weak motor is the one that is driven harder. The one opposite moves as much, and is sound.
    shares = stretch.select([row.signal.name for row in ROWS[FIRST_MOTOR:]]).values
    rises = shares[:, evident:][:, :MIN_FILLED].mean(axis=1) - shares[:, :doubtful][:, -MIN_FILLED:].mean(
        axis=1
    )
    suspects[FIRST_MOTOR:] = (suspects[FIRST_MOTOR] & (rises == rises.max())).tolist()
    truth = np.zeros((len(ROWS), len(stretch)), np.int8)
    truth[[row.subsystem in label.ignored for row in ROWS]] = UNKNOWN
    truth[suspects, doubtful:evident], truth[suspects, evident:] = UNKNOWN, SUSPECT
    if any(suspects[FIRST_MOTOR:]) and rises.max() > _CLEAR_RISE:
        # The spin would take all the blame otherwise, and it names no motor.
        np.minimum(truth[:FIRST_MOTOR], UNKNOWN, out=truth[:FIRST_MOTOR])
    return LabelledSegment("labelled", stretch, truth, evident + 1)


def engine_failures(
    healthy: LabelledSegment, count: int, rng: np.random.Generator
) -> Iterator[LabelledSegment]:
    """Draws a loss of thrust into a healthy plane's flight, since few real ones may be learnt from.

    The forward force falls, and comes partly back as the plane slows. A stopped propeller shakes it less.
    """
    channels = healthy.stretch.channels
    if "residual.thrust.0" not in channels:
        return
    throttle = healthy.stretch.values[channels.index("context.throttle")]
    is_driven = healthy.stretch.fresh[channels.index("residual.thrust.0")] & (throttle > 0.25)
    onsets = np.flatnonzero(is_driven[:-MIN_FILLED])
    onsets = onsets[onsets > 3 * MIN_FILLED]
    for onset in rng.choice(onsets, count) if len(onsets) else ():
        idle = np.flatnonzero(throttle[onset:] < 0.15)
        length = min(int(rng.integers(60, 200)), len(throttle) - onset, *idle[:1])
        first = max(0, onset - WINDOW)
        stretch, start = healthy.stretch[first : onset + length].copy(), onset - first
        seconds = np.arange(length) / GRID_RATE_HZ
        lost = 1 - np.exp(-seconds / rng.uniform(0.1, 0.7))
        fall = (
            log_uniform(rng, 2, 7)
            * throttle[onset : onset + length]
            * lost
            * (0.6 + 0.4 * np.exp(-seconds / 4))
        )
        quieter = rng.uniform(0.3, 1.5) * lost * (rng.random() < 0.7)
        for place, name in enumerate(channels):
            cells = stretch.values[place, start:]
            if name in ("residual.thrust.0", "accel.x"):
                cells -= fall
            elif name == "residual.vibration.0":
                cells -= quieter
            elif name.startswith("steps.accel"):
                cells *= np.exp(-2 * quieter)
        truth = healthy.truth[:, first : onset + length].copy()
        truth[[row.subsystem == "propulsion" for row in ROWS], start:] = UNKNOWN
        truth[[row.signal.name == "residual.thrust.0" for row in ROWS], start + 4 :] = SUSPECT
        yield replace(healthy, origin="labelled", stretch=stretch, truth=truth, first_end=start + 5)
