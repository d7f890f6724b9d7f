"""A recording as a slower link would have carried it."""

import math
from collections.abc import Iterable, Iterator

from flightwatch.telemetry.samples import FACTS, Batch


def thin(batches: Iterable[Batch], rate_hz: float, after_s: float = 0.0) -> Iterator[Batch]:
    """From `after_s` into the recording, keeps each stream's first sample of every period."""
    kept: dict[str, int] = {}
    start = math.inf
    for batch in batches:
        samples = []
        for sample in batch.samples:
            time, name, _ = sample
            start, period = min(start, time), math.floor(time * rate_hz)
            if name in FACTS or time - start < after_s or kept.get(name) != period:
                kept[name] = period
                samples.append(sample)
        yield Batch(batch.vehicle, samples)
