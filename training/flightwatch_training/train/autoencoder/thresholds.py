"""Each channel's threshold on the loss, from healthy flights that the network did not train on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from flightwatch.inference.autoencoder import UNSEEN, WindowScorer
from flightwatch.telemetry.streams import CUSTOM_PREFIX
from flightwatch_training.train.autoencoder.stretches import Stretch

FLAGGED_SHARE = 0.015
"""Of healthy windows, in which some channel may pass its threshold."""
OWN_QUANTILE = 0.998
"""A channel that is more restless than the others gets a higher threshold: this much of its own loss."""
ALARM_MARGIN = 2.0
ALARM_FLOOR = 2.0
"""The lowest loss that may raise an alarm with no other evidence."""


def score_stretch(scorer: WindowScorer, stretch: Stretch) -> NDArray[np.float32]:
    """(window, channel), one window a second."""
    scores = [scorer.score(*stretch.window(end)) for end in stretch.scored_ends]
    return np.array(scores, np.float32).reshape(-1, len(stretch.channels))


def losses_by_channel(
    stretches: Iterable[Stretch], losses: Iterable[NDArray[np.float32]]
) -> dict[str, NDArray[np.float32]]:
    columns = defaultdict(list)
    for stretch, table in zip(stretches, losses, strict=True):
        for name, column in zip(stretch.channels, table.T, strict=True):
            columns[name].append(column)
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def evidence_thresholds(
    stretches: Sequence[Stretch], losses: Sequence[NDArray[np.float32]]
) -> dict[str, float]:
    """For scores that back other evidence. `losses` are `score_stretch` with every threshold at 1."""
    by_channel = losses_by_channel(stretches, losses)
    common = float(np.quantile(np.concatenate(list(by_channel.values())), OWN_QUANTILE))
    own = {name: max(common, float(np.quantile(loss, OWN_QUANTILE))) for name, loss in by_channel.items()}
    peaks = [
        (table / [own[name] for name in stretch.channels]).max(axis=1)
        for stretch, table in zip(stretches, losses, strict=True)
    ]
    margin = float(np.quantile(np.concatenate(peaks), 1 - FLAGGED_SHARE))
    return {name: margin * level for name, level in {UNSEEN: max(own.values()), **own}.items()}


def alarm_thresholds(stretches: Sequence[Stretch], losses: Sequence[NDArray[np.float32]]) -> dict[str, float]:
    """A custom channel's score raises an alarm by itself, so it needs a margin over its worst window."""
    by_channel = losses_by_channel(stretches, losses)
    return {
        name: max(ALARM_FLOOR, ALARM_MARGIN * float(loss.max()))
        for name, loss in by_channel.items()
        if name.startswith(CUSTOM_PREFIX)
    }
