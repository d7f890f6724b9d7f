"""Can a hard landing be told from the last 500 ms before touchdown?"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from flightwatch.evaluation.labels import HEALTHY, Label
from flightwatch.inference.layout import CENTRE, GAIN
from flightwatch.telemetry.samples import RECORD_TIME, Sample
from flightwatch.telemetry.tracks import HOP_S
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.injection import channel_signal
from flightwatch_training.experiments.autoencoder.folds import Fold
from flightwatch_training.experiments.runner import markdown_table
from flightwatch_training.train.autoencoder.stretches import Stretch
from flightwatch_training.train.autoencoder.trainer import Trained

HARD = "hard_landing"
SINK = "custom.sink"
JUDGED_COLUMNS = 5
NEAR_GROUND_M = 3.0
MARGIN = 1.1
"""Over the highest score among the healthy landings of other folds."""
METHODS = (
    "the autoencoder as shipped",
    "the autoencoder, given the sink rate and its norm",
    "the sink rate alone",
)


@dataclass(frozen=True)
class Approach:
    airframe: str
    is_hard: bool
    stretch: Stretch
    """It ends a hop before touchdown, and its last channel is SINK."""

    @property
    def sink(self) -> float:
        return float(self.stretch.values[-1, -JUDGED_COLUMNS:].mean())


@dataclass(frozen=True)
class Call:
    method: str
    is_hard: bool
    called_hard: bool


def judge_landings(folds: Sequence[Fold]) -> list[dict[str, Any]]:
    approaches = [[_approach(fold, label) for label in fold.tested if _lands(label)] for fold in folds]
    calls = []
    for fold, own in zip(folds, approaches, strict=True):
        trained = fold.trained()
        others = [one for part in approaches if part is not own for one in part if not one.is_hard]
        for airframe in sorted({approach.airframe for approach in own}):
            tested = [approach for approach in own if approach.airframe == airframe]
            usual = [
                approach for approach in others if approach.airframe == airframe
            ] or tested  # a quick run
            sinks = [approach.sink for approach in usual]
            norm = {SINK + CENTRE: float(np.mean(sinks)), SINK + GAIN: 1 / (float(np.std(sinks)) + 0.01)}
            told = replace(trained, scaling=trained.scaling | norm)
            highest = max(_sink_loss(told, approach) for approach in usual)
            for approach in tested:
                verdicts = (
                    _loss_without_sink(trained, approach) >= 1,
                    _sink_loss(told, approach) > MARGIN * highest,
                    approach.sink > MARGIN * max(sinks),
                )
                calls += [
                    Call(method, approach.is_hard, hard)
                    for method, hard in zip(METHODS, verdicts, strict=True)
                ]
    return [asdict(call) for call in calls]


def table(calls: Sequence[Call]) -> str:
    total = Counter((call.method, call.is_hard) for call in calls)
    called = Counter((call.method, call.is_hard) for call in calls if call.called_hard)
    rows = (
        [method, *(f"{called[method, hard]} of {total[method, hard]}" for hard in (True, False))]
        for method in METHODS
    )
    return markdown_table(["", "hard landings predicted", "healthy landings called hard"], rows)


def touchdown_s(samples: Sequence[Sample]) -> float:
    """The start of the sharpest upward blow since the vehicle came low."""
    times_s, heights = channel_signal(samples, "height")
    low_from_s = times_s[heights > heights[-1] + NEAR_GROUND_M][-1]
    times_s, accel_z = channel_signal(samples, "accel.z")
    tenth = max(1, round(0.1 / float(np.median(np.diff(times_s)))))
    blows = np.convolve(accel_z, np.repeat([-1, 1], tenth), "same")
    return float(times_s[np.argmax(np.where(times_s >= low_from_s, blows, -np.inf)[:-tenth])])


def _lands(label: Label) -> bool:
    """ALFA's sequences end in the air."""
    return label.fault in (HEALTHY, HARD) and label.path.parent.parent.name == "sitl"


def _approach(fold: Fold, label: Label) -> Approach:
    samples = read_flight(label, math.inf).samples
    offset_s = next(values[0] - time for time, name, values in samples if name == RECORD_TIME)
    end_s = touchdown_s(samples) + offset_s - HOP_S
    stretch = next(part for part in fold.library.stretches(label)[::-1] if part.times_s[0] < end_s).before(
        end_s
    )
    times_s, sinks = channel_signal(samples, "velocity.down")
    held = sinks[np.searchsorted(times_s + offset_s, stretch.times_s, "right") - 1].astype(np.float32)
    values, fresh = (
        np.vstack((stretch.values, held)),
        np.vstack((stretch.fresh, np.ones(len(held), np.bool_))),
    )
    widened = Stretch([*stretch.channels, SINK], stretch.times_s, values, fresh)
    return Approach(label.path.parent.name, label.fault == HARD, widened)


def _loss_without_sink(trained: Trained, approach: Approach) -> float:
    channels, values, fresh, filled = approach.stretch.window(len(approach.stretch))
    loss = trained.scorer().explain(channels[:-1], values[:-1], fresh[:-1], filled).loss
    return float(loss[:, -JUDGED_COLUMNS:].mean(axis=1).max())


def _sink_loss(trained: Trained, approach: Approach) -> float:
    loss = trained.scorer().explain(*approach.stretch.window(len(approach.stretch))).loss
    return float(loss[-1, -JUDGED_COLUMNS:].mean())
