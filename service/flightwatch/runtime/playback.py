"""A recording, played at its own pace as if it were a link."""

import itertools
import logging
import time
from collections.abc import Iterator, Mapping

from flightwatch.errors import SourceError
from flightwatch.http.state import LinkStats
from flightwatch.runtime.source import LiveSource, Reading
from flightwatch.sources.px4.outputs import SECOND_BANK_FIX
from flightwatch.telemetry.clock import LARGEST_STEP_S
from flightwatch.telemetry.samples import Batch, Sample

_MOST_SAMPLES = 1000

log = logging.getLogger(__name__)


class Playback(LiveSource):
    """Of several vehicles it plays the first. Long gaps and jumps in time are not waited out."""

    has_pilot = False

    def __init__(self, batches: Iterator[Batch], speed: float = 1.0) -> None:
        first = next((batch for batch in batches if batch.samples), None)
        if first is None:
            raise SourceError("the recording holds no telemetry")
        self._vehicle, self._speed = first.vehicle, speed
        self._samples = self._paced(itertools.chain([first], batches))
        self._next: tuple[float, Sample] | None = next(self._samples)
        self._started_at: float | None = None
        self._behind = False
        self._played = 0

    def wait(self, pause_s: float) -> None:
        if not self._behind:
            time.sleep(pause_s)

    def read(self, now_s: float) -> Reading | None:
        if self._started_at is None:
            self._started_at = now_s
        due_s = (now_s - self._started_at) * self._speed
        samples: list[Sample] = []
        while self._next is not None and self._next[0] <= due_s and len(samples) < _MOST_SAMPLES:
            samples.append(self._next[1])
            self._next = next(self._samples, None)
        self._behind = len(samples) == _MOST_SAMPLES
        self._played += len(samples)
        return Reading(Batch(self._vehicle, samples), now_s) if samples else None

    def stats(self) -> LinkStats:
        return LinkStats(messages=self._played)

    def fix_for(self, streams: Mapping[str, float]) -> str:
        fix = f"record {', '.join(streams)} too, or faster"
        return f"{fix}; {SECOND_BANK_FIX}" if "output" in streams else fix

    def _paced(self, batches: Iterator[Batch]) -> Iterator[tuple[float, Sample]]:
        """Each sample with the seconds of play that come before it."""
        elapsed_s, newest = 0.0, float("inf")
        for batch in batches:
            for sample in batch.samples if batch.vehicle == self._vehicle else ():
                step = sample[0] - newest
                if 0 < step <= LARGEST_STEP_S:
                    elapsed_s += step
                if not -LARGEST_STEP_S < step <= 0:
                    newest = sample[0]
                yield elapsed_s, sample
        log.info("The recording has ended. Press Ctrl-C to stop serving.")
