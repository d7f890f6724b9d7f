"""The training windows of a set of labelled flights, and how often each is drawn."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from flightwatch.evaluation.labels import Label
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.rows import IDENTITIES
from flightwatch_training.data.corpus import fold_of, is_simulated
from flightwatch_training.data.material import Take, flight_rng
from flightwatch_training.train.autoencoder.custom import made_up_segment
from flightwatch_training.train.autoencoder.examples import Examples, cut_examples, join
from flightwatch_training.train.autoencoder.pool import Pool
from flightwatch_training.train.autoencoder.segments import (
    LabelledSegment,
    Origin,
    corrupted_segment,
    engine_failures,
    healthy_segment,
    labelled_segment,
)

Flights = Collection[tuple[Label, list[Take]]]

BATCH: dict[Origin, int] = {"healthy": 34, "corrupted": 50, "labelled": 10, "custom": 6}
"""Windows of each origin in a batch."""
_SPACING: dict[Origin, int] = {"healthy": 15, "corrupted": 17, "labelled": 5, "custom": 40}
_LEAST_KEPT: dict[Origin, float] = {"healthy": 0.15, "corrupted": 0.3, "labelled": 0.4, "custom": 0.5}
_REAL_WEIGHT = 3.0
"""Of a real vehicle against a simulated one with as many windows."""


class FlightDataset:
    def __init__(self, flights: Flights, seed: int, progress: Callable[[float], None] | None = None) -> None:
        parts: dict[Origin, list[Examples]] = defaultdict(list)
        self._sources: dict[Origin, list[tuple[Label, int]]] = defaultdict(list)
        """For each window, its flight and the fold of its families."""
        for done, (label, takes) in enumerate(flights, 1):
            rng = flight_rng(label, seed + 1)
            for segment in _segments(label, takes, rng):
                identities = [0] * len(segment.truth) if segment.origin == "custom" else IDENTITIES
                for examples in cut_examples(segment, identities, _SPACING[segment.origin], rng):
                    parts[segment.origin].append(examples)
                    self._sources[segment.origin] += [(label, segment.family_fold)] * len(examples)
            if progress:
                progress(done / len(flights))
        self._examples = {origin: join(parts.pop(origin)) for origin in list(parts)}

    def pools(self, left_out: int | None, batch: Mapping[Origin, int] = BATCH) -> list[Pool]:
        """Without the groups and the families of the fold that is left out."""
        pools = []
        for origin, count in batch.items():
            sources = self._sources[origin]
            # A vehicle with a hundred times the hours is worth ten times as much, and no more.
            sizes = Counter(label.group for label, _ in sources)
            weights = np.array(
                [
                    (left_out not in (fold_of(label), families))
                    * (1.0 if is_simulated(label) else _REAL_WEIGHT)
                    / sizes[label.group] ** 0.5
                    for label, families in sources
                ]
            )
            if weights.any():
                pools.append(
                    Pool(
                        self._examples[origin],
                        weights,
                        count,
                        mines=origin == "healthy",
                        least_kept=_LEAST_KEPT[origin],
                    )
                )
        return pools


def _segments(label: Label, takes: list[Take], rng: np.random.Generator) -> Iterator[LabelledSegment]:
    for take in takes:
        healthy = healthy_segment(take.stretch, label)
        if len(healthy.stretch) >= MIN_FILLED:
            yield healthy
            yield from (corrupted_segment(healthy, episode) for episode in take.episodes)
            yield from engine_failures(healthy, 1 if is_simulated(label) else 2, rng)
        if len(healthy.stretch) >= 10 * MIN_FILLED:
            yield made_up_segment(healthy.stretch, rng)
        if labelled := labelled_segment(take.stretch, label):
            yield labelled
