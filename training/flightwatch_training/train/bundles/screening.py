"""Nobody has labelled a user's flights, so each is judged before it may define what is normal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from flightwatch_training.data.flights import Recorded, healthy_stretches
from flightwatch_training.data.stretches import custom_channels
from flightwatch_training.train.autoencoder.thresholds import CUSTOM, highest, peaks_of
from flightwatch_training.train.autoencoder.trainer import evidence_of
from flightwatch_training.train.autoencoder.tuning import custom_thresholds, untuned

FEWEST_TO_COMPARE = 3
"""Of two flights that differ, either might be the odd one."""


@dataclass(frozen=True)
class Doubt:
    onset_s: float
    reason: str


def first_alarm(flight: Recorded) -> Doubt | None:
    doubts = [Doubt(alert.onset_s, alert.message) for alert in flight.alerts if alert.is_alarm]
    return min(doubts, key=lambda doubt: doubt.onset_s, default=None)


def odd_custom_channels(flights: Sequence[Recorded], onnx: bytes) -> Iterator[tuple[int, Doubt]]:
    """The place of each flight in which a custom channel would raise an alarm, going by the other flights."""
    places = [place for place, flight in enumerate(flights) if custom_channels(flight.healthy_stretches)]
    if len(places) < FEWEST_TO_COMPARE:
        return
    judges = {
        place: untuned(onnx, healthy_stretches(flights[other] for other in places if other != place))
        for place in places
    }
    scores = {place: list(map(judges[place].score, flights[place].healthy_stretches)) for place in places}
    peaks = {place: highest(peaks_of(each, judges[place].rows) for each in scores[place]) for place in places}
    for place in places:
        channels = judges[place].channels
        thresholds = custom_thresholds(highest(peaks[other] for other in places if other != place))
        for stretch, log_odds in zip(flights[place].healthy_stretches, scores[place], strict=True):
            evidence = evidence_of(log_odds)
            if len(over := np.argwhere(evidence >= [thresholds.get(name, CUSTOM) for name in channels])):
                window, row = over[0]
                began = window - int(np.append(evidence[window::-1, row], 0).argmin()) + 1
                onset_s = float(stretch.times_s[stretch.scored_ends[began] - 1])
                yield place, Doubt(onset_s, f"{channels[row]} is unlike the other flights")
                break
