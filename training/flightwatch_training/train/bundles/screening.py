"""Nobody has labelled a user's flights, so each is judged before it may define what is normal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from flightwatch_training.data.flights import Recorded, healthy_stretches
from flightwatch_training.train.autoencoder.norms import learn_norms
from flightwatch_training.train.autoencoder.stretches import has_custom
from flightwatch_training.train.autoencoder.thresholds import alarm_thresholds, score_stretch
from flightwatch_training.train.autoencoder.trainer import Trained

FEWEST_TO_COMPARE = 3
"""Of two flights that differ, either might be the odd one."""


@dataclass(frozen=True)
class Doubt:
    onset_s: float
    reason: str


def first_alarm(flight: Recorded) -> Doubt | None:
    doubts = [Doubt(alert.onset_s, alert.message) for alert in flight.alerts if alert.is_alarm]
    return min(doubts, key=lambda doubt: doubt.onset_s, default=None)


def odd_custom_channels(flights: Sequence[Recorded], base: Trained) -> Iterator[tuple[int, Doubt]]:
    """The place of each flight in which a custom channel would raise an alarm, going by the other flights."""
    stretches = [flight.healthy_stretches for flight in flights]
    if not has_custom(healthy_stretches(flights)) or sum(map(bool, stretches)) < FEWEST_TO_COMPARE:
        return
    losses = []
    for place, own in enumerate(stretches):
        norms = learn_norms(healthy_stretches([*flights[:place], *flights[place + 1 :]]))
        scorer = replace(base, scaling=base.scaling | norms).unit_scorer()
        losses.append([score_stretch(scorer, stretch) for stretch in own])

    for place, own in enumerate(stretches):
        others = [other for other in range(len(flights)) if other != place]
        thresholds = alarm_thresholds(
            [stretch for other in others for stretch in stretches[other]],
            [table for other in others for table in losses[other]],
        )
        for stretch, table in zip(own, losses[place], strict=True):
            over = np.argwhere(table > [thresholds.get(name, np.inf) for name in stretch.channels])
            if len(over):
                window, row = over[0]
                onset_s = float(stretch.times_s[stretch.scored_ends[window] - 1])
                yield place, Doubt(onset_s, f"{stretch.channels[row]} is unlike the other flights")
                break
